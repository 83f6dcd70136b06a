"""Reads a reply's head and chunks as leniently as Chromium does.

What is sent on is written again from the result, so no client can frame it in another way.
"""

import re
from typing import NamedTuple

HEAD_END = re.compile(rb"\n\r?\n")
STATUS_LINE = re.compile(rb".{0,4}?HTTP(?:/(\d)\S*?\.(\d))?\S*[ \t]*(\d{3}\b)?([^\r\n]*)", re.I | re.DOTALL)
FOLD = re.compile(rb"[\r\n]+[ \t]+")
FIELD = re.compile(rb"(?<=[\r\n])([!#$%&'*+.^_`|~0-9A-Za-z-]+)[ \t]*:([^\r\n]*)")
CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]+)[ \t]*(?:;.*)?", re.DOTALL)
FRAMING = (b"content-length", b"transfer-encoding", b"trailer")
WITHOUT_BODY = (204, 304)


class Head(NamedTuple):
    version: bytes
    status: int
    reason: bytes
    fields: tuple[tuple[bytes, bytes], ...]  # with a length, or with chunks, or with neither


def parse_head(raw: bytes) -> Head:
    """Raises ValueError where a browser would show an error."""
    if b"\0" in raw or not (line := STATUS_LINE.match(raw)):
        raise ValueError("it is not an HTTP reply")
    is_modern = (line[1] or b"1", line[2] or b"0") >= (b"1", b"1")
    status = int(line[3] or 200)
    lines = FOLD.sub(b" ", raw[line.end() :])
    fields = [(name, value.strip(b" \t")) for name, value in FIELD.findall(lines)]
    kept = [field for field in fields if field[0].lower() not in FRAMING]
    if status < 200 or status in WITHOUT_BODY:
        pass
    elif is_modern and b"chunked" in _values(fields, b"transfer-encoding"):
        kept.append((b"Transfer-Encoding", b"chunked"))
    elif len(lengths := _values(fields, b"content-length")) > 1:
        raise ValueError("it gives several lengths")
    elif lengths and re.fullmatch(rb"0*\d{1,18}", length := lengths.pop()):
        kept.append((b"Content-Length", length.lstrip(b"0") or b"0"))
    return Head(b"HTTP/1.1" if is_modern else b"HTTP/1.0", status, line[4].strip(), tuple(kept))


def _values(fields: list[tuple[bytes, bytes]], name: bytes) -> set[bytes]:
    lists = (value.lower().split(b",") for each, value in fields if each.lower() == name)
    return {item.strip() for items in lists for item in items} - {b""}


class Dechunker:
    """Takes bare line feeds and padded sizes, and drops extensions and trailers."""

    def __init__(self) -> None:
        self.has_ended = False
        self._left = 0
        self._next_line = self._size

    def read(self, buffer: bytes) -> tuple[bytes, int]:
        """The body's bytes in the buffer, and how much of the buffer was used. Raises ValueError."""
        pieces, used = [], 0
        while used < len(buffer) and not self.has_ended:
            if self._left:
                pieces.append(piece := buffer[used : used + self._left])
                self._left -= len(piece)
                used += len(piece)
            elif (end := buffer.find(b"\n", used)) < 0:
                break
            else:
                try:
                    self._next_line(buffer[used:end].removesuffix(b"\r"))
                except ValueError:
                    if pieces:  # a browser shows what came before the fault; the next call raises
                        break
                    raise
                used = end + 1
        return b"".join(pieces), used

    def _size(self, line: bytes) -> None:
        if not (found := CHUNK_SIZE.fullmatch(line)):
            raise ValueError("a chunk's size is malformed")
        self._left = int(found[1], 16)
        self._next_line = self._end_of_chunk if self._left else self._trailer

    def _end_of_chunk(self, line: bytes) -> None:
        if line:
            raise ValueError("a chunk is longer than it says")
        self._next_line = self._size

    def _trailer(self, line: bytes) -> None:
        self.has_ended = not line
