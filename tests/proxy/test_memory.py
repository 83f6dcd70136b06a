"""Memory stays within what docs/safety.md states, whatever sites send and however devices read."""

import contextlib
import gzip
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.gateway import Gateway, eventually
from support.pages import OK, OK_TEXT, page

MB = 2**20


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    """With the shipped models alone, and no workers left from other tests."""
    with Gateway(tmp_path_factory.mktemp("memory")) as running:
        yield running


@contextlib.contextmanager
def peak_memory(gateway):
    """Of all its processes together, each with its share of what they share."""
    peak, is_done = [0], threading.Event()

    def watch():
        while not is_done.wait(0.1):
            with contextlib.suppress(psutil.Error):
                peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in gateway.processes()))

    with ThreadPoolExecutor() as background:
        background.submit(watch)
        try:
            yield peak
        finally:
            is_done.set()


def stalled_reader(pupil, url):
    reader = socket.socket()
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.settimeout(120)
    reader.bind((pupil.address, 0))
    reader.connect(("127.0.0.1", pupil.proxy_port))
    reader.sendall(f"GET {url} HTTP/1.1\r\n\r\n".encode())
    return reader


def test_readers_that_stall_hold_no_more_than_the_budget(gateway, origin):
    data = json.dumps(["0123456789abcdef" * 64] * 13_000).encode()
    url, pupils = origin.publish(data, "application/json"), [gateway.pupil() for _ in range(10)]
    with peak_memory(gateway) as peak, contextlib.ExitStack() as stack:
        readers = [stack.enter_context(stalled_reader(pupil, url)) for pupil in pupils * 10]
        statuses = [reader.recv(12) for reader in readers]
        assert gateway.pupil().status(origin.publish(page(OK_TEXT))) == 200
    assert set(statuses) == {b"HTTP/1.1 200", b"HTTP/1.1 503"}
    assert 0 < peak[0] < 1000 * MB
    eventually(lambda: pupils[0].get(url).body == data)


def test_a_class_that_asks_for_more_than_the_budget_takes_turns(gateway, origin):
    data = json.dumps(["0123456789abcdef" * 64] * 13_001).encode()
    url = origin.publish(data, "application/json")
    with ThreadPoolExecutor(30) as together:
        assert all(together.map(lambda _: gateway.pupil().get(url).body == data, range(30)))


@pytest.mark.parametrize(
    ("body", "media_type", "statuses"),
    [
        (lambda: b"<p>a" * 3_900_000, "text/html", {403}),
        (lambda: b"a\n" * 8_000_000, "text/plain", {403}),
        (
            lambda: b"<p a b c d e f g h i j k l m n o p q r s t u v w x y z>" * 199_000,
            "text/html",
            {403, 503},
        ),
        (
            lambda: b"<p>" + b"".join(b"<b a=%d>" % n for n in range(2000)) + b"<p>a" * 20_000,
            "text/html",
            {403, 503},
        ),
        (
            lambda: (
                b"<p>a few ordinary words</p>and some more of them, to fill all that is allowed" * 199_000
            ),
            "text/html",
            {200},
        ),
    ],
    ids=["elements", "lines", "attributes", "reopened elements", "the densest allowed"],
)
def test_a_dense_page_takes_bounded_memory(gateway, pupil, origin, body, media_type, statuses):
    url = origin.publish(gzip.compress(body(), 1), media_type, {"Content-Encoding": "gzip"})
    with peak_memory(gateway) as peak:
        assert pupil.status(url) in statuses
    assert peak[0] < 1000 * MB
    assert pupil.status(origin.publish(page(OK_TEXT))) == 200


def test_an_upload_waits_while_the_site_is_being_dialled(gateway, pupil):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://origin.test:{silent.getsockname()[1]}/"
        connection = pupil.connect(url)
        connection.request("POST", "/", None, {"Content-Length": 400 * MB})
        connection.sock.settimeout(2)
        with pytest.raises(TimeoutError):
            for _ in range(400):
                connection.sock.sendall(OK.ljust(MB))
        connection.close()
