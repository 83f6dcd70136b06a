"""Real Firefox, set up as a school's device and driven over WebDriver BiDi."""

import contextlib
import itertools
import json
import os
import subprocess

from websockets.sync.client import connect

from support.gateway import eventually, free_port
from support.needs import program

# Whatever these miss still goes only to the gateway, where no outside name resolves.
QUIET = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.allow_hijacking_localhost": True,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "security.OCSP.enabled": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
ENTER, TAB = "\ue007", "\ue004"


@contextlib.contextmanager
def firefox(gateway, home):
    """Gives its one tab."""
    executable, certutil, port = program("firefox-esr", "firefox"), program("certutil"), free_port()
    profile = home / "profile"
    profile.mkdir()
    for arguments in (["-N", "--empty-password"], ["-A", "-n", "POESIA", "-t", "C,,", "-i", gateway.ca]):
        subprocess.run([certutil, "-d", f"sql:{profile}", *arguments], check=True)
    proxy = {
        "type": 1,
        "http": "127.0.0.1",
        "http_port": gateway.port,
        "ssl": "127.0.0.1",
        "ssl_port": gateway.port,
    }
    preferences = QUIET | {f"network.proxy.{name}": value for name, value in proxy.items()}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    )
    command = [executable, "--headless", "--profile", profile, "--remote-debugging-port", str(port)]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            eventually(
                lambda: "BiDi listening" in (home / "log").read_text() or process.poll() is not None, 120
            )
            assert process.poll() is None, (home / "log").read_text()
            with connect(
                f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=60, max_size=None
            ) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self._call("session.new", capabilities={})
        self._id = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._id, url=url, wait="complete")

    def type(self, keys):
        strokes = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self._call(
            "input.performActions", context=self._id, actions=[{"type": "key", "id": "k", "actions": strokes}]
        )

    def evaluate(self, expression):
        answer = self._call(
            "script.evaluate", expression=expression, target={"context": self._id}, awaitPromise=True
        )
        return answer["result"].get("value")

    def shows(self, text):
        """False while one page gives way to the next."""
        with contextlib.suppress(BrowserError):
            return text in self.evaluate("document.body?.innerText ?? ''")
        return False

    def _call(self, method, **parameters):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": parameters}))
        answer = json.loads(self._socket.recv(120))
        if answer["type"] == "error":
            raise BrowserError(f"{answer['error']}: {answer['message']}")
        return answer["result"]


class BrowserError(Exception):
    pass
