"""However a page is sent, it gets one verdict."""

import gzip
import json
import random
import unicodedata
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import pytest
from urllib3.response import zstd

from support.pages import BAD, BAD_TEXT, OK, OK_TEXT, page

TEXT = BAD.decode()
ENTITIES = page("\n".join("".join(f"&#{ord(letter)};" for letter in line) for line in BAD_TEXT.splitlines()))


def raw_deflate(body):
    return zlib.compress(body, wbits=-15)


CODINGS = [
    ("gzip", gzip.compress),
    ("x-gzip", gzip.compress),
    ("GZIP", lambda body: gzip.compress(body[:20]) + gzip.compress(body[20:])),
    ("deflate", zlib.compress),
    ("deflate", raw_deflate),
    ("br", brotli.compress),
    ("zstd", zstd.compress),
    ("gzip, br", lambda body: brotli.compress(gzip.compress(body))),
    ("utf-8", lambda body: body),
]


def test_a_harmless_page_arrives_as_it_was_sent(either_gateway, origin, secure_origin):
    for site in (origin, secure_origin):
        reply = either_gateway.pupil().get(site.publish(OK))
        assert (reply.status, reply.body) == (200, OK)


def test_a_harmful_page_gets_a_block_page_that_quotes_nothing(either_gateway, origin, secure_origin):
    for site in (origin, secure_origin):
        reply = either_gateway.pupil().get(site.publish(BAD))
        assert (reply.status, reply.headers["Cache-Control"]) == (403, "no-store")
        assert "pornography" in reply.text
        assert "filter thinks" in reply.text and "% sure" not in reply.text
        assert "hardcore" not in reply.text
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (TEXT.encode("latin-1"), "text/html; charset=iso-8859-1"),
        (TEXT.encode("latin-1"), "text/html"),
        (TEXT.encode("utf-16"), "text/html"),
        (TEXT.encode("utf-16"), None),
        (ENTITIES, "text/html"),
        (unicodedata.normalize("NFD", TEXT), "text/html; charset=utf-8"),
        (page(BAD_TEXT, '<meta charset="windows-1252">').encode("cp1252"), "text/html"),
        (page(BAD_TEXT, '<meta charset="utf-16">'), "text/html"),
        (BAD + b"\xff\0", "text/html; charset=utf-8"),
        (BAD, "text/html; charset=bogus"),
        (BAD, "TEXT/HTML"),
        (BAD, "application/xhtml+xml"),
        (f"<html><script/><![CDATA[{BAD_TEXT}]]></html>", "application/xhtml+xml"),
        (f'<svg xmlns="http://www.w3.org/2000/svg"><text>{BAD_TEXT}</text></svg>', "image/svg+xml"),
        (BAD, "text/plain"),
        (BAD_TEXT + "\0", "text/plain"),
        (BAD, None),
        (BAD_TEXT, None),
        (BAD, "unknown/unknown"),
        (BAD, "video/mp4, text/html"),
        (BAD, "application/octet-stream"),
        (BAD, "image/png"),
        (BAD, "text/event-stream"),
        (b"GIF89a" + BAD, "text/html"),
        (json.dumps({"posts": [{"body": line} for line in BAD_TEXT.splitlines()]}), "application/json"),
    ],
    ids=range(25),
)
def test_charsets_and_types_hide_nothing(pupil, origin, body, content_type):
    assert pupil.status(origin.publish(body, content_type)) == 403


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_compression_hides_nothing_and_is_passed_on(pupil, origin, coding, compress):
    headers = {"Content-Encoding": coding}
    assert pupil.status(origin.publish(compress(BAD), headers=headers)) == 403
    sent = compress(OK)
    assert pupil.get(origin.publish(sent, headers=headers)).body == sent


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(BAD)[:-12]),
        ("br", b"not brotli at all"),
        ("dcb", random.Random(0).randbytes(500)),
    ],
    ids=["cut off", "damaged", "unknown"],
)
def test_broken_compression_is_never_delivered(pupil, origin, coding, body):
    assert pupil.status(origin.publish(body, headers={"Content-Encoding": coding})) in (403, 503)


def test_nobody_is_told_to_try_an_undecodable_page_again(pupil, origin):
    reply = pupil.get(origin.publish(b"not brotli at all", headers={"Content-Encoding": "br"}))
    assert "cannot read" in reply.text and "Try again" not in reply.text


