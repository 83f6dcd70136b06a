"""The protocol, with a strict client of our own and with c-icap's."""

import itertools
import subprocess

import pytest

from support.gateway import eventually
from support.groups import make_group
from support.icap import Icap, chunked
from support.needs import program
from support.outside import outside_address
from support.pages import BAD, OK, OK_TEXT, RUDE, page

ALLOWS_204 = {"Allow": "204, trailers"}
REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
RESPMOD = b"RESPMOD icap://filter/response ICAP/1.0\r\n"
UP_TO_BODY = RESPMOD + b"Encapsulated: res-hdr=0, res-body=%d\r\n\r\n%b" % (len(REPLY), REPLY)


def test_options_name_each_services_method(icap):
    request, response = icap.options("request").fields, icap.options("response?any=thing").fields
    assert (request["Methods"], response["Methods"]) == ("REQMOD", "RESPMOD")
    assert (response["Allow"], response["Preview"], response["Transfer-Preview"]) == ("204", "0", "*")


def test_the_tag_changes_with_the_rules(school, icap):
    before = icap.options().fields["ISTag"]
    school.poesia("deny", "tagged.test")
    assert eventually(lambda: icap.options().fields["ISTag"] != before)


def test_204_is_used_only_where_it_is_allowed(icap):
    assert icap.respmod(OK, icap=ALLOWS_204).status == 204
    assert icap.respmod(OK, preview=len(OK)).status == 204
    assert icap.respmod(b"PK\3\4" * 9999, {"Content-Type": "application/zip"}, preview=1024).status == 204
    for echoed in (icap.respmod(OK), icap.respmod(OK, preview=10)):
        assert (echoed.status, echoed.body) == (200, OK)
    assert icap.reqmod("http://origin.test/", "POST", body=b"a=1").body == b"a=1"


def test_500_replies_on_one_connection_with_no_request_before(icap):
    ways = itertools.product(
        (OK, BAD, b"", None), (None, 0, 10, 1024), ({}, ALLOWS_204), ("http://origin.test/", None)
    )
    for body, preview, allow, url in itertools.islice(itertools.cycle(ways), 500):
        answer = icap.respmod(body, url=url, preview=preview, icap=allow)
        assert answer.status in (200, 204)
        assert answer.head.startswith("HTTP/1.1 403") == (body == BAD)


def test_the_address_and_the_name_pick_the_group(school, icap):
    make_group(school, "icap staff", "adult", "10.9.8.7", "zoë")

    def is_shown_swearing(**identity):
        said = {f"X-Client-{name}": value for name, value in identity.items()}
        return b"fucking" in icap.respmod(RUDE, icap=said).body

    eventually(lambda: is_shown_swearing(IP="10.9.8.7"))
    assert is_shown_swearing(IP="10.9.8.6", Username="Zoë")
    assert all(is_shown_swearing(IP="10.9.8.6", Username=name) for name in ("SCHOOL\\Zoë", "zoë@SCHOOL.TEST"))
    assert not is_shown_swearing(IP="10.9.8.6", Username="someone")
    assert not is_shown_swearing()


def test_an_unlisted_proxy_is_refused(school):
    with Icap(school, outside_address()) as stranger:
        assert stranger.respmod(OK, icap={"X-Client-IP": "10.9.8.7"}).status == 403


@pytest.mark.parametrize(
    ("raw", "status"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (b"\x16\x03\x01\n", 400),
        (b"OPTIONS icap://filter/response ICAP/2.0\r\n\r\n", 505),
        (b"PURGE icap://filter/response ICAP/1.0\r\n\r\n", 501),
        (b"OPTIONS icap://filter/other ICAP/1.0\r\n\r\n", 404),
        (UP_TO_BODY.replace(b"/response", b"/request"), 405),
        (RESPMOD + b"\r\n", 400),
        (RESPMOD + b"Encapsulated: res-hdr=9, res-body=0\r\n\r\n", 400),
        (RESPMOD + b"Encapsulated: res-hdr=0, null-body=5\r\n\r\n" + REPLY, 400),
        (UP_TO_BODY.replace(b"200", b"two") + chunked(OK), 400),
        (UP_TO_BODY.replace(b"Enc", b"X-Client-IP: nobody\r\nEnc") + chunked(OK), 400),
        (UP_TO_BODY + b"-5\r\n", 400),
        (UP_TO_BODY + b"2\r\nabcd\r\n", 400),
    ],
)
def test_a_malformed_message_gets_an_error_and_the_server_goes_on(school, icap, raw, status):
    with Icap(school) as faulty:
        assert faulty.send(raw).status == status
        assert faulty.incoming.read() == b""
    assert icap.respmod(OK).body == OK


def test_what_could_not_be_judged_is_not_delivered(icap):
    crashing = page(f"{OK_TEXT} RIG-CRASH").encode()
    part = {"Content-Type": "text/html", "Content-Range": f"bytes 0-{len(OK) - 1}/99999"}
    damaged = {"Content-Type": "text/html", "Content-Encoding": "gzip"}
    for answer in (icap.respmod(crashing), icap.respmod(OK, part, status=206), icap.respmod(OK, damaged)):
        assert answer.head.startswith("HTTP/1.1 503")
        assert b"chlorophyll" not in answer.body


def test_a_killed_server_is_replaced(school):
    (server,) = (each for each in school.processes("channels.process") if "icap" in each.cmdline())
    server.kill()
    eventually(lambda: not server.is_running())
    with Icap(school) as client:
        assert client.respmod(OK).body == OK


@pytest.mark.parametrize("flags", [[], ["-nopreview", "-no204"]], ids=["with preview", "without"])
def test_an_independent_client_agrees(school, tmp_path, flags):
    host, port = school.settings["icap_listen"].split(":")

    def sent_back(name, body):
        (tmp_path / name).write_bytes(body)
        command = [program("c-icap-client"), "-i", host, "-p", port, "-s", "response", "-v", *flags]
        command += ["-resp", "http://origin.test/", "-rhx", "Content-Type: text/html", "-f", tmp_path / name]
        done = subprocess.run(command, capture_output=True, timeout=60, check=True)
        return done.stdout, done.stderr

    long_page = OK.ljust(200_000)
    assert sent_back("clean", long_page)[0] == long_page
    body, heads = sent_back("harmful", BAD)
    assert b"HTTP/1.1 403" in heads
    assert body.rstrip().endswith(b"</html>") and b"webcams" not in body
