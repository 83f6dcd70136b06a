"""The path of one request and its reply, whichever channel carries them.

The proxy, ICAP, mail and `poesia check` only move bytes. Each gives an inspection a head and a way to read
the body, and gets back a `Delivery` to send on, or `Refused` is raised. An inspection does no I/O itself.
"""

import contextlib
import secrets
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from poesia.core.body import MAX_DOCUMENT, decode, decoded, salvage, size_limit, too_large
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure, TooLarge, Unreadable
from poesia.core.media import SNIFF_SIZE, kind_of
from poesia.core.messages import DECODED, HeaderChanges, Reply
from poesia.core.verdict import Ground, Verdict
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.engine.held_body import HeldBody, Read, reader
from poesia.engine.loans import MARKUP_PATIENCE, MARKUP_READ
from poesia.engine.parts import Part, data_parts, replacing_parts
from poesia.engine.typed import judge_body, rule_for_body

HOLDING_PATIENCE, STREAMING_PATIENCE = 60, 600


class Refused(Exception):
    """Send the block page; or, if a part of the body has gone already, break the connection."""

    def __init__(self, verdict: Verdict, kind: Kind | None = None) -> None:
        self.verdict, self.kind = verdict, kind


class FetchWhole(Refused):
    """Only a range of a document came. A channel that can, asks again for all of it."""


class RefusedInput(Refused):
    """Of a search or a prompt in a body. An app expects an error in JSON, and not a page."""


class Onward(NamedTuple):
    url: str
    header_changes: HeaderChanges
    body: AsyncIterator[bytes]  # as it came


@dataclass(frozen=True)
class Delivery:
    header_changes: HeaderChanges
    body: AsyncIterator[bytes]  # may raise `Refused`
    is_unchanged: bool = True  # it is the body that came, so a channel that has a copy may send that
    patience: float = STREAMING_PATIENCE  # seconds that a client may stall


class Inspection:
    """Use with `with`, and send the delivery inside it: what it holds is counted until then."""

    def __init__(self, gate: Gate, admission: Admission, explain: bool = False) -> None:
        self.verdict = admission.verdict  # on what has been read so far
        self._gate, self._admission, self._explain = gate, admission, explain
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

    async def verdict_on(self, reply: Reply, read: Read) -> Verdict:
        """For a channel that sends nothing on. It reads only as far as a delivery would be judged."""
        with self, contextlib.suppress(Refused):
            if not (delivery := await self.reply(reply, read)).is_unchanged:
                async for _ in delivery.body:
                    pass
        return self.verdict

    async def _inspect(self, reply: Reply, body: HeldBody) -> Delivery:
        admission, changes = self._admission, self.header_changes(reply)
        if admission.lends and "html" in reply.media_type.lower():
            await body.hold(MARKUP_READ, None if admission.needs_reading(Kind.PAGE) else MARKUP_PATIENCE)
            await self._gate.note_parts(admission, reply, bytes(body.held))
        # An <img> shows a picture whatever type it claims.
        if not admission.needs_reading(Kind.PAGE) or (
            reply.is_event_stream and not admission.visit.wants_picture
        ):
            return Delivery(changes, _head_first(body.pieces()))
        if reply.boundary:
            return await self._replacing(reply, self._decoded(reply, body.pieces()))
        self._kind = kind = await _kind_of(reply, body)
        if not kind or not admission.needs_reading(kind):
            return Delivery(changes, body.pieces())
        limit = size_limit(kind)
        is_too_large = (reply.whole_length or 0) > limit
        if reply.is_fragment and not (is_too_large and kind is Kind.DOCUMENT):
            self.verdict = Verdict.unjudged(Unreadable("only a part of it was sent"))
            raise FetchWhole(self.verdict, kind)

        if not is_too_large:
            await body.expect(reply.length or 0)
            await body.hold(limit + 1)
        raw = body.take()
        try:
            if is_too_large or not body.is_whole:
                raise too_large(limit)
            content, is_sound = await self._content(reply, kind, raw)
            body.count(len(raw) + len(content.body) * bool(reply.codings))
            await self._judge(content)
            if not is_sound:  # so that no client decodes more of it than was judged
                return Delivery(changes | DECODED, body.pieces(content.body), False, HOLDING_PATIENCE)
            if kind is Kind.DOCUMENT:
                changes["accept-ranges"] = (
                    None  # or a viewer would ask for ranges, and each costs the whole file
                )
        except TooLarge:
            if kind is Kind.DATA and not admission.waives_size(reply, kind):
                return await self._large_data(reply, self._decoded(reply, body.pieces(raw)))
            if not admission.waives_size(reply, kind):
                raise
        return Delivery(changes, body.pieces(raw), patience=HOLDING_PATIENCE)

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
        parts = self._judged(data_parts(body, reply.media_type), Kind.DATA)
        return await _begun(self.header_changes(reply) | DECODED, (part.body async for part in parts))

    async def _replacing(self, reply: Reply, body: HeldBody) -> Delivery:
        """The parts are framed anew, so that no browser can find one where we found none."""
        boundary = secrets.token_hex(16)

        async def framed() -> AsyncIterator[bytes]:
            opening = f"--{boundary}\r\n"
            async for part in self._judged(replacing_parts(body, reply.boundary)):
                head = f"{opening}Content-Type: {part.media_type}\r\n\r\n"
                yield b"".join((head.encode(), part.body, f"\r\n--{boundary}\r\n".encode()))
                opening = ""

        media_type: HeaderChanges = {"content-type": f"multipart/x-mixed-replace; boundary={boundary}"}
        return await _begun(self.header_changes(reply) | DECODED | media_type, framed())

    async def _judged(self, parts: AsyncIterator[Part], kind: Kind | None = None) -> AsyncIterator[Part]:
        with self._refusing():
            async for part in parts:
                self._kind = kind or kind_of(part.media_type, part.body[:SNIFF_SIZE]) or Kind.TEXT
                await self._judge(Content(self._kind, self._admission.visit.url, part.media_type, part.body))
                yield part

    async def _judge(self, content: Content) -> None:
        verdict = await self._gate.judge(self._admission, content, self._explain)
        if verdict.ground is Ground.TOO_LARGE:
            raise TooLarge(verdict.detail)
        self._enforce(verdict)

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


async def _kind_of(reply: Reply, body: HeldBody) -> Kind | None:
    """Holds no more than it needs to tell, so that a slow download starts at once."""
    while not body.is_whole and len(body.held) <= MAX_DOCUMENT and not reply.shows_its_kind(bytes(body.held)):
        await body.hold(len(body.held) * 5 // 4 + 1)
    return reply.kind(bytes(body.held)) if body.held else None


async def _begun(header_changes: HeaderChanges, pieces: AsyncIterator[bytes]) -> Delivery:
    """Judges the first piece before the head goes, while a refusal can still be a block page."""
    return Delivery(header_changes, _head_first(pieces, await anext(pieces, b"")), is_unchanged=False)


async def _head_first(pieces: AsyncIterator[bytes], first: bytes = b"") -> AsyncIterator[bytes]:
    """A channel sends the head with the first piece, even an empty one."""
    yield first
    del first
    async for piece in pieces:
        yield piece
