"""Chats and live channels: read as they come, and left working."""

import contextlib
import html
import http.client
import json
import socket
import threading
import time
import zlib
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve

from support.gateway import eventually
from support.pages import BAD_TEXT, RUDE_TEXT
from support.threads import HARMLESS, HATEFUL, NOTICE, OATH

ANSWER = f"{HARMLESS[0]} {HATEFUL} {HARMLESS[1]} {OATH}"
FORMS = {
    "events": ("text/event-stream", lambda text: f"data: {json.dumps({'delta': {'text': text}})}\n\n"),
    "plain events": ("text/event-stream", lambda text: f"data: {text}\r\n\r\n"),
    "lines": ("application/x-ndjson", lambda text: json.dumps({"response": text, "done": False}) + "\n"),
    "open JSON": ("application/json", lambda text: json.dumps({"text": text}) + "\n"),
    "text": ("text/plain; charset=utf-8", str),
}


def text_of(form, body):
    if form == "text":
        return body
    rows = [line.removeprefix("data: ") for line in body.splitlines() if line]
    values = [row if form == "plain events" else next(iter(json.loads(row).values())) for row in rows]
    return "".join(value["text"] if isinstance(value, dict) else value for value in values)


def streaming(origin, media_type, events, gap=0.0, headers=None):
    def respond(request):
        request.start(200, {"Content-Type": media_type, "Transfer-Encoding": "chunked", **(headers or {})})
        for event in events:
            event() if callable(event) else request.chunk(event.encode() if isinstance(event, str) else event)
            time.sleep(gap)
        request.chunk(b"")

    return origin.route(respond)


@pytest.mark.parametrize("gap", [0, 0.005], ids=["at once", "typed out"])
@pytest.mark.parametrize("form", FORMS)
def test_a_harmful_sentence_is_taken_out_of_a_chat(pupil, origin, form, gap):
    media_type, event = FORMS[form]
    url = streaming(origin, media_type, [event(ANSWER[at : at + 3]) for at in range(0, len(ANSWER), 3)], gap)
    text = text_of(form, pupil.get(url, {}).text)
    assert HATEFUL not in text and NOTICE in text
    assert text.startswith(HARMLESS[0]) and text.endswith(f"{HARMLESS[1]} {OATH.replace('shit', '****')}")


def test_plain_text_is_judged_by_its_sentences_wherever_packets_end(pupil, origin):
    middle = len(HARMLESS[0]) + len(HATEFUL) // 2
    while " " in ANSWER[middle - 1 : middle + 1]:
        middle += 1
    pieces = [ANSWER[:middle], lambda: time.sleep(0.5), ANSWER[middle:]]
    text = pupil.get(streaming(origin, FORMS["text"][0], pieces), {}).text
    assert NOTICE in text and HATEFUL[-15:] not in text


@pytest.mark.parametrize("harm", [BAD_TEXT, RUDE_TEXT], ids=["pornography", "swearing"])
def test_an_answer_that_is_for_harm_is_hidden_to_its_end(school, origin, harm):
    media_type, event = FORMS["events"]
    answer = f"{harm} Come back for more."
    url = streaming(origin, media_type, ["".join(map(event, answer))])
    assert (
        text_of("events", school.pupil().get(url, {}).text).strip() == f"[{NOTICE}. Ask at poesia.internal]"
    )


@pytest.mark.parametrize(
    ("media_type", "first"),
    [
        ("text/event-stream", "data: half of a\n\n"),
        ("text/plain; charset=utf-8", '21\n[[1,["noop"]],[2,[]]]'),
        ("application/json", '[{"text": "A first answer."}'),
    ],
    ids=["half a sentence", "Firestore", "an open list"],
)
def test_what_has_come_arrives_while_the_stream_stays_open(pupil, origin, media_type, first):
    has_arrived = threading.Event()
    reply = pupil.open(streaming(origin, media_type, [first, lambda: has_arrived.wait(30), "]"]), {})
    assert reply.read(len(first)).decode() == first
    has_arrived.set()
    assert reply.read() == b"]"


def test_a_live_channel_keeps_the_lengths_that_it_states(pupil, origin):
    message = json.dumps([[1, [{"stringValue": HATEFUL}]]])
    url = streaming(origin, "text/plain", [f"{len(message)}\n{message}", lambda: time.sleep(0.5)])
    length, arrived = pupil.get(url, {}).text.split("\n")
    assert int(length) == len(arrived) and HATEFUL not in json.loads(arrived)[0][1][0]["stringValue"]


@pytest.mark.parametrize(
    ("media_type", "start"), [("application/json", "It is like this. "), ("text/plain", '["a", "b"]\n')]
)
def test_words_are_read_whatever_the_stream_first_looks_like(pupil, origin, media_type, start):
    url = streaming(origin, media_type, [start, lambda: time.sleep(0.5), f"{HATEFUL}\n", HARMLESS[0]])
    text = pupil.get(url, {}).text
    assert text.startswith(start) and HATEFUL not in text and text.endswith(HARMLESS[0])


