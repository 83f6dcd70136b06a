"""Replies that break the rules: nothing unjudged is quoted, and the device gets one plain framing."""

import contextlib
import gzip
import http.client
import json
import socket
import threading

import pytest

from support.gateway import ROOT, Gateway, eventually
from support.odd_replies import BROKEN, SHOWN, sized
from support.pages import BAD, BAD_TEXT, OK, OK_TEXT
from support.tiny_classifier import SKINLESS_COLOUR, plain_picture

FRENCH = {"Accept": "text/html", "Accept-Language": "fr"}
MB = 2**20


@pytest.mark.parametrize("form", BROKEN)
def test_a_broken_reply_gets_our_notice_and_is_not_quoted(either_gateway, origin, form):
    reply = either_gateway.pupil().get(origin.publish_raw(BROKEN[form](BAD)), FRENCH)
    assert reply.status == 502
    assert "endommagée" in reply.text
    assert "porno" not in reply.text and "mitmproxy" not in f"{reply.headers}{reply.text}"


@pytest.mark.parametrize(
    "head",
    [b"GET nowhere HTTP/1.1", b"GET / HTTP/1.1", b"GET http://origin.test/ HTTP/1.1\r\nContent-Length: a"],
)
def test_a_broken_request_gets_our_notice(pupil, head):
    with socket.create_connection(("127.0.0.1", pupil.proxy_port), 30) as connection:
        connection.sendall(head + b"\r\nAccept-Language: it\r\n\r\n")
        reply = connection.makefile("rb").read().decode()
    assert reply.startswith("HTTP/1.1 400") and "non ha capito" in reply and "mitmproxy" not in reply


@pytest.mark.parametrize("form", ["chunked beside a length", "a length twice", "a trailer", "no length"])
def test_one_framing_is_sent_on(pupil, origin, form):
    reply = pupil.get(origin.publish_raw(SHOWN[form](OK)))
    assert reply.body == OK
    assert (
        len([name for name in reply.headers if name.lower() in ("content-length", "transfer-encoding")]) == 1
    )


@pytest.mark.parametrize("form", ["no last chunk", "a length that is too long"])
def test_a_reply_that_is_cut_short_does_not_look_whole(pupil, origin, form):
    with pytest.raises(http.client.IncompleteRead):
        pupil.get(origin.publish_raw(SHOWN[form](OK)))


def test_a_second_reply_behind_the_first_is_never_delivered(pupil, origin):
    first = origin.publish_raw(sized(OK) + sized(BAD), closes=False)
    connection = pupil.connect(first)
    assert [pupil.get(url, connection=connection).body for url in (first, origin.publish(OK))] == [OK, OK]


def test_not_modified_in_chunks_leaves_the_connection_usable(pupil, origin):
    url = origin.publish_raw(b"HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n", closes=False)
    connection = pupil.connect(url)
    assert [pupil.get(url, connection=connection).status for _ in range(2)] == [304, 304]


def test_the_codings_sent_on_are_those_that_were_undone(pupil, origin):
    reply = pupil.get(origin.publish(gzip.compress(OK), headers={"Content-Encoding": "gzip, identity"}))
    assert reply.headers["Content-Encoding"] == "gzip"


def test_an_upload_with_a_trailer_arrives(pupil, origin):
    url = origin.route(lambda request: request.send(request.rfile.read(11)))
    body = b"1\r\na\r\n0\r\nChecksum: 1\r\n\r\n"
    assert pupil.get(url, {"Transfer-Encoding": "chunked"}, "POST", body).body == b"1\r\na\r\n0\r\n\r\n"


def test_a_safe_request_is_sent_again_when_the_site_closes_a_kept_connection(pupil, origin):
    first = origin.route(lambda request: (request.send(OK), setattr(request, "is_used", True)))
    second = origin.route(
        lambda request: (
            setattr(request, "close_connection", True) if hasattr(request, "is_used") else request.send(OK)
        )
    )
    connection = pupil.connect(first)
    assert [pupil.get(url, connection=connection).body for url in (first, second)] == [OK, OK]
    assert len(origin.requests_for(second)) == 2


