"""The path of one request and its reply, whichever channel carries them.

The proxy, ICAP, mail and `poesia check` only move bytes. Each gives an inspection a head and a way to read
the body, and gets back a `Delivery` to send on, or `Refused` is raised. An inspection does no I/O itself.
"""

import contextlib
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sized
from typing import Self

from poesia.core.body import MAX_DOCUMENT, decode, decode_start, decoded, salvage, size_limit, too_large
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure, TooLarge, Unreadable
from poesia.core.media import SNIFF_SIZE, kind_of
from poesia.core.messages import DECODED, UNSTORED, HeaderChanges, Reply, Visit
from poesia.core.verdict import Ground, Verdict
from poesia.engine.admission import Admission
from poesia.engine.cleaning import Cleaner, Notices
from poesia.engine.gate import Gate
from poesia.engine.held_body import HeldBody, Read, at_once, reader
from poesia.engine.inheritance import MARKUP_PATIENCE, MARKUP_READ
from poesia.engine.outcomes import HOLDING_PATIENCE, Delivery, FetchWhole, Onward, Refused, RefusedInput
from poesia.engine.parts import Part, data_parts, replacing_parts
from poesia.engine.streams import (
    Source,
    StreamFilter,
    events_in,
    is_a_finished_stream,
    is_a_stream,
    is_polled,
)
from poesia.engine.typed import judge_body, report_typed, rule_for_body
from poesia.extract.events import JSON_START, POLLED, framing_of, jsonp_start, message_segments

RECHECK_SECONDS = 1


