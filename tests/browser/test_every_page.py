"""Each page, with something on it: axe-core finds nothing serious, and it fits a phone."""

import pytest

from poesia.store.accounts import LONGEST_NAME
from poesia.webadmin.forms import LONGEST_LABEL
from support.browser import faults, open_page
from support.pages import RUDE
from support.staff import ask

DESKTOP = {"viewport": {"width": 1280, "height": 800}, "locale": "en"}
# French has the longest words.
PHONE = {"viewport": {"width": 360, "height": 740}, "locale": "fr", "color_scheme": "dark"}
IN_THE_DARK = ("/", "/blocks", "/checklist", "/groups/strictness", "/sites?length=schedule")
ADMIN = """
/ /sites?length=schedule /lesson /why /blocks /adults /groups /groups/new /groups/strictness /pupils
/directory /accounts /decisions /lists /decryption /setup /password /quarantine /learning
/safeguarding /review /checklist /backup /no-such-page
""".split()


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page(gateway, browser, admin, pupil, origin, device):
    # Names as long as the forms take, with nowhere to break.
    group, name = device["locale"].ljust(LONGEST_LABEL, "w"), device["locale"].ljust(LONGEST_NAME, "m")
    admin.do("/groups/new", name=group)
    admin.do("/pupils", client=pupil.address, name=name, group=group)
    url, teacher = origin.publish(RUDE) + "?" + "long" * 50, admin.make_teacher(group, name=name)
    teacher.do("/sites", sites="wide.test", who=f"group:{group}", action="block")
    reference = ask(pupil, url)
    admin.do("/lesson", sites="origin.test", group=admin.make_group())
    page, found = open_page(browser, admin, **device), []
    particular = [
        f"/why/{reference}",
        f"/groups/edit?group={group}",
        f"/accounts/edit?account={teacher.name}",
        "/pupils/1",
        f"/pupils/records?whose={pupil.address}",
    ]
    for path in [*ADMIN, *particular]:
        assert page.goto(path).status == (404 if path == "/no-such-page" else 200), path
        assert page.locator("html").get_attribute("lang") == device["locale"]
        found += faults(page, with_axe=device is DESKTOP or path in IN_THE_DARK)  # it is slow

    page = open_page(browser, **device)
    for address in (gateway.admin_url, "https://origin.test/.poesia/check", url):
        page.goto(address)
        found += faults(page)
    with page.expect_navigation():
        page.get_by_role("button").click()
    assert found + faults(page) == []
