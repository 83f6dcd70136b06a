"""RESPMOD: what the site sent. A body that needs reading is held until its verdict."""

import re

from poesia.channels.icap.early import EarlyAnswer
from poesia.channels.icap.exchange import Exchange
from poesia.channels.icap.heads import IcapError
from poesia.core.body import MAX_DOCUMENT, too_large
from poesia.core.content import Kind
from poesia.core.errors import FilterFailure
from poesia.core.messages import Reply, Visit
from poesia.core.verdict import Verdict
from poesia.engine.admission import Admission
from poesia.engine.buffer_budget import BufferBudget
from poesia.engine.gate import Gate
from poesia.webadmin.pupil.refusals import placeholder
from poesia.webadmin.responder import Responder

STATUS_LINE = re.compile(r"HTTP/\d(?:\.\d)? ([0-9]{3})(?: .*)?")


async def filter_reply(exchange: Exchange, visit: Visit, gate: Gate, responder: Responder) -> None:
    """The visit is admitted anew: this process may not have seen its request."""
    held = HeldReply(exchange, await gate.admit(visit))
    try:
        verdict = await held.judge(gate)
    except FilterFailure as error:
        verdict = Verdict.unjudged(error)
    if verdict.allowed:
        await held.release()
    else:
        await held.refuse(verdict, responder)


class HeldReply:
    _budget = BufferBudget()  # one for the process

    def __init__(self, exchange: Exchange, admission: Admission) -> None:
        if not (status := STATUS_LINE.fullmatch(exchange.message.line)):
            raise IcapError("the HTTP status line is malformed")
        self._exchange, self._admission = exchange, admission
        self._reply = Reply(int(status[1]), exchange.message.headers)
        self._head = exchange.message.changed(admission.reply_changes())
        self._early = EarlyAnswer(exchange, self._reply, self._head)
        self._kind: Kind | None = None
        # An <img> shows a picture whatever type it claims.
        self._is_stream = self._reply.is_event_stream and not admission.visit.wants_picture

    async def judge(self, gate: Gate) -> Verdict:
        exchange, admission, reply = self._exchange, self._admission, self._reply
        if not admission.verdict.allowed or not admission.needs_reading(Kind.PAGE) or self._is_stream:
            return admission.verdict
        while self._can_hold_more() and not reply.shows_its_kind(bytes(exchange.held)):
            await self._hold(len(exchange.held) * 5 // 4 + 1)
        self._kind = kind = reply.kind(bytes(exchange.held)) if exchange.held else None
        if not kind or not admission.needs_reading(kind):
            return admission.verdict
        if reply.is_fragment:  # it is refused whatever it holds, so while the status can still say so
            return await gate.judge_reply(admission, reply, kind, b"")
        if (reply.length or 0) <= MAX_DOCUMENT:
            await self._hold(MAX_DOCUMENT + 1)
        if max(len(exchange.held), reply.length or 0) > MAX_DOCUMENT:
            return admission.verdict if admission.waives_size(reply, kind) else Verdict.unjudged(too_large())
        return await gate.judge_reply(admission, reply, kind, bytes(exchange.held))

    async def release(self) -> None:
        exchange = self._exchange
        if exchange.is_answered:
            await self._early.finish_with_body()
        else:
            # To change an event stream's head we would wait for a whole preview, and hold up its first event.
            await exchange.pass_on(exchange.message if self._is_stream else self._head)

    async def refuse(self, verdict: Verdict, responder: Responder) -> None:
        admission, is_picture = self._admission, self._kind is Kind.PICTURE
        refusal = await responder.refuse(admission.visit, admission.group.name, verdict, is_picture)
        if not self._exchange.is_answered:
            await self._exchange.replace(refusal)
        elif refusal.mimetype == "text/html" and not is_picture:
            await self._early.finish_with_page(refusal.get_data(as_text=True))
        else:
            await self._early.finish_with(placeholder().get_data())

    def _can_hold_more(self) -> bool:
        return not self._exchange.is_whole and len(self._exchange.held) <= MAX_DOCUMENT

    async def _hold(self, size: int) -> None:
        while self._can_hold_more() and len(self._exchange.held) < size:
            self._budget.reserve(self, self._admission.visit.client, len(self._exchange.held))
            await self._early.hold_more()
