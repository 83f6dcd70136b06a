"""Real Chromium, trusting the school's CA as a school's device would."""

import contextlib
import os
import subprocess

from axe_playwright_python.sync_playwright import Axe

from poesia.webadmin.menu import MENU
from support.needs import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium(playwright, gateway, home):
    """Everything goes through the gateway, loopback included."""
    proxy = [f"--proxy-server=127.0.0.1:{gateway.port}", "--proxy-bypass-list=<-loopback>"]
    return _launch(playwright, gateway.ca, home, proxy)


def chromium_without_a_proxy(playwright, ca, home):
    """It reaches the test sites on loopback, and resolves no other name."""
    names = "MAP *.test 127.0.0.1, MAP *.test. 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return _launch(playwright, ca, home, ["--no-proxy-server", f"--host-resolver-rules={names}"])


@contextlib.contextmanager
def _launch(playwright, ca, home, flags):
    executable, certutil = program("chromium", "chromium-browser", "google-chrome"), program("certutil")
    trust_store = home / ".pki" / "nssdb"
    trust_store.mkdir(parents=True)
    for arguments in (["-N", "--empty-password"], ["-A", "-n", "POESIA", "-t", "C,,", "-i", ca]):
        subprocess.run([certutil, "-d", f"sql:{trust_store}", *arguments], check=True)
    with playwright.chromium.launch(
        executable_path=executable, args=[*QUIET, *flags], env=os.environ | {"HOME": str(home)}
    ) as browser:
        yield browser


def open_page(browser, staff=None, **device):
    """In a profile of its own; with `staff`, on the admin's first page and signed in as them."""
    if not staff:
        return browser.new_context(**device).new_page()
    context = browser.new_context(base_url=staff.gateway.admin_url, **device)
    name, _, value = staff.cookie.partition("=")
    context.add_cookies([{"name": name, "value": value, "url": staff.gateway.admin_url}])
    page = context.new_page()
    page.goto("/")
    return page


def go_to(page, entry):
    """By the menu's section, and then by its tab."""
    section = next(each for each in MENU if entry in [tab.name for tab in each.pages])
    with page.expect_navigation():
        page.get_by_role("navigation", name="Menu").get_by_role("link", name=section.name).click()
    if entry != section.pages[0].name:
        with page.expect_navigation():
            page.get_by_role("navigation", name=section.name).get_by_role("link", name=entry).click()


def press(page, button):
    """The buttons of the admin all load a page."""
    with (page if hasattr(page, "goto") else page.page).expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def faults(page, with_axe=True):
    found = Axe().run(page).response["violations"] if with_axe else []
    serious = [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ]
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return [(page.url, fault) for fault in serious + ["too wide"] * is_too_wide]
