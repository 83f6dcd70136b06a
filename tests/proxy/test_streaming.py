"""What no filter reads passes untouched, as it comes."""

import random
import socket
import threading
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

from support.gateway import eventually
from support.pages import BAD_TEXT, OK

MB = 2**20
NOISE = random.Random(0).randbytes(MB)


def proxy_memory(gateway):
    return sum(process.memory_info().rss for process in gateway.processes("proxy_process"))


@pytest.mark.parametrize(
    ("start", "content_type"),
    [
        (b"ID3\3", "audio/mpeg"),
        (b"PK\3\4", "application/zip"),
        (b"PK\3\4", "text/plain"),
        (b"PK\3\4", None),
        (b"%PDF-1.7\n" + BAD_TEXT.encode(), "application/pdf"),
    ],
)
def test_files_arrive(pupil, origin, start, content_type):
    assert pupil.get(origin.publish(start + NOISE, content_type) + "?q=example.com").body == start + NOISE


def test_a_large_data_set_is_a_download(pupil, origin):
    rows = b"2026-01-01 14.5 degrees\n" * MB
    assert pupil.get(origin.publish(rows, "text/plain", {"Content-Disposition": "attachment"})).body == rows


def test_a_huge_picture_may_be_saved_but_is_never_shown_unread(pupil, origin):
    url = origin.publish(
        b"\xff\xd8\xff" + bytes(17 * MB), "image/jpeg", {"Content-Disposition": "attachment"}
    )
    assert (pupil.status(url), pupil.status(url, {"Accept": "image/*"})) == (200, 403)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_download_starts_at_once_and_takes_no_memory(gateway, pupil, origin, is_chunked):
    size, started = 400, threading.Event()

    def download(request):
        framing = {"Transfer-Encoding": "chunked"} if is_chunked else {"Content-Length": size * MB}
        request.start(200, {"Content-Type": "application/octet-stream", **framing})
        write = request.chunk if is_chunked else request.wfile.write
        write(NOISE[:100])
        assert started.wait(30)  # the rest is sent only once the client has the start
        for piece in (NOISE[100:], *[NOISE] * (size - 1), b""):
            write(piece)

    before = proxy_memory(gateway)
    reply = pupil.open(origin.route(download))
    assert reply.read(100) == NOISE[:100]
    started.set()
    assert reply.read(MB - 100) == NOISE[100:]
    for number in range(1, size):
        assert reply.read(MB) == NOISE
        assert number % 100 or proxy_memory(gateway) - before < 100 * MB
    assert reply.read() == b""


def test_cancelling_a_download_closes_the_origins_socket(pupil, origin):
    closed = threading.Event()

    def download(request):
        request.start(200, {"Content-Type": "video/mp4", "Content-Length": 4000 * MB})
        try:
            for _ in range(4000):
                request.wfile.write(NOISE)
        except ConnectionError:
            closed.set()

    reply = pupil.open(origin.route(download))
    assert reply.read(MB) == NOISE
    reply.close()
    reply.connection.close()
    assert closed.wait(30)


def test_a_range_of_a_video_is_kept(pupil, origin):
    url = origin.publish(NOISE[500:9000], "video/mp4", {"Content-Range": f"bytes 500-8999/{MB}"}, 206)
    reply = pupil.get(url, {"Range": "bytes=500-8999"})
    assert (reply.status, reply.body) == (206, NOISE[500:9000])
    assert [request.headers["Range"] for request in origin.requests_for(url)] == ["bytes=500-8999"]


def upload(gateway, pupil, url):
    before = proxy_memory(gateway)

    def pieces():
        yield from [NOISE] * 199
        assert proxy_memory(gateway) - before < 100 * MB
        yield NOISE

    return pupil.get(url, {"Content-Length": 200 * MB}, "POST", pieces())


def test_an_upload_streams(gateway, pupil, origin):
    def receive(request):
        request.send(b"%d" % sum(request.rfile.read(MB) == NOISE for _ in range(200)))

    assert upload(gateway, pupil, origin.route(receive)).body == b"200"


def test_a_refused_upload_gets_its_answer_and_is_not_kept(gateway, pupil, origin):
    url = origin.publish(OK)
    gateway.poesia("deny", "origin.test", "--client", pupil.address)
    eventually(lambda: pupil.status(url) == 403)
    assert upload(gateway, pupil, url).status == 403
    assert upload(gateway, pupil, "http://nowhere.invalid/").status == 502


def test_events_arrive_as_they_are_sent(either_gateway, secure_origin):
    heard = threading.Semaphore(0)

    def events(request):
        request.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for number in range(3):
            assert heard.acquire(timeout=30)
            request.chunk(b"data: %d\n" % number)
        request.chunk(b"")

    reply = either_gateway.pupil().open(secure_origin.route(events))
    for number in range(3):
        heard.release()
        assert reply.readline() == b"data: %d\n" % number


@pytest.fixture(scope="module")
def echo_url():
    def echo(websocket):
        for message in websocket:
            websocket.send(message)

    with serve(echo, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://other.test:{server.socket.getsockname()[1]}/"


def websocket(pupil, url):
    tunnel = socket.create_connection(("127.0.0.1", pupil.proxy_port), 30, (pupil.address, 0))
    tunnel.sendall(f"CONNECT {urlsplit(url).netloc} HTTP/1.1\r\n\r\n".encode())
    assert b" 200 " in tunnel.recv(1000)
    return connect(url, sock=tunnel)


def test_a_websocket_works_until_its_site_is_denied(either_gateway, echo_url):
    pupil = either_gateway.pupil()
    with websocket(pupil, echo_url) as lesson:
        for message in ("hello", NOISE[:500_000]):
            lesson.send(message)
            assert lesson.recv(30) == message
        either_gateway.poesia("deny", "other.test", "--client", pupil.address)
        with pytest.raises(ConnectionClosed):
            lesson.recv(30)
    with pytest.raises(InvalidStatus, match="403"), websocket(pupil, echo_url):
        pass


def test_memory_and_open_files_level_off(gateway, pupil, origin):
    urls = [origin.publish(OK), *[origin.publish("p { margin: 0 }", "text/css")] * 4]
    (proxy,) = gateway.processes("proxy_process")

    def browse(requests):
        for _ in range(requests // 50):
            connection = pupil.connect(urls[0])
            for url in urls * 10:
                assert pupil.get(url, connection=connection).status == 200
            connection.close()

    browse(2000)
    memory, files = proxy_memory(gateway), proxy.num_fds()
    browse(18_000)
    assert proxy_memory(gateway) - memory < 15 * MB
    eventually(lambda: proxy.num_fds() <= files + 2)


def test_a_closed_connection_does_not_keep_its_last_page(gateway, pupil, secure_origin):
    url = secure_origin.publish(OK + b" " * 3 * MB)
    assert pupil.status(url) == 200
    memory, connections = proxy_memory(gateway), [pupil.connect(url) for _ in range(20)]
    for connection in connections:
        assert pupil.get(url, connection=connection).status == 200
    for connection in connections:
        connection.close()
    eventually(lambda: proxy_memory(gateway) - memory < 45 * MB, 30)  # they held about 90