def test_a_large_event_of_markup_is_cleaned_as_a_page(pupil, origin):
    event = "data: " + "".join(f"<p>{each}</p>" for each in [HATEFUL, *HARMLESS * 30]) + "\n\n"
    text = pupil.get(streaming(origin, "text/event-stream", [event]), {}).text
    assert text.startswith("data: <p>") and NOTICE in html.unescape(text)
    assert text.endswith(event.partition(HATEFUL)[2]) and HATEFUL not in text


def test_slow_text_in_utf_16_is_read(pupil, origin):
    text = BAD_TEXT.encode("utf-16")
    assert pupil.status(streaming(origin, "text/plain", [text[:100], text[100:]], 0.4)) == 403


def test_a_notebook_that_comes_slowly_is_not_changed(pupil, origin):
    halves = ['{"nbformat": 4, "cells": [', json.dumps({"text": [*HARMLESS, OATH]}) + "]}"]
    assert pupil.get(streaming(origin, "application/json", halves, 0.5), {}).text == "".join(halves)


def test_a_compressed_stream_is_read(pupil, origin):
    packer = zlib.compressobj(wbits=31)
    events = [
        packer.compress(f"data: {each}\n\n".encode()) + packer.flush(zlib.Z_SYNC_FLUSH)
        for each in (HARMLESS[0], HATEFUL)
    ]
    text = pupil.get(
        streaming(origin, "text/event-stream", events, 0.1, {"Content-Encoding": "gzip"}), {}
    ).text
    assert HARMLESS[0] in text and HATEFUL not in text


@pytest.fixture(scope="module")
def chat_room():
    """It says back what it is told, and ends with a harmless line if told to."""

    def echo(websocket):
        for message in websocket:
            if message == "leave":
                websocket.send("that is all for today")
                websocket.close(4000)
            else:
                websocket.send([message[:9], message[9:]] if len(message) > 9 else message)

    with serve(echo, "127.0.0.1", 0, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://origin.test:{server.socket.getsockname()[1]}/"


def joined(pupil, url):
    tunnel = socket.create_connection(("127.0.0.1", pupil.proxy_port), 30, (pupil.address, 0))
    tunnel.sendall(f"CONNECT {urlsplit(url).netloc} HTTP/1.1\r\n\r\n".encode())
    assert b" 200 " in tunnel.recv(1000)
    return connect(url, sock=tunnel, max_size=None)


def test_a_websocket_loses_one_message_and_stays_open(school, chat_room):
    history = json.dumps({"history": [*HARMLESS * 30, HATEFUL]})
    with joined(school.pupil(), chat_room) as chat:
        for message in (
            json.dumps({"from": "ana", "text": HATEFUL}),
            b"\0binary, in two frames",
            HARMLESS[0],
            history,
            "leave",
        ):
            chat.send(message)
        assert NOTICE in json.loads(chat.recv(30))["text"]
        assert [chat.recv(30), chat.recv(30)] == [b"\0binary, in two frames", HARMLESS[0]]
        assert json.loads(chat.recv(30))["history"][-2:] == [
            HARMLESS[-1],
            f"[{NOTICE}. Ask at poesia.internal]",
        ]
        assert chat.recv(30) == "that is all for today"
        with pytest.raises(Exception, match="4000"):
            chat.recv(30)


def test_a_kernels_socket_is_never_changed_and_one_oath_does_not_close_it(school, chat_room):
    with joined(school.pupil(), f"{chat_room}api/kernels/1/channels") as kernel:
        kernel.send(output := json.dumps({"content": {"text": OATH}}))
        assert kernel.recv(30) == output
        kernel.send(json.dumps({"content": {"text": RUDE_TEXT}}))
        with pytest.raises(Exception, match="1008"):
            kernel.recv(30)


def test_text_that_is_called_code_is_judged(school, chat_room):
    with joined(school.pupil(), chat_room) as chat, pytest.raises(Exception, match="1008"):
        chat.send(json.dumps({"code": BAD_TEXT}))
        chat.recv(30)


def test_an_unread_stream_ends_with_its_permission(school, origin):
    pupil, url = school.pupil(), streaming(origin, "text/event-stream", [f"data: {HATEFUL}\n"] * 300, 0.1)
    school.poesia("allow", url, "--client", pupil.address, "--for", "4s")
    eventually(lambda: HATEFUL.encode() in pupil.open(url, {}).readline())
    with pytest.raises(http.client.IncompleteRead, match=r"\([1-9]"):
        pupil.get(url, {})


def test_a_thousand_open_streams_take_bounded_memory(school, origin):
    (proxy,) = school.processes("proxy_process")
    is_done, pupil = threading.Event(), school.pupil()
    url = streaming(origin, "text/event-stream", [f"data: {HARMLESS[0]}\n\n", lambda: is_done.wait(120)])
    before = proxy.memory_info().rss
    with contextlib.ExitStack() as stack:
        stack.callback(is_done.set)
        replies = [stack.enter_context(pupil.open(url, {})) for _ in range(1000)]
        assert {reply.readline().decode() for reply in replies} == {f"data: {HARMLESS[0]}\n"}
        assert proxy.memory_info().rss - before < 150 * 2**20