def test_each_frame_of_a_webcam_is_judged(pupil, origin):
    harmless, has_arrived = plain_picture(SKINLESS_COLOUR), threading.Event()
    head = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f\r\n\r\n--f\r\n"
    good, bad = (
        b"Content-Type: image/png\r\n\r\n%b\r\n--f\r\n" % each for each in (harmless, plain_picture())
    )
    assert pupil.status(origin.publish_raw(head, bad), {"Accept": "image/*"}) == 403

    def webcam(request):
        request.wfile.write(head + good)
        has_arrived.wait(30)
        request.wfile.write(bad)

    reply = pupil.open(origin.route(webcam), {"Accept": "image/*"})
    assert harmless in reply.read1()
    has_arrived.set()
    with pytest.raises(http.client.IncompleteRead) as cut:
        reply.read()
    assert not cut.value.partial


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_large_data_is_read_in_parts(pupil, origin, pack):
    def fetch(text):
        data = json.dumps({"hashes": ["0123456789abcdef" * 64] * 18_000, "readme": text}).encode()
        headers = {"Content-Encoding": "gzip" if pack is gzip.compress else None}
        try:
            return data, pupil.get(origin.publish(pack(data), "application/json", headers), {}).body
        except http.client.IncompleteRead as cut:
            return data, cut.partial

    sent, arrived = fetch(OK_TEXT)
    assert len(sent) > 16 * MB and arrived == sent
    assert b"hardcore" not in fetch(BAD_TEXT)[1]


@pytest.mark.parametrize(
    ("asked", "sent", "expected"),
    [
        ({"Sec-Fetch-Dest": "document"}, {"Cache-Control": "max-age=3600"}, "no-cache"),
        ({"Sec-Fetch-Dest": "document"}, {"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT"}, "no-cache"),
        ({"Sec-Fetch-Dest": "iframe"}, {"Cache-Control": "private, max-age=9"}, "private, no-cache"),
        ({"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "navigate"}, {"Expires": "2099"}, "no-cache"),
        ({"Sec-Fetch-Dest": "document"}, {"Cache-Control": "no-store"}, "no-store"),
        ({"Sec-Fetch-Dest": "style"}, {"Cache-Control": "max-age=3600"}, "max-age=3600"),
    ],
)
def test_a_page_is_always_asked_for_again(pupil, origin, asked, sent, expected):
    assert pupil.get(origin.publish(OK, headers=sent), asked).headers["Cache-Control"] == expected


def test_what_a_permission_shows_is_not_stored(gateway, pupil, origin):
    page, forever = origin.publish(BAD), {"Cache-Control": "max-age=3600"}
    gateway.poesia("allow", page, "--client", pupil.address)
    through_a_worker = {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "navigate"}
    eventually(lambda: pupil.status(page, through_a_worker) == 200)
    picture = origin.publish(plain_picture(), "image/png", forever)
    for url, asked in ((page, through_a_worker), (picture, {"Sec-Fetch-Dest": "image", "Referer": page})):
        reply = pupil.get(url, asked)
        assert (reply.status, reply.headers["Cache-Control"]) == (200, "no-store")


@pytest.mark.parametrize("script", [None, ROOT / "addons" / "gateway.py"], ids=["serve", "mitmdump"])
def test_devices_that_connect_during_the_start_do_not_stop_it(tmp_path, origin, script):
    gateway, url, statuses, is_up = Gateway(tmp_path, script), origin.publish(BAD), set(), threading.Event()

    def knock(sends):
        while not is_up.wait(0.05):
            with (
                contextlib.suppress(OSError),
                socket.create_connection(("127.0.0.1", gateway.port)) as knocked,
            ):
                if sends:
                    knocked.sendall(f"GET {url} HTTP/1.1\r\n\r\n".encode())
                    statuses.add(knocked.recv(12))

    for sends in (False, True):
        threading.Thread(target=knock, args=(sends,), daemon=True).start()
    with gateway:
        eventually(lambda: b"HTTP/1.1 403" in statuses)
        is_up.set()
        assert gateway.pupil().get(origin.publish(OK)).body == OK
        assert statuses <= {b"", b"HTTP/1.1 403"}
        assert "Traceback" not in gateway.output
