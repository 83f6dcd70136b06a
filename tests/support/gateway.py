"""A real gateway in its own processes, and clients of it."""

import contextlib
import html
import http.client
import itertools
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import psutil
from click.testing import CliRunner

from poesia.cli.main import main

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
BROWSER = {"Accept": "text/html,*/*;q=0.8"}
_devices = (f"127.1.{high}.{low}" for high, low in itertools.product(range(250), range(1, 250)))
# Below the range from which the kernel gives connections their ports, and apart for each of xdist's workers.
_ports = itertools.count(21_000 + 500 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 10_000)


def free_port():
    while True:
        with contextlib.suppress(OSError), socket.create_server(("", next(_ports))) as probe:
            return probe.getsockname()[1]


def eventually(check, seconds=30):
    """The limit is patience with a busy machine, not a measure of speed."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def rigged_environment():
    clean = {name: value for name, value in os.environ.items() if not name.startswith("POESIA_")}
    return clean | {"PYTHONPATH": str(Path(__file__).with_name("rigged"))}


class Gateway:
    """Settings are given as keywords. With `script`, it runs under plain mitmdump."""

    def __init__(self, folder, script=None, bin=BIN, **settings):
        self.folder, self.data_dir, self.log = folder, folder / "data", folder / "log"
        self.port, self.admin_port = free_port(), free_port()
        self.admin_url = f"https://127.0.0.1:{self.admin_port}"
        self.command = (
            [bin / "mitmdump", "-p", str(self.port), "-s", script] if script else [bin / "poesia", "serve"]
        )
        self.settings = {
            "data_dir": self.data_dir,
            "listen": f"127.0.0.1:{self.port}",
            "admin_listen": f"127.0.0.1:{self.admin_port}",
            "allow_destination": "127.0.0.0/8",
            **settings,
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def launch(self):
        variables = {f"POESIA_{name.upper()}": str(value) for name, value in self.settings.items()}
        environment = rigged_environment() | variables | {"HOME": str(self.folder)}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=environment, stdout=log, stderr=log
            )

    def start(self):
        self.launch()
        try:
            eventually(lambda: "is filtering" in self.output or self.process.poll() is not None, 120)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    @property
    def output(self):
        return self.log.read_text()

    @property
    def ca(self):
        return self.data_dir / "ca" / "mitmproxy-ca-cert.pem"

    def processes(self, module=""):
        family = [
            psutil.Process(self.process.pid),
            *psutil.Process(self.process.pid).children(recursive=True),
        ]
        return [process for process in family if module in _name_of(process)]

    def poesia(self, *arguments):
        result = CliRunner().invoke(main, [*arguments, "--data-dir", str(self.data_dir)])
        assert result.exit_code == 0, result.output
        return result.output

    def shell(self, *arguments):
        """Whether the command succeeded, in a process of its own."""
        command = [BIN / "poesia", *arguments, "--data-dir", self.data_dir]
        return subprocess.run(command, capture_output=True).returncode == 0

    def pupil(self):
        return Pupil(self.port, self.ca)


def _name_of(process):
    """A forked child has its parent's command line, and a name of its own."""
    try:
        return " ".join([process.name(), *process.cmdline()]) if process.cmdline() else ""
    except psutil.NoSuchProcess:
        return ""


class Pupil:
    """Each has a loopback address of its own, so rules for one touch no other test."""

    def __init__(self, proxy_port, ca, address=None):
        self.proxy_port, self.address = proxy_port, address or next(_devices)
        self.tls = ssl.create_default_context(cafile=ca)
        self.proxy_headers = {}

    def connect(self, url):
        target, where = urlsplit(url), {"timeout": 60, "source_address": (self.address, 0)}
        if target.scheme == "http":
            return http.client.HTTPConnection("127.0.0.1", self.proxy_port, **where)
        connection = http.client.HTTPSConnection("127.0.0.1", self.proxy_port, context=self.tls, **where)
        connection.set_tunnel(target.hostname, target.port or 443, self.proxy_headers)
        return connection

    def open(self, url, headers=BROWSER, method="GET", body=None, connection=None):
        """The reply's body is left unread."""
        connection = connection or self.connect(url)
        if url.startswith("https"):
            connection.request(method, "/" + url.split("/", 3)[3], body, headers)
        else:
            connection.request(method, url, body, {**headers, **self.proxy_headers})
        reply = connection.getresponse()
        reply.url, reply.connection = url, connection
        return reply

    def get(self, url, headers=BROWSER, method="GET", body=None, connection=None):
        reply = self.open(url, headers, method, body, connection)
        reply.body = reply.read()
        reply.text = reply.body.decode(errors="replace")
        if not connection:
            reply.connection.close()
        return reply

    def status(self, url, headers=BROWSER):
        return self.get(url, headers).status

    def post(self, url, fields, headers=BROWSER):
        return self.get(
            url, {**headers, "Content-Type": "application/x-www-form-urlencoded"}, "POST", urlencode(fields)
        )

    def ask(self, block_page, reason="For my homework"):
        action = re.search(r'<form[^>]* action="([^"]*)"', block_page.text)[1]
        ticket = html.unescape(re.search(r'name="ticket" value="([^"]*)"', block_page.text)[1])
        return self.post(urljoin(block_page.url, action), {"ticket": ticket, "reason": reason})
