"""However a stream cuts its text, a harmful sentence never leaves, and the rest leaves as it came."""

import asyncio
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.engine.transcript import GATHER, SILENCE, Transcript
from poesia.extract.events import framing_of, message_segments
from poesia.extract.segments import Notice

BEFORE, BAD, AFTER = "It is a fine day.", "This one is the wicked sentence.", "And darn it, so it ends."
TEXT = f"{BEFORE} {BAD} {AFTER}"


async def find(lines, first_new, _):
    return {n for n, line in enumerate(lines) if "the wicked sentence" in line and n >= first_new}, ["darn"]


def transcript():
    return Transcript(message_segments, find, lambda: Notice("[hidden]"))


def sent_on(events, gap=0.02):
    async def run():
        stream, sent = transcript(), []
        for number, event in enumerate(events):
            stream.add(event, 1 + number * gap)
            sent += await stream.release(1 + (number + 0.9) * gap)
        while more := await stream.release(math.inf):
            sent += more
        return sent

    return asyncio.run(run())


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


SHAPES = {
    "a known key": (
        lambda text: {"choices": [{"delta": {"content": text}}], "id": "a1"},
        lambda e: e["choices"][0]["delta"]["content"],
    ),
    "any key": (lambda text: {"zz": text, "n": 1}, lambda event: event["zz"]),
    "a place in a list": (
        lambda text: {"data": [["append", [0, "value"], text]]},
        lambda event: event["data"][0][2],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 3, 7, 20, 200])
def test_letters_are_joined_and_judged(shape, size):
    build, read = SHAPES[shape]
    sent = sent_on([json.dumps(build(piece)) for piece in pieces(TEXT, size)])
    text = "".join(read(json.loads(event)) for event in sent)
    assert "wicked" not in text and "This one" not in text and text.count("[hidden]") == 1
    assert len(sent) == len(pieces(TEXT, size))
    if size < 20:
        assert text == f"{BEFORE} [hidden] And **** it, so it ends."


def test_a_chat_that_repeats_all_it_has_said():
    sent = sent_on([json.dumps({"text": TEXT[:end]}) for end in range(5, len(TEXT) + 5, 5)])
    assert not any("This" in event for event in sent)
    assert json.loads(sent[-1]) == {"text": f"{BEFORE} [hidden] And **** it, so it ends."}


@pytest.mark.parametrize("gap", [0.001, 1])
def test_one_persons_message_does_not_cost_anothers(gap):
    messages = [
        "hello there everyone",
        "this is the wicked sentence",
        "see you all at lunch",
        "oh darn it all",
    ]
    sent = sent_on([f'42["chat",{json.dumps(each)}]' for each in messages], gap)
    assert [json.loads(each[2:])[1] for each in sent] == [
        messages[0],
        "[hidden]",
        messages[2],
        "oh **** it all",
    ]


def test_a_pause_does_not_let_the_rest_through():
    assert (
        "".join(sent_on(["This is the wick", "ed sentence. ", "Next."], gap=1))
        == "This is the wick[hidden] Next."
    )


@pytest.mark.parametrize(
    "event", ['{"x": 1, "id": "a8f3", "type": "move"}', "2", "2probe", "[DONE]", "ping", b"\0"]
)
def test_an_event_without_prose_does_not_wait(event):
    stream = transcript()
    stream.add(event, 1)
    assert asyncio.run(stream.release(1)) == [event]


@pytest.mark.parametrize(("text", "wait"), [("A whole sentence.", GATHER), ("Half of a", SILENCE)])
def test_prose_waits_briefly(text, wait):
    stream = transcript()
    stream.add(text, 1)
    assert (asyncio.run(stream.release(1)), stream.due()) == ([], 1 + wait)
    assert asyncio.run(stream.release(1 + wait)) == [text]


def test_what_waits_behind_a_sentence_is_counted():
    stream = transcript()
    for event in ("Half of a", bytes(1000), *[""] * 1000):
        stream.add(event, 1)
    assert stream.size > 2000
    asyncio.run(stream.release(math.inf))
    assert stream.size == 0


def test_an_unfinished_thought_does_not_hold_up_the_answer():
    async def run():
        stream, sent = transcript(), []
        events = [{"thinking": word} for word in ("Let", " me", " see")]
        events += [{"content": f"It is {number}. "} for number in range(20)]
        for number, event in enumerate(events):
            stream.add(json.dumps(event), 1 + number * 0.05)
            sent += await stream.release(1 + number * 0.05)
        return sent

    assert len(asyncio.run(run())) > 20


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (["It is", " the wicked sentence", "[DONE]"], ["[hidden]", "", "[DONE]"]),
        (['42["a",{"text":"the wicked sentence"}]', "2"], ['42["a",{"text":"[hidden]"}]', "2"]),
    ],
    ids=["the end", "a ping"],
)
def test_a_protocols_own_events_are_not_hidden_with_a_sentence(events, expected):
    assert sent_on(events) == expected


@pytest.mark.parametrize("event", ['42["chat","darn"]', '{"msg": "darn"}'])
def test_a_message_of_one_word_is_read(event):
    assert sent_on([event]) == [event.replace("darn", "****")]


@pytest.mark.parametrize(
    "events",
    [
        ['{"text": "oh darn"}', '{"text": "it is the wicked sentence."}'] * 10_000,
        ["darn " * 50_000],
        ['{"a": "' + '\\"' * 200_000],
        ["a b" + "!" * 200_000 + "c"],
        [" " + "(" * 200_000],
    ],
    ids=["messages", "oaths", "quotes", "stops", "brackets"],
)
def test_a_burst_is_worked_through(events):
    """In time that grew with the square of its size, each of these would take many minutes."""
    stream = transcript()
    for event in events:
        stream.add(event, 1)
    sent = asyncio.run(stream.release(math.inf))
    assert len(sent) == len(events) and "darn" not in "".join(sent) and "wicked" not in "".join(sent)


@given(
    st.lists(st.text('ab ."{}[]:\n\\é', max_size=12) | st.binary(max_size=2)),
    st.sampled_from([0.001, 0.1, 1]),
)
def test_harmless_events_leave_as_they_came(events, gap):
    assert sent_on(events, gap) == events


@given(
    st.text('aé€😀"}\n'),
    st.sampled_from(["text/plain", "text/event-stream", "application/json"]),
    st.integers(0, 40),
)
def test_an_event_never_ends_inside_a_character(text, media_type, arrived):
    if event := framing_of(media_type, b"").event.match(text.encode()[:arrived]):
        assert text.startswith(event[0].decode())
