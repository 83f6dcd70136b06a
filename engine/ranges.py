"""Answering a request for a range from a file that was fetched, and judged, whole."""

from collections.abc import AsyncIterator
from dataclasses import replace

from werkzeug.http import parse_range_header

from poesia.engine.outcomes import Delivery


def range_of(delivery: Delivery, asked: str, length: int | None) -> Delivery | None:
    """To send with status 206. None where the whole must be sent, as for several ranges at once."""
    wanted = parse_range_header(asked)
    if not (wanted and length and delivery.is_unchanged and (bounds := wanted.range_for_length(length))):
        return None
    start, stop = bounds
    changes = {"content-range": wanted.to_content_range_header(length), "content-length": str(stop - start)}
    return replace(
        delivery, header_changes=delivery.header_changes | changes, body=_cut(delivery.body, start, stop)
    )


async def _cut(pieces: AsyncIterator[bytes], start: int, stop: int) -> AsyncIterator[bytes]:
    passed = 0
    async for piece in pieces:
        yield piece[max(start - passed, 0) : max(stop - passed, 0)]
        passed += len(piece)
