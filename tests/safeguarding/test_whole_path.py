"""From a search to a closed case, in Chromium, with a real mail server."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import chromium, faults, go_to, open_page, press
from support.gateway import eventually
from support.pages import OK_TEXT
from support.safeguarding import DESPAIR, mailed
from support.staff import PASSWORD

PHONE = {"viewport": {"width": 360, "height": 740}, "locale": "fr"}


@pytest.fixture
def browser(gateway, tmp_path):
    with sync_playwright() as playwright, chromium(playwright, gateway, tmp_path) as running:
        yield running


def test_from_a_search_to_a_closed_case(gateway, browser, admin, lead, mail, search):
    admin.do("/pupils", client="127.0.0.1", name="Library laptop", group=admin.make_group())
    pupil, found = open_page(browser, locale="en-GB"), []
    pupil.goto(search(DESPAIR))
    expect(pupil.get_by_text("An adult will be told")).to_be_visible()
    expect(pupil.get_by_role("link", name="childline.org.uk")).to_be_visible()
    found += faults(pupil)
    [sent] = eventually(lambda: mail.messages, 60)
    assert not re.search("kill|Library|127.0.0.1(?!:)|google", sent.as_string())
    pupil.get_by_label("Anything that you want to say").fill("After lunch, please")
    press(pupil, "Ask for a talk")
    expect(pupil.get_by_role("status")).to_contain_text("You have asked for a talk")
    with pupil.expect_navigation():
        pupil.get_by_role("link", name="Go on to my search").click()
    expect(pupil.locator("body")).to_contain_text(OK_TEXT[:30])

    page = open_page(browser)
    page.goto(link := re.search(r"https://\S+", sent.get_content())[0])
    page.get_by_label("Name").fill(lead.name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Library laptop")).to_be_visible()
    expect(page.locator("blockquote")).to_have_text(["After lunch, please", DESPAIR])
    found += faults(page)
    press(page, "Acknowledge")
    expect(page.get_by_text("a mail goes at")).to_have_count(0)
    page.get_by_label("Note").fill("We have spoken.")
    press(page, "Add the note")
    press(page, "Close the case")
    expect(page.get_by_text("Nothing here.")).to_be_visible()
    go_to(page, "Review for governors")
    expect(page.get_by_role("row", name="Closed")).to_contain_text("1")
    expect(page.locator(".treatment").first).to_contain_text(
        re.compile("Blocked in the test:.*pornography.*malware")
    )
    expect(page.get_by_text("Should be blocked")).to_have_count(0)
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    page.goto(link)
    expect(page.get_by_text("We have spoken.")).to_be_visible()
    assert mailed(mail) == [("lead", "POESIA: Urgent safeguarding alert")]

    phone = open_page(browser, lead, **PHONE)
    for path in (link, "/alerts?closed", "/history", "/.poesia/help", "/.poesia/privacy"):
        assert phone.goto(path).ok
        found += faults(phone, with_axe=path in ("/history", "/alerts?closed"))
    assert found == []
