"""Behind a real Squid: over plain HTTP without decryption, and over HTTPS with it."""

import base64
import gzip
import random
import re
import socket
import threading
from types import SimpleNamespace

import pytest

from poesia.core.body import MAX_DOCUMENT
from support.gateway import BROWSER, Gateway, eventually
from support.origin import Origin
from support.pages import BAD, BAD_TEXT, OK, OK_TEXT, page
from support.squid import Squid
from support.tiny_classifier import EXPLICIT_COLOUR, SKINLESS_COLOUR, plain_picture

NOISE = random.Random(0).randbytes(2**20)
BLOCK_PAGE = "POESIA"


@pytest.fixture(params=["http", "https"])
def way(request):
    names = ("squid", "origin") if request.param == "http" else ("decrypting_squid", "secure_origin")
    return tuple(map(request.getfixturevalue, names))


@pytest.fixture
def pupil(way):
    return way[0].pupil()


@pytest.fixture
def site(way):
    return way[1]


def large(text):
    """What matters comes after 300 KB that do not compress."""
    return page(text, f"<!-- {NOISE[:150_000].hex()} -->").encode()


def test_a_clean_page_arrives_as_it_was_sent(pupil, site):
    packed = gzip.compress(OK)
    reply = pupil.get(site.publish(packed, headers={"Content-Encoding": "gzip", "Alt-Svc": 'h3=":443"'}))
    assert (reply.status, reply.body, reply.headers["Content-Encoding"]) == (200, packed, "gzip")
    assert "Alt-Svc" not in reply.headers


def test_a_pupil_is_blocked_asks_and_is_let_through(school, pupil, site):
    url = site.publish(BAD)
    blocked = pupil.get(url)
    assert (blocked.status, blocked.headers["Cache-Control"]) == (403, "no-store")
    assert "porno" not in blocked.text.replace("pornography", "")
    asked = pupil.ask(blocked)
    assert asked.status == 303
    assert pupil.status(url.split("/page/")[0] + asked.headers["Location"]) == 200
    school.poesia("allow", url, "--client", pupil.address)
    eventually(lambda: pupil.get(url).body == BAD)
    assert type(pupil)(pupil.proxy_port, school.ca).status(url) == 403


def test_a_denied_site_is_never_asked(school, pupil, site):
    school.poesia("deny", "other.test", "--client", pupil.address)
    eventually(lambda: pupil.status(site.publish(OK, host="other.test")) == 403)
    url = site.publish(OK, host="other.test")
    assert BLOCK_PAGE in pupil.get(url).text
    assert pupil.get(url, method="POST", body=NOISE[:20_000]).status == 403
    assert not site.requests_for(url)


def test_squids_sign_in_names_the_pupil(school, pupil, site):
    name, url = f"Ada{pupil.address.replace('.', '')}", site.publish(OK)
    school.poesia("deny", "origin.test", "--client", name)
    assert pupil.status(url) == 200
    pupil.proxy_headers = {"Proxy-Authorization": f"Basic {base64.b64encode(f'{name}:x'.encode()).decode()}"}
    eventually(lambda: pupil.status(url) == 403)


def test_safesearch_is_forced(pupil, site):
    url = site.publish(OK, host="www.google.com", path="/search")
    assert pupil.status(f"{url}?q=leaves&safe=off") == 200
    assert site.requests_for(url)[-1].path == "/search?q=leaves&safe=active"


@pytest.mark.parametrize("coding", [None, "gzip"])
def test_a_large_page_is_judged_whole(pupil, site, coding):
    def fetch(body):
        sent = gzip.compress(body) if coding else body
        return pupil.get(site.publish(sent, headers={"Content-Encoding": coding}))

    clean = large(OK_TEXT)
    allowed, blocked = fetch(clean), fetch(large(BAD_TEXT))
    assert (allowed.status, allowed.body, allowed.headers["Content-Encoding"]) == (200, clean, None)
    assert (blocked.status, blocked.headers["Cache-Control"]) == (200, "no-store")
    assert re.fullmatch(r"\ufeff?<!doctype html>.*</html>\s*", blocked.text, re.DOTALL)
    assert "webcams" not in blocked.text
    assert pupil.ask(blocked).status == 303


@pytest.mark.parametrize("size", [1023, 1024, 1025, 61_439, 61_440, 65_535, 65_536, 65_537])
def test_no_size_stalls(squid, origin, size):
    body = OK.ljust(size)
    assert squid.pupil().get(origin.publish(body)).body == body


@pytest.mark.parametrize(
    ("text", "coding"),
    [(OK_TEXT, None), (OK_TEXT, "gzip"), (BAD_TEXT, None)],
    ids=["clean", "gzip", "harmful"],
)
def test_a_stall_costs_one_byte_and_spoils_nothing(squid, origin, text, coding):
    """Squid's own stalls come by chance. This site makes one, and goes on once the browser has a byte."""
    body, has_a_byte = large(text), threading.Event()
    sent = gzip.compress(body, 0) if coding else body

    def respond(request):
        request.start(
            200, {"Content-Type": "text/html", "Content-Length": len(sent), "Content-Encoding": coding}
        )
        request.wfile.write(sent[:-50])
        has_a_byte.wait(60)
        request.wfile.write(sent[-50:])

    reply = squid.pupil().open(origin.route(respond))
    first = reply.read1()
    has_a_byte.set()
    arrived = first + reply.read()
    assert first == b"<"
    assert (arrived == body) == (text == OK_TEXT)
    assert arrived.startswith(b"<!doctype html>") and b"webcams" not in arrived


