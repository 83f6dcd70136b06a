"""From feeds on loopback to a real mail server, then a vote in Chromium that changes the next digest."""

import subprocess
from datetime import date, timedelta

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from selectolax.lexbor import LexborHTMLParser

from support.browser import chromium
from support.gateway import BIN, rigged_environment
from support.newsroom import STORIES, feed_of
from support.staff import administrator

PATIENCE = 30_000


def is_usable(page):
    faults = [
        each["id"]
        for each in Axe().run(page).response["violations"]
        if each["impact"] in ("serious", "critical")
    ]
    return not faults and page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_vote_changes_the_next_digest(gateway, origin, mail, sites_ca, tmp_path):
    admin = administrator(gateway)
    group = admin.make_group()

    def add_source(*stories):
        admin.do(
            "/digest/sources", url=feed_of(origin, *stories), paper="", section="", audience=f"group:{group}"
        )

    def mailed(day):
        settings = {"data-dir": gateway.data_dir, "allow-destination": "127.0.0.1", "trust-ca": sites_ca.file}
        settings |= {
            "digest-smtp": mail.url,
            "digest-from": "news@school.test",
            "digest-url": gateway.admin_url,
        }
        flags = [f"--{name}={value}" for name, value in (settings | {"date": day}).items()]
        subprocess.run([BIN / "poesia", "digest", "run", *flags], env=rigged_environment(), check=True)
        return {each["To"].addresses[0].username: each.get_body().get_content() for each in mail.messages}

    def headlines(markup):
        return [link.text() for link in LexborHTMLParser(markup).css("h2 a")]

    monday = date.today() + timedelta(7 - date.today().weekday())
    with sync_playwright() as playwright, chromium(playwright, gateway, tmp_path) as browser:
        page = browser.new_page(viewport={"width": 360, "height": 740})
        for name in ("voter", "twin"):
            added = admin.post("/digest/", name=name, email=f"{name}@school.test", group=group, language="en")
            page.goto(LexborHTMLParser(admin.get(added.headers["Location"]).text).css_first("pre").text())
            page.get_by_role("link", name="Change my profile").click()
            assert page.locator("select:visible").count() == 0 and is_usable(page)
            page.get_by_role("checkbox", name="Science and technology").check()
            page.get_by_role("checkbox", name="Science and technology").uncheck()
            page.get_by_text("When and how").click()
            page.get_by_label("Most stories").fill("1")
            page.get_by_role("button", name="Save my profile").click()
            expect(page.get_by_role("status")).to_contain_text("Saved", timeout=PATIENCE)

        add_source("comet")
        first = mailed(monday)
        assert headlines(first["voter"]) == headlines(first["twin"]) == [STORIES["comet"][0]]

        page.set_content(first["voter"])
        page.get_by_role("link", name="More like this").click()
        page.get_by_role("button", name="More like this").click()
        expect(page.get_by_role("button", name="More like this", pressed=True)).to_be_visible(
            timeout=PATIENCE
        )
        assert is_usable(page)

    add_source("mars", "final")
    second = mailed(monday + timedelta(1))
    assert headlines(second["voter"]) == [STORIES["mars"][0]]
    assert headlines(second["twin"]) == [STORIES["final"][0]]  # with no vote to go by, the newest
    assert len(mail.messages) == 4
