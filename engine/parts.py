"""Bodies that are judged and sent on a part at a time, because they are large or never end."""

import re
from collections.abc import AsyncIterator
from email.parser import BytesHeaderParser
from typing import NamedTuple

from poesia.core.body import MAX_DOCUMENT, too_large
from poesia.engine.held_body import HeldBody

DATA_PART = 2**20
OUTSIDE_A_STRING = re.compile(rb'(?:[^"]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
BLANK_LINE = re.compile(rb"(?:^|\n)\r?\n")


class Part(NamedTuple):
    media_type: str
    body: bytes


async def data_parts(body: HeldBody, media_type: str) -> AsyncIterator[Part]:
    """JSON, cut between its strings."""
    size = DATA_PART
    while await body.hold(size) and body.held:
        whole_strings = OUTSIDE_A_STRING.match(body.held, 0, size)
        if body.is_whole and len(body.held) <= size:
            yield Part(media_type, body.take())
        elif whole_strings and (end := whole_strings.end()):
            yield Part(media_type, body.take(end))
            size = DATA_PART
        elif (size := size * 2) > MAX_DOCUMENT:
            raise too_large()


async def replacing_parts(body: HeldBody, boundary: str) -> AsyncIterator[Part]:
    """The parts of multipart/x-mixed-replace, such as a webcam's frames. Each replaces the one before,
    so of those that have come meanwhile only the newest is given."""
    delimiter = re.compile(
        b"-*" + re.escape(boundary.lstrip("-").encode("latin-1")) + rb"(?:--)?[ \t]*\r?\n?"
    )
    searched = 0
    while not body.is_whole:
        await body.hold(len(body.held) + 1)
        if len(body.held) > MAX_DOCUMENT:
            raise too_large()
        ends = [found.end() for found in delimiter.finditer(body.held, max(0, searched - len(boundary) - 8))]
        if ends or body.is_whole:
            parts = delimiter.split(body.take(None if body.is_whole else ends[-1]))
            if part := next(filter(None, map(_part, reversed(parts))), None):
                yield part
        searched = len(body.held)


def _part(raw: bytes) -> Part | None:
    head, *rest = BLANK_LINE.split(raw.lstrip(b"\r\n"), 1)
    if not rest or not rest[0].strip():
        return None
    media_type = re.sub("[^ -~]", "", str(BytesHeaderParser().parsebytes(head).get("content-type", "")))
    return Part(media_type, rest[0].removesuffix(b"\n").removesuffix(b"\r"))
