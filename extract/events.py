"""The events of a stream that stays open, and where their text stands."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from poesia.extract import json, markup_segments
from poesia.extract.segments import Locate, Run, Segment

PLAIN = "text"  # the path of text that stands in no JSON
DATA_FIELD = re.compile(r"data: ?([^\r\n]*)")
SENTENCE_WORDS = 5
CLOSED_STRING = r'"(?:[^"\\]++|\\.)*+"'
JSON_START = re.compile(rb"""(?:\)\]\}')?\s*+(?:\d++\s*+)?(?:\[[\s\[]*+[\d"{]|\{\s*+")|\w{1,2}:["\[{]""")
POLLED = re.compile(rb"(?:\d++\x1e)*+\d++(?:/[\w/-]*+,\d*+)?[\[{][\"{]")  # socket.io's, without a WebSocket
JSON_LINES = re.compile(rb'(?:\{.*\}\r?\n\s*+\{|\w{1,2}:["\[{].*\n\w{1,2}:["\[{])')


class Framing(NamedTuple):
    event: re.Pattern[bytes]  # the next one, if all of it has come
    segments: Locate


def framing_of(media_type: str, start: bytes) -> Framing:
    """Events are cut finely, and joined again as they were, so a guess that is wrong spoils nothing."""
    if "event-stream" in media_type.lower():
        return Framing(re.compile(rb"[^\r\n]*+[\r\n]++"), _server_sent)
    if "json" in media_type.lower() or JSON_START.match(start) or POLLED.match(start):
        keeps_size = bool(json.LENGTH_FIRST.match(start.decode("latin-1")))
        event = rb'(?:[^"}\]\n]++|%b)*+[}\]\n]++' % CLOSED_STRING.encode()
        return Framing(
            re.compile(event, re.DOTALL), partial(json.segments, by_line=False, keeps_size=keeps_size)
        )
    whole_characters = (
        rb"(?![\x80-\xbf])(?<![\xc2-\xf4])(?<![\xe0-\xf4][\x80-\xbf])(?<![\xf0-\xf4][\x80-\xbf]{2})"
    )
    return Framing(re.compile(rb".{1,2000}%b|.{2000}" % whole_characters, re.DOTALL), _plain)


def message_segments(message: str) -> Iterator[Segment]:
    """A WebSocket's message, or an event's data."""
    if is_json(message):
        return json.segments(message, by_line=False)
    return markup_segments.segments(message) if json.MARKUP.search(message) else _plain(message)


def is_json(message: str) -> bool:
    """With whatever a protocol puts before it, such as socket.io's `42`."""
    outside, strings = re.subn(CLOSED_STRING, "", message)
    is_framed = not outside.strip() or bool(re.search(r"[\[{]|^\s*\w*:", outside))
    return strings > 0 and is_framed and not json.BARE_WORDS.search(outside)


def _server_sent(line: str) -> Iterator[Segment]:
    if data := DATA_FIELD.match(line):
        yield Segment([Run(*data.span(1), data[1])], inner=message_segments)
    elif len(line.split()) >= SENTENCE_WORDS:  # a browser shows a stream that is opened as a page
        start = line.find(":", 0, len("retry:")) + 1
        yield Segment([Run(start, len(line.rstrip()), line[start:].rstrip())])


def _plain(text: str) -> Iterator[Segment]:
    yield Segment([Run(0, len(text), text)], path=PLAIN)