def test_large_pictures_and_text_are_refused_in_their_own_kind(squid, origin):
    pupil = squid.pupil()
    sky, stand_in = (plain_picture(colour, "BMP") for colour in (SKINLESS_COLOUR, EXPLICIT_COLOUR))
    assert pupil.get(origin.publish(sky, "image/bmp")).body == sky
    assert pupil.get(origin.publish(stand_in, "image/bmp")).body.startswith(b"\x89PNG")
    text = pupil.get(origin.publish(BAD_TEXT + " " * 100_000, "text/plain")).text
    assert BLOCK_PAGE in text and "<" not in text and "webcams" not in text


@pytest.mark.parametrize("headers", [{}, {"Alt-Svc": "clear"}], ids=["left to Squid", "sent back"])
@pytest.mark.parametrize(
    ("media_type", "first"),
    [("application/zip", NOISE), ("text/event-stream", b"data: 1\n\n")],
    ids=["zip", "events"],
)
def test_downloads_and_events_stream(pupil, site, media_type, first, headers):
    has_arrived = threading.Event()

    def respond(request):
        request.start(200, {"Content-Type": media_type, "Transfer-Encoding": "chunked", **headers})
        request.chunk(first)
        request.chunk(b"the end" if has_arrived.wait(30) else b"it was held back")
        request.chunk(b"")

    reply = pupil.open(site.route(respond))
    start = reply.read(len(first) // 2)
    has_arrived.set()
    assert start + reply.read() == first + b"the end"


@pytest.mark.parametrize(
    "headers", [{}, {"Accept-Encoding": "gzip, unheard-of"}], ids=["as it is", "rewritten"]
)
def test_an_upload_arrives_whole(pupil, site, headers):
    url = site.route(
        lambda request: request.send(request.rfile.read(len(NOISE)), headers={"Content-Type": "a/b"})
    )
    assert pupil.get(url, headers, "POST", NOISE).body == NOISE


def test_a_picture_cannot_pass_as_an_event_stream(squid, origin):
    headers = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
    url = origin.route(lambda to: (to.start(200, headers), to.chunk(plain_picture()), to.chunk(b"")))
    assert squid.pupil().status(url, {"Accept": "image/*"}) == 403


def test_a_conditional_upload_keeps_its_condition(squid, origin):
    url = origin.publish(OK)
    squid.pupil().get(url, {"If-None-Match": "*"}, "PUT", b"")
    assert origin.requests_for(url)[0].headers["If-None-Match"] == "*"


def test_an_overlong_form_is_answered(squid, origin):
    assert (
        squid.pupil().post(origin.publish(OK, path="/.poesia/ask"), {"reason": "x" * 200_000}).status == 400
    )


def test_what_is_too_large_to_read_is_refused_unless_it_is_a_download(squid, origin):
    pupil, data = squid.pupil(), b"1," * (MAX_DOCUMENT // 2 + 1)
    assert pupil.status(origin.publish(data, "text/plain")) == 403
    packed = gzip.compress(data, 0)
    headers = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked", "Content-Type": "text/plain"}

    def without_length(extra):
        return origin.route(lambda to: (to.start(200, headers | extra), to.chunk(packed), to.chunk(b"")))

    assert BLOCK_PAGE in pupil.get(without_length({})).text
    assert pupil.get(without_length({"Content-Disposition": "attachment"})).body == data


def test_without_decryption_a_site_is_judged_by_its_name(school, squid, secure_origin, sites_ca):
    pupil, url = squid.pupil(), secure_origin.publish(BAD)
    sites_ca.configure_trust(pupil.tls)
    assert pupil.get(url).body == BAD
    school.poesia("deny", "origin.test", "--client", pupil.address)
    with pytest.raises(OSError, match="403"):
        eventually(lambda: not pupil.get(url))


def test_without_decryption_a_search_goes_to_the_safe_address(squid, sites_ca):
    pupil = squid.pupil()
    sites_ca.configure_trust(pupil.tls)
    with Origin(sites_ca.issue_cert("www.google.com"), "127.0.0.2") as safe:
        assert pupil.get(safe.publish(OK, host="www.google.com")).body == OK


def test_while_the_filter_is_stopped_nothing_is_delivered(school, origin, sites_ca):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        stopped = SimpleNamespace(
            ca=school.ca, settings={"icap_listen": f"127.0.0.1:{deaf.getsockname()[1]}"}
        )
        with Squid(sites_ca).in_front_of(stopped, decrypts=False) as squid:
            assert squid.pupil().status(origin.publish(OK)) == 500


def test_a_caching_parent_fetches_once_and_each_pupil_is_judged(tmp_path, sites_ca, origin, secure_origin):
    with (
        Squid(sites_ca).as_parent() as parent,
        Gateway(tmp_path, parent_proxy=f"127.0.0.1:{parent.port}", trust_ca=parent.ca) as gateway,
    ):
        for site in (origin, secure_origin):
            permitted, other = gateway.pupil(), gateway.pupil()
            url = site.publish(BAD, headers={"Cache-Control": "max-age=600"})
            gateway.poesia("allow", url, "--client", permitted.address)
            eventually(lambda: permitted.get(url, BROWSER).body == BAD)  # noqa: B023
            assert other.status(url) == 403
            assert len(site.requests_for(url)) == 1
