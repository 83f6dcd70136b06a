"""Undoing content codings, within bounds."""

import io
from collections.abc import AsyncIterator

import urllib3
from urllib3.response import MultiDecoder

from poesia.core.content import Kind
from poesia.core.errors import TooLarge, Unreadable

MAX_DOCUMENT = 16 * 2**20
MAX_FILE = 60 * 2**20  # a PDF or an office file, which is mostly pictures
DECODED_PIECE = 2**16
CODINGS = frozenset(urllib3.HTTPResponse.CONTENT_DECODERS)


def size_limit(kind: Kind) -> int:
    return MAX_FILE if kind is Kind.DOCUMENT else MAX_DOCUMENT


def too_large(limit: int = MAX_DOCUMENT) -> TooLarge:
    return TooLarge(f"it is larger than {limit // 2**20} MB")


def decode(raw: bytes, codings: str, limit: int = MAX_DOCUMENT) -> bytes:
    body = _read(raw, codings, limit + 1)
    if len(body) > limit:
        raise too_large(limit)
    return body


def decode_start(raw: bytes, codings: str, size: int) -> bytes:
    """Empty if the first bytes are not yet enough to decode any."""
    try:
        return _read(raw, codings, size)
    except Unreadable:
        return b""


async def decoded(pieces: AsyncIterator[bytes], codings: str) -> AsyncIterator[bytes]:
    """As it comes, in pieces of bounded size that are never empty."""
    known = ",".join(name for name in codings.split(",") if name in CODINGS)
    decoder = MultiDecoder(known) if known else None
    async for piece in pieces:
        try:
            more = decoder.decompress(piece, DECODED_PIECE) if decoder else piece
            while more:
                yield more
                more = (
                    decoder.decompress(b"", DECODED_PIECE) if decoder and decoder.has_unconsumed_tail else b""
                )
        except urllib3.HTTPResponse.DECODER_ERROR_CLASSES as error:
            raise Unreadable("its compression is damaged") from error


def salvage(raw: bytes, codings: str) -> bytes:
    """What can be decoded before the damage, such as a wrong checksum. A browser shows that much."""
    good, bad = 0, len(raw)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            _read(raw[:middle], codings, MAX_DOCUMENT + 1)
            good = middle
        except Unreadable:
            bad = middle
    if not (body := decode(raw[:good], codings)):
        raise Unreadable("its compression is damaged")
    return body


def _read(raw: bytes, codings: str, size: int) -> bytes:
    if not codings:
        return raw[:size]
    try:
        reply = urllib3.HTTPResponse(io.BytesIO(raw), {"content-encoding": codings}, preload_content=False)
        return reply.read(size, decode_content=True)
    except urllib3.exceptions.DecodeError as error:
        raise Unreadable("its compression is damaged") from error
