"""The last addon: it moves a flow's bytes through an `Inspection`. Nothing else lets content through."""

import contextlib
import functools
import logging
from collections.abc import Awaitable, Callable

from mitmproxy import http
from werkzeug.wrappers import Response

from poesia.addons.destinations import Destinations
from poesia.addons.flows import answer, change, notes_on, plain, tell
from poesia.addons.internals.relay import Relay, relay_of
from poesia.addons.internals.upload import upload_of
from poesia.addons.internals.websocket import websocket_of
from poesia.core.content import Kind
from poesia.core.messages import Reply
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.engine.inspection import Inspection
from poesia.engine.outcomes import FetchWhole, Refused
from poesia.engine.ranges import range_of
from poesia.webadmin.responder import Responder

log = logging.getLogger(__name__)

type Hook = Callable[["Decider", http.HTTPFlow], Awaitable[None]]


def fails_closed(hook: Hook) -> Hook:
    """Answers a refusal with the block page. On any other exception mitmproxy would deliver the page."""

    @functools.wraps(hook)
    async def guarded(self: "Decider", flow: http.HTTPFlow) -> None:
        try:
            try:
                await hook(self, flow)
            except Refused as refusal:
                answer(flow, await self.responder.refuse(_admission(flow), refusal))
        except Exception:
            log.exception("A page could not be judged")
            answer(flow, Response(status=503))  # it stands if the notice fails too
            tell(flow, "unjudged")

    return guarded


class Decider:
    name = "poesia-decision"

    def __init__(self, gate: Gate, responder: Responder, destinations: Destinations) -> None:
        self.responder = responder
        self._gate = gate
        self._destinations = destinations

    @fails_closed
    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        notes = notes_on(flow)
        if flow.response or flow.error:  # refused already, perhaps with a 407
            notes.own_response = flow.response
            return
        assert notes.visit, "the guard did not see this request"
        if app := self.responder.app_for(notes.visit.url):
            answer(flow, await self.responder.serve(app, notes.visit, upload_of(flow).read))
            return
        self.responder.note_device(notes.visit)
        notes.admission = await self._gate.admit(notes.visit, notes.filters)
        with Inspection(self._gate, notes.admission) as inspection:
            url, header_changes, _ = await inspection.request(upload_of(flow).read)
        if refusal := await self._destinations.refusal_behind_parent(flow.request.host, flow.request.port):
            tell(flow, "destination", refusal)
            return
        if url != notes.visit.url:
            flow.request.path = "/" + url.split("/", 3)[3]
        change(flow.request.headers, header_changes)
        flow.request.stream = True

    @fails_closed
    async def responseheaders(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        notes = notes_on(flow)
        if flow.response is notes.own_response:
            return
        reply = Reply(flow.response.status_code, plain(flow.response.headers))
        with Inspection(self._gate, _admission(flow), notices=self.responder) as inspection:
            if not (relay := relay_of(flow)):
                change(flow.response.headers, inspection.header_changes(reply))
                return
            try:
                delivery = await inspection.reply(reply, relay.read)
                if reply.status == 200 and (part := range_of(delivery, notes.asked_range, reply.length)):
                    delivery, flow.response.status_code, flow.response.reason = part, 206, "Partial Content"
                change(flow.response.headers, delivery.header_changes)
                await relay.send(delivery.body, delivery.patience)
            except FetchWhole as fragment:
                if flow.request.method != "GET" or "range" not in flow.request.headers:
                    raise
                if fragment.kind is Kind.DOCUMENT:
                    notes.asked_range = flow.request.headers["range"]
                await _ask_for_all_of_it(flow, relay)
            except OSError:
                pass  # the device has gone

    async def websocket_relay(self, flow: http.HTTPFlow) -> None:
        socket, admission = websocket_of(flow), _admission(flow)
        with (
            contextlib.suppress(OSError),
            Inspection(self._gate, admission, notices=self.responder) as inspection,
        ):
            try:
                async for messages in inspection.messages(socket.read, lambda: socket.unfinished_size):
                    await socket.send(messages)
            except Refused as refusal:
                await self.responder.refuse(admission, refusal)
            finally:
                await socket.close()


async def _ask_for_all_of_it(flow: http.HTTPFlow, relay: Relay) -> None:
    change(flow.request.headers, {"range": None, "if-range": None})
    notes_on(flow).asks_again = True
    while not relay.has_ended:
        await relay.read()


def _admission(flow: http.HTTPFlow) -> Admission:
    admission = notes_on(flow).admission
    assert admission, "the request was never admitted"
    return admission
