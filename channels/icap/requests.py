"""REQMOD: rules and addresses before the site is contacted, SafeSearch, and the gateway's own pages."""

import mimetypes
from dataclasses import replace
from urllib.parse import quote, urlsplit

from poesia.channels.icap.exchange import Exchange
from poesia.channels.icap.heads import Head
from poesia.core.address import host_of, without_query
from poesia.core.content import Kind
from poesia.core.media import declared_kind
from poesia.core.messages import HeaderChanges, Visit
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.engine.inspection import Inspection
from poesia.engine.outcomes import Refused
from poesia.webadmin.pupil.refusals import notice
from poesia.webadmin.responder import Responder

LEFT_AS_WRITTEN = "".join(map(chr, range(0x21, 0x7F)))


async def filter_request(exchange: Exchange, visit: Visit, gate: Gate, responder: Responder) -> None:
    method = visit.method
    if not visit.url:
        await exchange.replace(notice("mismatch", accept_language=visit.headers.get("accept-language", "")))
    elif not (app := responder.app_for(visit.url)):
        responder.note_device(visit)
        admission = await gate.admit(visit)
        with Inspection(gate, admission) as inspection:
            try:
                url, changes, body = await inspection.request(exchange.read)
            except Refused as refusal:
                await exchange.replace(await responder.refuse(admission, refusal))
                return
            head = exchange.message
            if method == "CONNECT":
                await exchange.pass_on(_onward_tunnel(head, admission, gate))
            else:
                head = head if url == visit.url else _aimed_at(head, quote(url, LEFT_AS_WRITTEN))
                await exchange.pass_on(head.changed(changes | _whole_document(admission)), body)
    elif method == "CONNECT":
        await exchange.pass_on(exchange.message)
    else:
        await exchange.replace(await responder.serve(app, visit, exchange.read))


def _whole_document(admission: Admission) -> HeaderChanges:
    """A range cannot be judged, and Squid cannot be made to ask again once one has come."""
    guess, _ = mimetypes.guess_type(without_query(admission.visit.url))
    is_read = declared_kind(guess or "") is Kind.DOCUMENT and admission.needs_reading(Kind.DOCUMENT)
    return {"range": None, "if-range": None} if is_read else {}


def _onward_tunnel(head: Head, admission: Admission, gate: Gate) -> Head:
    """Nothing inside a tunnel can be rewritten, but it can lead to the search engine's safe address."""
    url, group = admission.visit.url, admission.group
    if not (safe_host := gate.searches.safe_host(host_of(url), group.youtube, group.safe_search)):
        return head
    target = f"{safe_host}:{urlsplit(url).port or 443}"
    return _aimed_at(head, target).changed({"host": target})


def _aimed_at(head: Head, target: str) -> Head:
    words = head.line.split(" ")
    return replace(head, line=f"{words[0]} {target} {words[-1]}")
