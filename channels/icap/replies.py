"""RESPMOD: moves what the site sent through an `Inspection`."""

import re

from poesia.channels.icap.early import EarlyAnswer
from poesia.channels.icap.exchange import Exchange
from poesia.channels.icap.heads import IcapError
from poesia.core.content import Kind
from poesia.core.messages import Reply, Visit
from poesia.engine.gate import Gate
from poesia.engine.inspection import Inspection
from poesia.engine.outcomes import Refused
from poesia.webadmin.pupil.refusals import placeholder
from poesia.webadmin.responder import Responder

STATUS_LINE = re.compile(r"HTTP/\d(?:\.\d)? ([0-9]{3})(?: .*)?")


async def filter_reply(exchange: Exchange, visit: Visit, gate: Gate, responder: Responder) -> None:
    """The visit is admitted anew: this process may not have seen its request."""
    head, admission = exchange.message, await gate.admit(visit)
    if not (status := STATUS_LINE.fullmatch(head.line)):
        raise IcapError("the HTTP status line is malformed")
    reply = Reply(int(status[1]), head.headers)
    with Inspection(gate, admission, notices=responder) as inspection:
        early = EarlyAnswer(exchange, reply, head.changed(inspection.header_changes(reply)))
        try:
            delivery = await inspection.reply(reply, early.read)
        except Refused as refusal:
            page = await responder.refuse(admission, refusal)
            if not exchange.is_answered:
                await exchange.replace(page)
            elif page.mimetype == "text/html" and refusal.kind is not Kind.PICTURE:
                await early.finish_with_page(page.get_data(as_text=True))
            else:
                await early.finish_with(placeholder(refusal.verdict).get_data())
            return
        try:
            await early.deliver(head.changed(delivery.header_changes), delivery)
        except Refused as refusal:
            await responder.refuse(admission, refusal)
            raise ConnectionError("a part of it has been sent") from refusal
