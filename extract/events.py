"""The events of a stream that stays open, and where their text stands."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from poesia.core.content import Content, Kind
from poesia.extract import json, markup_segments
from poesia.extract.segments import Locate, Run, Segment

PLAIN = "."  # the path of text that stands in no JSON
RUNNING = ".."  # and of text that has no events, but is cut wherever a packet ends
DATA_FIELD = re.compile(r"data: ?([^\r\n]*)")
SENTENCE_WORDS = 5
LARGEST_EVENT, LARGEST_PLAIN_EVENT = 2**14, 2**18  # a larger one is parsed in a worker
CLOSED_STRING = r'"(?:[^"\\]++|\\.)*+"'
JSON_START = re.compile(rb"""(?:\)\]\}')?\s*+(?:\d++\s*+)?(?:\[[\s\[]*+[\d"{]|\{\s*+")|\w{1,2}:["\[{]""")
POLLED = re.compile(rb"(?:\d++\x1e)*+\d++(?:/[\w/-]*+,\d*+)?[\[{][\"{]")  # socket.io's, without a WebSocket
CALLBACK = re.compile(r"[?&]\w*(?:callback|jsonp|cb)\w*=([\w.$]{1,100})", re.IGNORECASE)
LONG_CODE = re.compile(rf'"(?:{"|".join(json.CODE_KEYS)})"\s*+:\s*+"(?:[^"\\]|\\.){{200}}')  # has no segment
JSON_LINES = re.compile(rb'(?:\{.*\}\r?\n\s*+\{|\w{1,2}:["\[{].*\n\w{1,2}:["\[{])')


class Framing(NamedTuple):
    event: re.Pattern[bytes]  # the next one, if all of it has come
    segments: Locate


def framing_of(media_type: str, start: bytes) -> Framing:
    """Events are cut finely, and joined again as they were, so a guess that is wrong spoils nothing."""
    if "event-stream" in media_type.lower():
        return Framing(re.compile(rb"[^\r\n]*+[\r\n]++"), _server_sent)
    is_declared = "json" in media_type.lower() and not json.PROSE_START.match(start.decode(errors="replace"))
    if is_declared or JSON_START.match(start) or POLLED.match(start):
        keeps_size = bool(json.LENGTH_FIRST.match(start.decode("latin-1")))
        event = rb'(?:[^"}\]\n]++|%b)*+[}\]\n]++' % CLOSED_STRING.encode()
        return Framing(re.compile(event, re.DOTALL), partial(_json_or_words, keeps_size=keeps_size))
    whole_characters = (
        rb"(?![\x80-\xbf])(?<![\xc2-\xf4])(?<![\xe0-\xf4][\x80-\xbf])(?<![\xf0-\xf4][\x80-\xbf]{2})"
    )
    piece = re.compile(rb".{1,2000}%b|.{2000}" % whole_characters, re.DOTALL)
    return Framing(piece, partial(_plain, path=RUNNING))


def message_segments(message: str) -> Iterator[Segment]:
    """A WebSocket's message, or an event's data."""
    if is_json(message):
        return json.segments(message, by_line=False)
    return markup_segments.segments(message) if json.MARKUP.search(message) else _plain(message)


def is_json(message: str) -> bool:
    """With whatever a protocol puts before it, such as socket.io's `42`."""
    outside = json.ANY_STRING.sub("", message)
    is_framed = not outside.strip() or bool(re.search(r"[\[{]|^\s*\w*:", outside))
    return message.count('"') > 1 and is_framed and not json.BARE_WORDS.search(outside)


def as_document(event: str) -> tuple[bytes, Content] | None:
    """Its field's name and its content, if it is too large to be joined, or holds a picture or code."""
    if len(event) <= LARGEST_EVENT and "data:image" not in event and not LONG_CODE.search(event):
        return None
    if is_json(event):
        kind, media_type = Kind.DATA, "application/json"
    elif len(event) > LARGEST_EVENT and json.MARKUP.search(event):
        kind, media_type = Kind.PAGE, "text/html"
    elif len(event) > LARGEST_PLAIN_EVENT:
        kind, media_type = Kind.TEXT, "text/plain"
    else:
        return None
    field = b"data:" if event.startswith("data:") and kind is not Kind.DATA else b""
    body = event.encode(errors="surrogateescape").removeprefix(field)
    return field, Content(kind, "", f"{media_type}; charset=utf-8", body)


def jsonp_start(url: str) -> re.Pattern[bytes] | None:
    """How the reply begins if it is JSON inside a call of the function that the address names."""
    if not (callback := CALLBACK.search(url)):
        return None
    return re.compile(rb"[^{(]{0,300}%b[^{(]{0,9}\(\s*+[\[{]" % re.escape(callback[1].encode()))


def _json_or_words(event: str, keeps_size: bool) -> Iterator[Segment]:
    """A chat's answer may begin as JSON does, and go on in plain words."""
    if not keeps_size and json.BARE_WORDS.search(json.ANY_STRING.sub("", event)):
        return _plain(event)
    return json.segments(event, by_line=False, keeps_size=keeps_size)


def _server_sent(line: str) -> Iterator[Segment]:
    if data := DATA_FIELD.match(line):
        yield Segment([Run(*data.span(1), data[1])], inner=message_segments)
    elif len(line.split()) >= SENTENCE_WORDS:  # a browser shows a stream that is opened as a page
        start = line.find(":", 0, len("retry:")) + 1
        yield Segment([Run(start, len(line.rstrip()), line[start:].rstrip())])


def _plain(text: str, path: str = PLAIN) -> Iterator[Segment]:
    yield Segment([Run(0, len(text), text)], path=path)
