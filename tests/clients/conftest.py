import os
import subprocess
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import chromium
from support.gateway import Pupil, eventually
from support.origin import Origin
from support.staff import administrator

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(gateway, tmp_path_factory):
    with (
        sync_playwright() as playwright,
        chromium(playwright, gateway, tmp_path_factory.mktemp("home")) as running,
    ):
        yield running


@pytest.fixture
def site(sites_ca):
    """An HTTPS site of the test's own, so that it may use any path."""
    with Origin(sites_ca.issue_cert("origin.test")) as server:
        server.url = f"https://origin.test:{server.server_port}"
        yield server


@pytest.fixture
def run(gateway, tmp_path):
    """Runs a command as on a school's device that knows only the proxy and the school's CA."""
    proxy, ca = f"http://127.0.0.1:{gateway.port}", str(gateway.ca)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        **dict.fromkeys(("http_proxy", "https_proxy"), proxy),
        **dict.fromkeys(("PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"), ca),
        "PIP_CONFIG_FILE": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "npm_config_globalconfig": str(tmp_path / "no-npmrc"),
    }

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def lesson(gateway):
    """The browsers' address is in a group, whose permissions end with it."""
    admin, browser = administrator(gateway), Pupil(gateway.port, gateway.ca, "127.0.0.1")
    groups = [admin.make_group(browser)]

    def allow(waiting_page):
        admin.do("/requests", references=waiting_page.rpartition("/")[2], answer="allowed", where="page")

    def end(allowed_url, is_filtered=lambda reply: reply.status == 403):
        admin.do(f"/groups/remove?group={groups.pop()}")
        eventually(lambda: is_filtered(browser.get(allowed_url)))

    yield SimpleNamespace(admin=admin, allow=allow, end=end)
    for group in groups:
        admin.do(f"/groups/remove?group={group}")
