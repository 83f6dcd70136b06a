"""Streams that stay open: server-sent events, JSON and text that come bit by bit, and WebSockets."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sized

from poesia.core.body import MAX_DOCUMENT, decode_start, too_large
from poesia.core.content import Content, Kind
from poesia.core.errors import Unreadable
from poesia.core.media import UTF_16_MARKS, is_picture
from poesia.core.messages import Reply, Visit
from poesia.core.verdict import Ground, Verdict
from poesia.engine.cleaning import Cleaner
from poesia.engine.held_body import HeldBody
from poesia.engine.transcript import Transcript
from poesia.extract.events import JSON_LINES, POLLED, Framing, as_document
from poesia.extract.segments import Locate
from poesia.filters.unchanged import MARKS

TO_END, TO_END_IN_BULK = 0.2, 2  # seconds; a reply without a length that takes longer is a stream
BULK = AT_ONCE = 2**16
LARGEST_FINISHED = 2**20
MOST_WAITING = 2**18
RETRIES, LEAST_WAIT = 6, 0.002

# The events that come within so many seconds, if any limit is given. None at the end.
type Source[Other] = Callable[[float | None], Awaitable[list[str | Other] | None]]


async def is_a_stream(visit: Visit, reply: Reply, body: HeldBody) -> bool:
    """Of text or JSON without a length. Plain text for a program is a chat's, however soon it ends."""
    if not reply.may_stay_open:
        return False
    stays_open, kind = await _stays_open(body), reply.kind(bytes(body.held))
    is_an_answer = visit.method == "POST" or not visit.is_page_part
    is_chat = is_an_answer and "text/html" not in visit.headers.get("accept", "") and len(body.held) < BULK
    start = decode_start(bytes(body.held), reply.codings, BULK)
    if start.startswith(UTF_16_MARKS) or (kind is Kind.DATA and MARKS.search(start)):
        return False  # it cannot be cut by its bytes, or it is a pupil's file that comes slowly
    return kind in (Kind.DATA, Kind.TEXT) and (stays_open or (kind is Kind.TEXT and is_chat))


async def _stays_open(body: HeldBody) -> bool:
    await body.hold(1)
    deadline = time.monotonic() + TO_END
    while not body.is_whole and len(body.held) < BULK:
        if not await body.hold(len(body.held) + 1, max(0, deadline - time.monotonic())):
            return True
    return not await body.hold(MAX_DOCUMENT + 1, TO_END_IN_BULK)


def is_a_finished_stream(reply: Reply, body: bytes) -> bool:
    """Whether its events are still to be joined: a chat's may be a few letters each."""
    return len(body) <= LARGEST_FINISHED and (reply.has_events or bool(JSON_LINES.match(body)))


def is_polled(content: Content) -> bool:
    """Whether it is a chat's next few messages. To block them would disconnect the chat."""
    return (
        content.kind is Kind.DATA
        and len(content.body) <= LARGEST_FINISHED
        and bool(POLLED.match(content.body))
    )


def events_in(body: HeldBody, framing: Framing) -> Source[bytes]:
    start, unfinished = b"", 0

    async def more(patience: float | None) -> list[str | bytes] | None:
        nonlocal start, unfinished
        if unfinished > BULK:  # so that a huge event is not searched again for every packet
            await body.hold(unfinished * 5 // 4, TO_END)
        else:
            await body.hold(unfinished + 1, patience)
        events, used = [], 0
        while used < AT_ONCE and (event := framing.event.match(body.held, used)):
            events.append(bytes(event[0]))
            used = event.end()
        if body.is_whole and not events:
            events, used = [bytes(body.held)], len(body.held)
        start = (start + body.take(used)[:16])[:16]
        unfinished = len(body.held) if used < AT_ONCE else 0
        if unfinished > MAX_DOCUMENT:
            raise too_large()
        if is_picture(start) or start.startswith(UTF_16_MARKS):
            raise Unreadable("it is sent as a stream, but is not text in UTF-8")
        return [event.decode(errors="surrogateescape") for event in events] if events != [b""] else None

    return more


class StreamFilter[Other: Sized]:
    """`enforce` gets each verdict, and raises unless it allows. Without `locate`, nothing is read."""

    def __init__(
        self,
        cleaner: Cleaner,
        locate: Locate | None,
        enforce: Callable[[Verdict], None],
        count: Callable[[int], None],
    ) -> None:
        self._cleaner, self._enforce, self._count = cleaner, enforce, count
        self._is_read = locate is not None
        self._transcript: Transcript[Other | bytearray] = Transcript(
            locate or (lambda _: ()), self._find, lambda: cleaner.notice
        )

    async def filter(
        self, source: Source[Other], since: float | None = None
    ) -> AsyncIterator[list[str | Other]]:
        """The events in their order, a few at a time. The first may have waited `since` earlier."""
        transcript = self._transcript
        while True:
            due = transcript.due()
            events = await source(None if due is None else max(LEAST_WAIT, due - time.monotonic()))
            arrived, since = since or time.monotonic(), None
            for event in events or ():
                transcript.add(await self._if_document(event), arrived)
            self._count(transcript.size)
            is_flushed = events is None or transcript.size > MOST_WAITING
            while released := await transcript.release(
                math.inf if is_flushed else max(arrived, time.monotonic())
            ):
                yield [
                    each.decode(errors="surrogateescape") if isinstance(each, bytearray) else each
                    for each in released
                ]
                if not is_flushed and events:  # more may have come while these were judged
                    await asyncio.sleep(0)
                    break
            if events is None:
                return

    async def _if_document(self, event: str | Other) -> str | Other | bytearray:
        """An event that is large or holds a picture is cleaned whole, and passes the transcript as bytes."""
        if not (isinstance(event, str) and self._is_read and (document := as_document(event))):
            return event
        field, content = document
        verdict, body = await _patiently(lambda: self._cleaner.clean(content))
        self._enforce(verdict)
        return bytearray(field + body)

    async def _find(
        self, lines: list[str], first_new: int, have_one_author: bool
    ) -> tuple[set[int], list[str]]:
        found = await _patiently(lambda: self._cleaner.find(lines, first_new, have_one_author))
        self._enforce(found.verdict)
        return found.hidden, found.words


async def _patiently[T: tuple[Verdict, *tuple[object, ...]]](judge: Callable[[], Awaitable[T]]) -> T:
    """A stream that is cut cannot be reloaded as a page can, so it waits for a busy filter."""
    for attempt in range(RETRIES):
        if (result := await judge())[0].ground is not Ground.FAILURE:
            break
        await asyncio.sleep(0.2 * 2**attempt)
    return result
