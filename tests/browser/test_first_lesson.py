"""The whole story, in Chromium over HTTPS, under both ways of starting."""

import pytest
from playwright.sync_api import expect

from support.browser import chromium
from support.gateway import ROOT, Gateway
from support.pages import BAD, OK
from support.staff import NAME, PASSWORD, first_account_link


@pytest.mark.parametrize("script", [None, ROOT / "addons" / "gateway.py"], ids=["serve", "mitmdump"])
def test_a_pupil_is_blocked_asks_and_is_let_through(playwright, tmp_path, sites_ca, secure_origin, script):
    with (
        Gateway(tmp_path, script, trust_ca=sites_ca.file) as gateway,
        chromium(playwright, gateway, tmp_path) as browser,
    ):
        technician, pupil, teacher = (browser.new_page() for _ in range(3))
        technician.goto(first_account_link(gateway))
        enter_account(technician, "Make the account", "Checklist")
        assert "malware and phishing sites are not blocked" in gateway.output

        pupil.goto(secure_origin.publish(OK))
        expect(pupil.get_by_text("photosynthesis")).to_be_visible()
        technician.reload()
        expect(technician.get_by_text("2 of 7 done")).to_be_visible()
        url = secure_origin.publish(BAD)
        assert pupil.goto(url).status == 403
        pupil.get_by_label("Tell your teacher why").fill("For my project")
        pupil.get_by_role("button", name="Ask my teacher").click()
        expect(pupil.get_by_role("heading", name="has been asked")).to_be_visible()

        teacher.goto(gateway.admin_url)
        enter_account(teacher, "Sign in", "Requests")
        expect(teacher.get_by_text("For my project")).to_be_visible()
        teacher.get_by_role("button", name="Allow for this lesson").click()

        expect(pupil.get_by_text("hardcore porn")).to_be_visible()
        assert pupil.url == url
        assert gateway.pupil().status(url) == 403


def enter_account(page, button, heading):
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
