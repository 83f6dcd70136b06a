"""Searches and prompts that a device sends over a WebSocket."""

from mitmproxy import ctx, http

from poesia.addons.flows import notes_on
from poesia.engine.gate import Gate
from poesia.engine.outcomes import RefusedInput
from poesia.engine.typed import judge_message
from poesia.webadmin.responder import Responder


class TypedMessages:
    def __init__(self, gate: Gate, responder: Responder) -> None:
        self._gate, self._responder = gate, responder

    async def websocket_message(self, flow: http.HTTPFlow) -> None:
        """A refused message is answered with an error, and the socket stays open."""
        assert flow.websocket
        message, admission = flow.websocket.messages[-1], notes_on(flow).admission
        if not (message.from_client and message.is_text and admission):
            return
        if (
            not (rule := self._gate.typed.rule_for(admission.visit.url))
            or rule.only_if not in message.content
        ):
            return
        message.dropped = True  # until it is allowed: after an exception, mitmproxy would send it on
        admission = self._gate.screen(admission.visit, admission.filters)  # the rules may have changed
        verdict = await judge_message(self._gate, admission, rule, message.content)
        if verdict.allowed:
            message.dropped = False
        else:
            error = await self._responder.refuse(admission, RefusedInput(verdict))
            ctx.master.commands.call("inject.websocket", flow, True, error.get_data(), True)
