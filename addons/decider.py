"""The last addon: it enforces the verdict. Only an explicit allow lets content through."""

import functools
import logging
from collections.abc import Awaitable, Callable

from mitmproxy import connection, http

from poesia.addons.destinations import Destinations
from poesia.addons.flows import answer, change, notes_on, plain, tell
from poesia.addons.stream import COURSE, HELD, KEEPS_BODY, WANTED, Course
from poesia.core.body import MAX_DOCUMENT, too_large
from poesia.core.content import Kind
from poesia.core.errors import FilterFailure
from poesia.core.messages import Reply
from poesia.core.verdict import Verdict
from poesia.engine.admission import Admission
from poesia.engine.buffer_budget import SMALL, BufferBudget
from poesia.engine.gate import Gate
from poesia.webadmin.apps import LARGEST_FORM
from poesia.webadmin.responder import Responder

UNJUDGED = b"This page could not be judged, so it is not shown. Try again in a moment."

log = logging.getLogger(__name__)

type Hook = Callable[["Decider", http.HTTPFlow], Awaitable[None]]


def fails_closed(hook: Hook) -> Hook:
    """mitmproxy would log the exception and deliver the page."""

    @functools.wraps(hook)
    async def guarded(self: "Decider", flow: http.HTTPFlow) -> None:
        try:
            await hook(self, flow)
        except Exception:
            log.exception("A page could not be judged")
            headers = {"Content-Type": "text/plain", "Cache-Control": "no-store"}
            flow.response = notes_on(flow).own_response = http.Response.make(503, UNJUDGED, headers)
            flow.request.stream = False
            flow.metadata[COURSE] = Course.REPLACE

    return guarded


class Decider:
    name = "poesia-decision"

    def __init__(self, gate: Gate, responder: Responder, destinations: Destinations) -> None:
        self._gate = gate
        self._responder = responder
        self._destinations = destinations
        self._budget = BufferBudget()

    @fails_closed
    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        notes = notes_on(flow)
        if flow.response or flow.error:  # refused already, perhaps with a 407
            notes.own_response = flow.response
            return
        assert notes.visit, "the guard did not see this request"
        if self._responder.app_for(notes.visit.url):
            flow.metadata[KEEPS_BODY] = LARGEST_FORM + 1
            tell(flow, "unavailable")  # until `request` has the body
            return
        notes.admission = admission = await self._gate.admit(notes.visit, notes.filters)
        if not admission.verdict.allowed:
            await self._refuse(flow, admission.verdict)
            return
        if refusal := await self._destinations.refusal_behind_parent(flow.request.host, flow.request.port):
            tell(flow, "destination", refusal)
            return
        url, header_changes = self._gate.onward_request(admission)
        if url != notes.visit.url:
            flow.request.path = "/" + url.split("/", 3)[3]
        change(flow.request.headers, header_changes)
        flow.request.stream = True

    @fails_closed
    async def request(self, flow: http.HTTPFlow) -> None:
        visit = notes_on(flow).visit
        if KEEPS_BODY in flow.metadata and visit and (app := self._responder.app_for(visit.url)):
            answer(
                flow,
                await self._responder.serve(app, visit, flow.request.method, flow.request.raw_content or b""),
            )

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        notes = notes_on(flow)
        assert flow.response
        flow.response.stream = False
        flow.metadata[WANTED] = 1
        if notes.admission and flow.response is not notes.own_response:
            change(flow.response.headers, notes.admission.reply_changes())
            reply = _reply(flow)
            is_vouched_for = not notes.admission.needs_reading(Kind.PAGE)
            is_stream = reply.is_event_stream and not notes.admission.visit.wants_picture
            flow.response.stream = notes.is_released = is_vouched_for or is_stream
            if reply.length and reply.length <= 4096 and not reply.is_fragment:
                flow.metadata[WANTED] = reply.length + 1  # it will be whole in a moment

    @fails_closed
    async def responseheld(self, flow: http.HTTPFlow) -> None:
        notes, admission, reply, held = notes_on(flow), _admission(flow), _reply(flow), flow.metadata[HELD]
        if not reply.shows_its_kind(held) and len(held) < MAX_DOCUMENT and len(held) != reply.length:
            await self._hold(flow, len(held) * 5 // 4 + 1)
            return
        notes.kind = kind = reply.kind(held)
        is_too_large = max(len(held), reply.length or 0) > MAX_DOCUMENT
        if (
            not kind
            or not admission.needs_reading(kind)
            or (is_too_large and admission.waives_size(reply, kind))
        ):
            notes.is_released = True
            self._budget.free(flow.client_conn)
            flow.metadata[COURSE] = Course.RELEASE
        elif is_too_large:
            await self._refuse(flow, Verdict.unjudged(too_large()))
            flow.metadata[COURSE] = Course.REPLACE
        elif reply.is_fragment and flow.request.method == "GET" and "range" in flow.request.headers:
            flow.metadata[COURSE] = Course.FETCH_WHOLE
        else:
            await self._hold(
                flow, min(max(reply.length or 2 * len(held), len(held), SMALL), MAX_DOCUMENT) + 1
            )

    @fails_closed
    async def response(self, flow: http.HTTPFlow) -> None:
        notes = notes_on(flow)
        assert flow.response
        self._budget.free(flow.client_conn)  # from here on, the engine's queue bounds it
        if notes.is_released or flow.response is notes.own_response:
            return
        admission, reply, raw = _admission(flow), _reply(flow), flow.response.raw_content or b""
        notes.kind = kind = reply.kind(raw) if raw else None
        if kind and admission.needs_reading(kind):
            verdict = await self._gate.judge_reply(admission, reply, kind, raw)
            if not verdict.allowed:
                await self._refuse(flow, verdict)

    def client_disconnected(self, client: connection.Client) -> None:
        self._budget.free(client)

    async def _hold(self, flow: http.HTTPFlow, until: int) -> None:
        try:
            self._budget.reserve(flow.client_conn, _admission(flow).visit.client, until - 1)
        except FilterFailure as error:
            await self._refuse(flow, Verdict.unjudged(error))
            flow.metadata[COURSE] = Course.REPLACE
        else:
            flow.metadata.update({COURSE: Course.HOLD, WANTED: until})

    async def _refuse(self, flow: http.HTTPFlow, verdict: Verdict) -> None:
        admission, is_picture = _admission(flow), notes_on(flow).kind is Kind.PICTURE
        answer(flow, await self._responder.refuse(admission.visit, admission.group.name, verdict, is_picture))


def _admission(flow: http.HTTPFlow) -> Admission:
    admission = notes_on(flow).admission
    assert admission, "the request was never admitted"
    return admission


def _reply(flow: http.HTTPFlow) -> Reply:
    assert flow.response
    return Reply(flow.response.status_code, plain(flow.response.headers))
