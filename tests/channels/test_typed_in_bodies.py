"""Searches and prompts in request bodies, under the proxy and behind a real Squid."""

import gzip
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve

from poesia.core.body import MAX_DOCUMENT
from support.pages import OK

BAD, GOOD = "free porn videos and xxx sex movies", "How do leaves make food from sunlight?"
JSON = {"Content-Type": "application/json"}
COMPLETIONS = "/v1/chat/completions"


def chat(*prompts, **more):
    turns = [
        [{"role": "assistant", "content": "Hello"}, {"role": "user", "content": each}] for each in prompts
    ]
    return json.dumps({"model": "m", **more, "messages": [each for turn in turns for each in turn]}).encode()


@pytest.fixture(params=["school", "squid"])
def pupil(request):
    return request.getfixturevalue(request.param).pupil()


@pytest.fixture
def api(origin):
    """Makes an address, and keeps the bodies that reach it."""

    def receive(request):
        if size := request.headers["Content-Length"]:
            body = request.rfile.read(int(size))
        else:
            body = b""
            while size := int(request.rfile.readline(), 16):
                body += request.rfile.read(size + 2)[:-2]
            request.rfile.readline()
        api.received.append(body)
        request.send(OK)

    def api(path=None, host="origin.test"):
        return origin.route(receive, host, path)

    api.received = []
    return api


@pytest.mark.parametrize("path", [COMPLETIONS, None], ids=["named", "by shape"])
@pytest.mark.parametrize("padding", [0, 3_000_000])
def test_the_newest_prompt_is_judged_and_a_refusal_is_an_error_in_json(pupil, api, path, padding):
    url, headers = api(path), JSON | {"Origin": "https://app.test", "Accept-Language": "it"}
    picture = "A" * padding
    refused = pupil.get(url, headers, "POST", chat(GOOD, BAD, picture=picture))
    assert (refused.status, refused.headers["Access-Control-Allow-Origin"]) == (403, "https://app.test")
    assert "Il filtro della tua scuola" in json.loads(refused.body)["error"]["message"]
    assert not api.received
    sent = chat(BAD, GOOD, picture=picture)
    assert pupil.get(url, headers, "POST", sent).status == 200
    assert api.received == [sent]


@pytest.mark.parametrize(("prompt", "status"), [(BAD, 403), (GOOD, 200)])
def test_a_compressed_body_in_chunks(pupil, api, prompt, status):
    sent = gzip.compress(chat(prompt))
    headers = JSON | {"Content-Encoding": "gzip"}
    assert pupil.get(api(COMPLETIONS), headers, "POST", iter([sent[:20], sent[20:]])).status == status
    assert api.received == [sent] * (status == 200)


def test_other_bodies_are_sent_on_unread(pupil, api):
    assert pupil.post(api(), {"password": BAD, "q": BAD}).status == 200
    assert pupil.get(api(), JSON, "POST", json.dumps({"role": "user", "letter": BAD})).status == 200
    assert pupil.get(api(), JSON, "POST", b'{"role": ').status == 200


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["length", "chunked"])
def test_past_the_limit_only_a_named_address_is_refused(school, api, wrap):
    pupil, large = school.pupil(), chat(GOOD, picture="A" * MAX_DOCUMENT)
    assert pupil.get(api(COMPLETIONS), JSON, "POST", wrap(large)).status == 403
    assert pupil.get(api(), JSON, "POST", wrap(large)).status == 200
    assert api.received == [large]


def test_a_search_form_gets_the_block_page_and_youtube_s_box_is_read(school, secure_origin):
    pupil = school.pupil()
    url = secure_origin.publish(OK, host="www.youtube.com", path="/youtubei/v1/search")
    assert pupil.get(url, JSON, "POST", json.dumps({"query": BAD})).status == 403
    blocked = pupil.post(url, {"query": BAD})
    assert (blocked.status, "this search on" in blocked.text) == (403, True)
    assert not secure_origin.requests_for(url)


def test_a_client_that_waits_to_be_told_to_continue(school, api):
    url, body = api(COMPLETIONS), chat(GOOD)
    head = f"POST {url} HTTP/1.1\r\nHost: {urlsplit(url).netloc}\r\nExpect: 100-continue\r\n"
    with socket.create_connection(("127.0.0.1", school.port), 30) as client, client.makefile("rb") as answer:
        client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert b" 100 " in answer.readline()
        answer.readline()
        client.sendall(body)
        assert b" 200 " in answer.readline()
    assert api.received == [body]


def test_nothing_of_an_allowed_prompt_is_kept(school, api):
    assert (
        school.pupil().get(api(COMPLETIONS), JSON, "POST", chat("Why is a zyzzyva so called?")).status == 200
    )
    kept = [school.log, *(file for file in school.data_dir.rglob("*") if file.is_file())]
    assert not any(b"zyzzyva" in file.read_bytes() for file in kept)


def test_a_websocket_stays_open_after_a_refused_prompt(school):
    received = []

    def answer(client):
        for message in client:
            received.append(message)
            client.send("{}")

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"ws://origin.test:{server.socket.getsockname()[1]}/"
        with connect(url, proxy=f"http://127.0.0.1:{school.port}") as client:
            client.send(chat(BAD).decode())
            assert json.loads(client.recv(30))["event"] == "error"
            client.send(chat(GOOD).decode())
            assert client.recv(30) == "{}"
    assert received == [chat(GOOD).decode()]