class Inspection:
    """Use with `with`, and send the delivery inside it: what it holds is counted until then."""

    def __init__(
        self, gate: Gate, admission: Admission, explain: bool = False, notices: Notices | None = None
    ) -> None:
        """With `notices` it cleans. Without, it only allows or blocks."""
        self.verdict = admission.verdict  # on what has been read so far
        self._gate, self._admission, self._explain, self._notices = gate, admission, explain, notices
        self._kind: Kind | None = None
        self._bodies: list[HeldBody] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for body in self._bodies:
            body.close()

    async def request(self, read: Read) -> Onward:
        """Reads the body only where it may hold a search or a prompt."""
        admission, body = self._admission, self._held(read)
        if not (terms := self._gate.searches.terms(admission.visit.url)):
            self._gate.monitor.note_visit(admission)
        report_typed(self._gate, admission, admission.verdict, terms)
        self._enforce(admission.verdict)
        rule = rule_for_body(self._gate, admission.visit)
        if rule and not (verdict := await judge_body(self._gate, admission, rule, body)).allowed:
            raise RefusedInput(verdict)
        return Onward(*self._gate.onward_request(admission), body.pieces())

    def header_changes(self, reply: Reply) -> HeaderChanges:
        """What every reply needs, with a body or without."""
        self._gate.note_redirect(self._admission, reply)
        return reply.changes_for(self._admission.visit) | self._admission.reply_changes()

    async def reply(self, reply: Reply, read: Read) -> Delivery:
        self._enforce(self._admission.verdict)
        with self._refusing():
            return await self._inspect(reply, self._held(read))

    async def messages[Other: Sized](
        self, source: Source[Other], unfinished: Callable[[], int]
    ) -> AsyncIterator[list[str | Other]]:
        """What a site sends on a WebSocket. `unfinished` is how much of the next message has come."""
        budget, is_read = self._held(reader(at_once(b""))), self._admission.needs_reading(Kind.DATA)
        stream: StreamFilter[Other] = StreamFilter(
            self._cleaner(Reply(101, {})),
            message_segments if is_read else None,
            self._enforce,
            lambda size: budget.count(size + unfinished()),
        )
        with self._refusing():
            async for messages in self._while_admitted(stream.filter(source)):
                yield messages

    async def verdict_on(self, reply: Reply, read: Read) -> Verdict:
        """For a channel that sends nothing on. It reads only as far as a delivery would be judged."""
        with self, contextlib.suppress(Refused):
            if not (delivery := await self.reply(reply, read)).is_unchanged:
                async for _ in delivery.body:
                    pass
        return self.verdict

    async def _inspect(self, reply: Reply, body: HeldBody) -> Delivery:
        """Finds out what it is, and so how to read it."""
        admission, changes = self._admission, self.header_changes(reply)
        if admission.passes_on and "html" in reply.media_type.lower():
            await body.hold(MARKUP_READ, None if admission.needs_reading(Kind.PAGE) else MARKUP_PATIENCE)
            await self._gate.note_parts(admission, reply, bytes(body.held))
        if not admission.needs_reading(Kind.PAGE):
            pieces = self._while_admitted(body.pieces()) if reply.has_events else body.pieces()
            return Delivery(changes, _head_first(pieces))
        if reply.boundary:
            return await self._replacing(reply, self._decoded(reply, body.pieces()))
        can_stream = not admission.visit.wants_picture  # an <img> shows a picture whatever type it claims
        if can_stream and reply.has_events and reply.length is None:
            return self._stream(reply, body.pieces())
        if can_stream and await is_a_stream(admission.visit, reply, body):
            return self._stream(
                reply, body.pieces(), decode_start(bytes(body.held), reply.codings, SNIFF_SIZE)
            )
        self._kind = kind = await _kind_of(reply, body, admission.visit)
        if not kind or not admission.needs_reading(kind):
            return Delivery(changes, body.pieces())
        if reply.is_fragment and not (kind is Kind.DOCUMENT and (reply.whole_length or 0) > size_limit(kind)):
            self.verdict = Verdict.unjudged(Unreadable("only a part of it was sent"))
            raise FetchWhole(self.verdict, kind)
        return await self._whole(reply, kind, body)

    async def _whole(self, reply: Reply, kind: Kind, body: HeldBody) -> Delivery:
        """Holds it, judges it, and sends it on as it came or cleaned."""
        changes, limit = self.header_changes(reply), size_limit(kind)
        if not (is_too_large := (reply.whole_length or 0) > limit):
            await body.expect(reply.length or 0)
            await body.hold(limit + 1)
        raw = body.take()
        try:
            if is_too_large or not body.is_whole:
                raise too_large(limit)
            content, is_sound = await self._content(reply, kind, raw)
            body.count(len(raw) + len(content.body) * bool(reply.codings))
            if self._notices and is_polled(content):
                return self._stream(reply, body.pieces(content.body), content.body[:SNIFF_SIZE], True)
            sent = await self._judge(reply, content)
        except TooLarge:
            if self._admission.waives_size(reply, kind):
                return Delivery(changes, body.pieces(raw), patience=HOLDING_PATIENCE)
            if kind is Kind.DATA:
                return await self._large_data(reply, self._decoded(reply, body.pieces(raw)))
            raise
        if kind is Kind.DOCUMENT:  # or a viewer would ask for ranges, and each costs the whole file
            changes["accept-ranges"] = None
        if self._notices and kind is Kind.DATA and is_a_finished_stream(reply, sent):
            return self._stream(reply, body.pieces(sent), sent[:SNIFF_SIZE], is_decoded=True)
        if self.verdict.cleaned or not is_sound:  # no client may decode more of it than was judged
            changes |= reply.changes_for_another_body(len(sent), self.verdict.cleaned)
            return Delivery(changes, body.pieces(sent), False, HOLDING_PATIENCE)
        return Delivery(changes, body.pieces(raw), patience=HOLDING_PATIENCE)

    def _stream(
        self, reply: Reply, pieces: AsyncIterator[bytes], start: bytes = b"", is_decoded: bool = False
    ) -> Delivery:
        """Judges it a sentence at a time. One whose `start` is known has been held for a while already."""
        if not self._admission.needs_reading(Kind.DATA):
            return Delivery(self.header_changes(reply), _head_first(self._while_admitted(pieces)))
        body = self._held(reader(pieces)) if is_decoded else self._decoded(reply, pieces)
        framing, waiting = framing_of(reply.media_type, start), self._held(reader(at_once(b"")))
        stream: StreamFilter[bytes] = StreamFilter(
            self._cleaner(reply), framing.segments, self._enforce, waiting.count
        )

        async def filtered() -> AsyncIterator[bytes]:
            with self._refusing():
                released = stream.filter(events_in(body, framing), body.grew_at if start else None)
                async for events in self._while_admitted(released):
                    yield "".join(map(str, events)).encode(errors="surrogateescape")

        return Delivery(self.header_changes(reply) | DECODED | UNSTORED, _head_first(filtered()), False)

    async def _while_admitted[T](self, pieces: AsyncIterator[T]) -> AsyncIterator[T]:
        """Ends a stream that outlives its permission, or that a new rule denies. Its app connects again."""
        first, checked = self._admission, time.monotonic()
        async for piece in pieces:
            if time.monotonic() > checked + RECHECK_SECONDS:
                now, checked = self._gate.screen(first.visit, first.filters), time.monotonic()
                if not now.verdict.allowed:
                    self._enforce(now.verdict)
                if (first.permission and not now.permission) or first.in_adult_mode > now.in_adult_mode:
                    raise ConnectionResetError
            yield piece

    async def _content(self, reply: Reply, kind: Kind, raw: bytes) -> tuple[Content, bool]:
        """Decoded, and whether its compression was sound."""
        body, is_sound = raw, True
        if reply.codings:
            try:
                body = await self._gate.in_decoder(decode, raw, reply.codings, size_limit(kind))
            except Unreadable:
                body, is_sound = await self._gate.in_decoder(salvage, raw, reply.codings), False
        return reply.content(self._admission.visit.url, kind, body), is_sound

    async def _large_data(self, reply: Reply, body: HeldBody) -> Delivery:
        """Such as a package registry's."""
        await body.hold(SNIFF_SIZE)
        if b"\0" in body.held[:SNIFF_SIZE]:  # UTF-16 cannot be cut by its bytes
            raise too_large()
        parts = self._judged(reply, data_parts(body, reply.media_type), Kind.DATA)
        return await _begun(
            self.header_changes(reply) | DECODED | UNSTORED, (part.body async for part in parts)
        )

    async def _replacing(self, reply: Reply, body: HeldBody) -> Delivery:
        """The parts are framed anew, so that no browser can find one where we found none."""
        boundary = secrets.token_hex(16)

        async def framed() -> AsyncIterator[bytes]:
            opening = f"--{boundary}\r\n"
            async for part in self._judged(reply, replacing_parts(body, reply.boundary)):
                head = f"{opening}Content-Type: {part.media_type}\r\n\r\n"
                yield b"".join((head.encode(), part.body, f"\r\n--{boundary}\r\n".encode()))
                opening = ""

        media_type: HeaderChanges = {"content-type": f"multipart/x-mixed-replace; boundary={boundary}"}
        return await _begun(self.header_changes(reply) | DECODED | media_type, framed())

    async def _judged(
        self, reply: Reply, parts: AsyncIterator[Part], kind: Kind | None = None
    ) -> AsyncIterator[Part]:
        with self._refusing():
            async for part in parts:
                self._kind = kind or kind_of(part.media_type, part.body[:SNIFF_SIZE]) or Kind.TEXT
                content = Content(self._kind, self._admission.visit.url, part.media_type, part.body)
                yield Part(part.media_type, await self._judge(reply, content))

    async def _judge(self, reply: Reply, content: Content) -> bytes:
        """The body to send."""
        verdict, body = await self._cleaner(reply).clean(content)
        if verdict.ground is Ground.TOO_LARGE:
            raise TooLarge(verdict.detail)
        self._enforce(verdict)
        return body

    def _cleaner(self, reply: Reply) -> Cleaner:
        return Cleaner(self._gate, self._admission, reply, self._notices, self._explain)

    def _enforce(self, verdict: Verdict) -> None:
        self.verdict = verdict
        if not verdict.allowed:
            raise Refused(verdict, self._kind)

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        """What could not be judged is not delivered."""
        try:
            yield
        except (FilterFailure, TooLarge, Unreadable) as error:
            self._enforce(Verdict.unjudged(error))

    def _held(self, read: Read) -> HeldBody:
        self._bodies.append(body := HeldBody(read, self._gate.budget, self._admission.visit.client))
        return body

    def _decoded(self, reply: Reply, pieces: AsyncIterator[bytes]) -> HeldBody:
        return self._held(reader(decoded(pieces, reply.codings)))