def test_only_readable_codings_are_asked_for(pupil, origin):
    url = origin.publish(OK)
    pupil.get(url, {"Accept-Encoding": "gzip, br, zstd, dcb, dcz"})
    assert origin.requests_for(url)[0].headers["Accept-Encoding"] == "gzip, br, zstd"


def test_padding_hides_nothing(pupil, origin):
    assert pupil.status(origin.publish(b"<!-- padding -->" * 200_000 + BAD)) == 403
    assert pupil.status(origin.publish(b" " * 100_000 + BAD, None)) == 403


def test_a_page_that_trickles_in_is_judged_whole(pupil, origin):
    def trickle(request):
        request.start(200, {"Content-Type": "text/html", "Transfer-Encoding": "chunked"})
        for piece in (OK * 10, BAD, b""):
            request.chunk(piece)

    reply = pupil.get(origin.route(trickle))
    assert reply.status in (200, 403) and "hardcore" not in reply.text


def test_words_in_a_script_are_not_read(pupil, origin):
    script = f"const filtered = {json.dumps(BAD_TEXT.split())};".encode()
    around = page(OK_TEXT, f"<script>{script.decode()}</script>").encode()
    assert pupil.get(origin.publish(around)).body == around
    assert pupil.get(origin.publish(script, "text/javascript")).body == script


def test_harmless_json_arrives(pupil, origin):
    body = json.dumps({"blocked_words": BAD_TEXT.split(), "porn": False, "lesson": OK_TEXT}).encode()
    assert pupil.get(origin.publish(body, "application/json")).body == body


def test_no_reply_gets_the_score_of_another(pupil, origin):
    expected = {
        origin.publish(BAD): 403,
        origin.publish("twelve bytes"): 200,
        origin.publish("gone", status=404): 404,
    }

    def browse(seed):
        urls = random.Random(seed).choices(list(expected), k=12)
        connection = pupil.connect(urls[0])
        return [(url, pupil.get(url, connection=connection).status) for url in urls]

    with ThreadPoolExecutor(10) as connections:
        results = [result for batch in connections.map(browse, range(10)) for result in batch]
    assert set(results) == set(expected.items())


def test_a_changed_page_is_read_again(pupil, origin):
    assert pupil.status(origin.publish(OK, path="/changing")) == 200
    assert pupil.status(origin.publish(BAD, path="/changing")) == 403


@pytest.mark.parametrize(("body", "status"), [(BAD, 403), (OK, 200)], ids=["harmful", "harmless"])
def test_a_page_asked_for_in_halves_is_judged_whole(pupil, origin, body, status):
    def by_range(request):
        if "Range" not in request.headers:
            return request.send(body, 200, {"Content-Type": "text/html"})
        return request.send(
            body[40:80], 206, {"Content-Type": "text/html", "Content-Range": f"bytes 40-79/{len(body)}"}
        )

    reply = pupil.get(origin.route(by_range), {"Range": "bytes=40-79"})
    assert reply.status == status
    assert (reply.body == body) == (status == 200)


def test_a_stored_copy_of_a_page_is_never_confirmed_unread(pupil, origin):
    def conditional(request):
        request.send(*((b"", 304) if "If-None-Match" in request.headers else (BAD, 200)))

    url = origin.route(conditional)
    assert pupil.status(url, {"If-None-Match": '"1"', "Sec-Fetch-Dest": "document"}) == 403
    assert pupil.status(url, {"If-None-Match": '"1"', "Sec-Fetch-Dest": "style"}) == 304


@pytest.mark.parametrize("content_type", ["text/x-component", "text/x-script", "application/x-ndjson"])
def test_the_pages_of_apps_are_read(pupil, origin, content_type):
    assert pupil.status(origin.publish(f"0:{json.dumps({'children': BAD_TEXT})}\n", content_type)) == 403


def test_control_characters_do_not_make_text_a_download(pupil, origin):
    assert pupil.status(origin.publish("\x01" * 40 + BAD_TEXT, "text/plain; charset=utf-8")) == 403


def test_early_hints_are_not_taken_for_the_reply(pupil, origin):
    def hint_first(request):
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
        request.send(OK, headers={"Content-Type": "text/html"})

    assert pupil.get(origin.route(hint_first)).body == OK


def test_a_write_keeps_its_condition(pupil, origin):
    url = origin.publish("{}", "application/json")
    pupil.get(url, {"If-None-Match": "*"}, "PUT", b"")
    assert origin.requests_for(url)[0].headers["If-None-Match"] == "*"
