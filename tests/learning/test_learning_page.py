"""From teachers' answers to changed verdicts and back, through a real gateway and Chromium."""

import json
import math
import re
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from poesia.core.categories import PORNOGRAPHY
from poesia.core.settings import SHIPPED_MODELS
from poesia.models.text.combiner import COMBINER_FILE
from support.browser import chromium
from support.gateway import Gateway, eventually
from support.pages import page as web_page
from support.staff import Staff
from support.subjects import FOOTBALL, HEALTH, texts

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    """It takes every page for pornography at 0.4, however good the shipped models become."""
    models = tmp_path_factory.mktemp("models")
    (models / "address").symlink_to(SHIPPED_MODELS / "address")
    (models / "pictures").symlink_to(SHIPPED_MODELS / "pictures")
    (models / "text").mkdir()
    for file in (SHIPPED_MODELS / "text").iterdir():
        if file.name != COMBINER_FILE:
            (models / "text" / file.name).symlink_to(file)
    formula = {"bias": math.log(0.4 / 0.6), "weights": {}}
    (models / "text" / COMBINER_FILE).write_text(json.dumps({"light": {PORNOGRAPHY: formula}, "both": {}}))
    with Gateway(tmp_path_factory.mktemp("learning"), models_dir=models) as running:
        yield running


@pytest.fixture(scope="module")
def school(gateway, origin):
    """Teachers have called six blocks of health pages wrong, and one of football right."""
    staff, pupil = Staff(gateway), gateway.pupil()
    staff.sign_in()

    def answer(text, host, judgement):
        block_page = pupil.get(origin.publish(web_page(text), host=host))
        reference = re.search(r"\b[2-9A-Z]{5}-[2-9A-Z]{5}\b", block_page.text)[0]
        assert staff.post(f"/why/{reference}", judgement=judgement).status == 303

    for text, host in zip(texts(HEALTH, 6), ["clinic.test", "growing-up.test"] * 3, strict=True):
        answer(text, host, "wrong")
    answer(texts(FOOTBALL, 1)[0], "terraces.test", "right")
    return SimpleNamespace(staff=staff, pupil=pupil, answer=answer)


@pytest.fixture(scope="module")
def open_page(gateway, school, tmp_path_factory):
    with (
        sync_playwright() as playwright,
        chromium(playwright, gateway, tmp_path_factory.mktemp("home")) as browser,
    ):

        def open_in(locale="en", width=1280):
            context = browser.new_context(locale=locale, viewport={"width": width, "height": 800})
            name, _, value = school.staff.cookie.partition("=")
            context.add_cookies([{"name": name, "value": value, "url": gateway.admin_url}])
            page = context.new_page()
            page.goto(f"{gateway.admin_url}/learning")
            return page

        yield open_in


def faults(page):
    return [violation["id"] for violation in Axe().run(page).response["violations"]]


def test_an_administrator_sees_applies_and_rolls_back(gateway, origin, school, open_page):
    [health], [football] = texts(HEALTH, 1, seed=1), texts(FOOTBALL, 1, seed=1)
    similar, denied = (origin.publish(web_page(health), host=host) for host in ("nurse.test", "denied.test"))
    labelled = origin.publish(web_page(health, '<meta name="rating" content="RTA-5042-1996-1400-1577-RTA">'))
    unrelated = origin.publish(web_page(football), host="stadium.test")
    gateway.poesia("deny", "denied.test")
    assert school.pupil.status(similar) == school.pupil.status(unrelated) == 403

    reference = re.search(r"\b[2-9A-Z]{5}-[2-9A-Z]{5}\b", school.pupil.get(similar).text)[0]

    page = open_page()
    proposed, in_force = page.locator("#proposed"), page.locator("#in-force")
    expect(proposed).to_contain_text("whose verdict would change: 7")
    expect(proposed).to_contain_text(similar)
    expect(proposed).not_to_contain_text("stadium.test")
    assert faults(page) == []
    assert school.pupil.status(similar) == 403

    page.get_by_role("button", name="Apply this learning").click()
    expect(in_force).to_contain_text("clinic.test")
    expect(proposed).to_have_count(0)
    assert faults(page) == []
    eventually(lambda: school.pupil.status(similar) == 200)
    assert [school.pupil.status(url) for url in (unrelated, labelled, denied)] == [403] * 3

    assert school.staff.post(f"/why/{reference}", judgement="wrong").status == 303
    page.reload()
    expect(page.get_by_role("link", name="clinic.test:")).to_have_count(3)
    expect(proposed).to_have_count(0)  # one more answer changes no verdict

    page.get_by_role("button", name="Roll back").click()
    expect(in_force).to_contain_text("No subjects")
    eventually(lambda: school.pupil.status(similar) == 403)


def test_only_what_was_looked_at_is_applied(school, open_page):
    page = open_page()
    school.answer(texts(HEALTH, 1, seed=2)[0], "late.test", "wrong")
    page.get_by_role("button", name="Apply this learning").click()
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect(page.locator("#in-force")).to_contain_text("No subjects")
    page.get_by_role("button", name="Discard late.test").click()
    expect(page.get_by_role("status")).to_contain_text("Discarded")
    expect(page.locator("#answers")).not_to_contain_text("late.test")
    assert school.staff.post("/learning/roll-back", form_at="/learning", id=1).status == 400


@pytest.mark.parametrize(("locale", "words"), [("es", "En vigor"), ("it", "In vigore"), ("fr", "En vigueur")])
def test_the_page_speaks_each_language_and_fits_a_phone(open_page, locale, words):
    page = open_page(locale, width=360)
    expect(page.locator("#in-force h2")).to_have_text(words)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