async def _kind_of(reply: Reply, body: HeldBody, visit: Visit) -> Kind | None:
    """Holds no more than it needs to tell, so that a slow download starts at once."""
    if "script" in reply.media_type and (jsonp := jsonp_start(visit.url)):
        await body.hold(SNIFF_SIZE)
        if jsonp.match(decode_start(bytes(body.held), reply.codings, SNIFF_SIZE)):
            return Kind.DATA
    while not body.is_whole and len(body.held) <= MAX_DOCUMENT and not reply.shows_its_kind(bytes(body.held)):
        await body.hold(len(body.held) * 5 // 4 + 1)
    if not body.held:
        return None
    kind = reply.kind(start := bytes(body.held))
    if kind is Kind.TEXT and "text/html" not in visit.headers.get("accept", ""):  # as long polling sends it
        start = decode_start(start, reply.codings, SNIFF_SIZE)
        return Kind.DATA if JSON_START.match(start) or POLLED.match(start) else kind
    return kind or (Kind.DATA if reply.has_events else None)


async def _begun(header_changes: HeaderChanges, pieces: AsyncIterator[bytes]) -> Delivery:
    """Judges the first piece before the head goes, while a refusal can still be a block page."""
    return Delivery(header_changes, _head_first(pieces, await anext(pieces, b"")), is_unchanged=False)


async def _head_first(pieces: AsyncIterator[bytes], first: bytes = b"") -> AsyncIterator[bytes]:
    """A channel sends the head with the first piece, even an empty one."""
    yield first
    del first
    async for piece in pieces:
        yield piece
