"""One request and its reply. The `responseheaders` hook runs while the body arrives, and relays it."""

from dataclasses import dataclass
from typing import Any

from mitmproxy import ctx, http
from mitmproxy.flow import Error
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import http as http_layer
from mitmproxy.proxy.layers.http import ErrorCode, ResponseProtocolError, SendHttp

from poesia.addons.flows import notes_on
from poesia.addons.internals.connection import Perform, handler_of
from poesia.addons.internals.dispatch import Dispatcher
from poesia.addons.internals.http1 import STALE
from poesia.addons.internals.relay import Relay
from poesia.addons.internals.upload import Upload

MESSAGE_ENDS = (http_layer.HttpRequestHook, http_layer.HttpResponseHook)
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass
class UnreachableHook(commands.StartHook):
    """The site could not be reached, for the reason in `flow.error`. The hook may set a response."""

    name = "unreachable"
    flow: http.HTTPFlow


class Layer(http_layer.HttpLayer):
    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        if isinstance(event, Perform):
            for stream in list(self.streams.values()):
                yield from self.event_to_child(stream, event)
        else:
            yield from super()._handle_event(event)


class Stream(http_layer.HttpStream):
    def __init__(self, context: Context, stream_id: int) -> None:
        super().__init__(context, stream_id)
        self._relay: Relay | None = None
        self._upload: Upload | None = None
        self._handler = handler_of(context.client)
        if self._handler:
            self._handler.buffering = self

    def backlog(self, from_client: bool) -> int:
        kind = http_layer.RequestData if from_client else http_layer.ResponseData
        queued = sum(len(event.data) for event in self._paused_event_queue if isinstance(event, kind))
        if self._upload and from_client:
            return queued - self._upload.size_read
        return queued + (len(self._relay.unread) if self._relay and not from_client else 0)

    def handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        """Unlike `_handle_event`, it runs while a hook has paused this layer."""
        if self._upload and isinstance(event, Perform) and event.target is self._upload:
            yield from event.commands
            return
        if self._upload and isinstance(event, events.HookCompleted):
            del self.flow.metadata["poesia.upload"]
            self._upload = None
        elif self._upload:
            self._upload.notice(event)
        addons, handled = ctx.master.addons, None
        for command in super().handle_event(event):
            if isinstance(command, http_layer.HttpRequestHeadersHook):
                self._upload = self.flow.metadata["poesia.upload"] = Upload(self, self._handler)
            elif (
                isinstance(command, MESSAGE_ENDS)
                and isinstance(addons, Dispatcher)
                and addons.handle_now(command)
            ):
                handled = command
                continue
            yield command
        if handled:
            yield from self.handle_event(events.HookCompleted(handled))

    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        relay = self._relay
        if isinstance(event, Perform):
            if event.target is self and relay and not relay.is_abandoned:
                yield from event.commands
        elif not relay:
            yield from super()._handle_event(event)
        elif isinstance(event, http_layer.ResponseData):
            relay.receive(event.data)
        elif isinstance(event, http_layer.ResponseEndOfMessage | ResponseProtocolError):
            relay.end(is_cut_short=isinstance(event, ResponseProtocolError))
        elif isinstance(event, events.HookCompleted):
            yield from self._finish(relay)
        else:
            if isinstance(event, http_layer.RequestProtocolError):
                relay.abandon()
            yield from super()._handle_event(event)

    def state_consume_request_body(self, event: events.Event) -> layer.CommandGenerator[None]:
        """A refused upload is read to its end, so that the client hears the refusal, but is not kept."""
        if not (isinstance(event, http_layer.RequestData) and self.flow.response):
            yield from super().state_consume_request_body(event)

    def start_request_stream(self) -> layer.CommandGenerator[None]:
        yield from super().start_request_stream()
        if self.flow.response:
            self.client_state = self.state_consume_request_body

    def make_server_connection(self) -> layer.CommandGenerator[bool]:
        """A connection can get an error after its handshake, from the check of its certificate."""
        if not (yield from super().make_server_connection()):
            return False
        if error := self.context.server.error:
            yield commands.CloseConnection(self.context.server)
            failure = ResponseProtocolError(self.stream_id, error, ErrorCode.CONNECT_FAILED)
            yield from self.handle_protocol_error(failure)
        return not error

    def handle_protocol_error(self, event: Any) -> layer.CommandGenerator[None]:
        if event.message == STALE and self.client_state != self.state_errored:
            if self.flow.request.method in SAFE_METHODS and self.flow.request.raw_content is not None:
                yield from self._ask_again()
                return
            # Whether to send it twice is the client's choice: it sees the same close as without a proxy.
            event = ResponseProtocolError(self.stream_id, STALE, ErrorCode.KILL)
        if event.code is ErrorCode.CONNECT_FAILED:
            self.flow.error = Error(event.message)
            yield UnreachableHook(self.flow)
            if self.flow.response:
                self.flow.error = None
                if self.client_state == self.state_done:
                    yield from self.send_response()
                return
        yield from super().handle_protocol_error(event)

    def state_wait_for_response_headers(self, event: Any) -> layer.CommandGenerator[None]:
        if event.end_stream or not self._handler:
            yield from super().state_wait_for_response_headers(event)
            return
        self.flow.response = event.response
        self._relay = self.flow.metadata["poesia.relay"] = Relay(self, self._handler)
        hook = http_layer.HttpResponseHeadersHook(self.flow)
        # Its end is reported to this layer, which only `True` would pause meanwhile.
        hook.blocking = self  # type: ignore[assignment]
        yield hook

    def _finish(self, relay: Relay) -> layer.CommandGenerator[None]:
        """Unless the hook has sent the body on, or answered in our name, nothing is delivered."""
        notes, has_come_whole = notes_on(self.flow), relay.has_ended and not relay.is_cut_short
        del self.flow.metadata["poesia.relay"]
        relay.unread.clear()
        if relay.is_abandoned:
            return
        if not has_come_whole:
            cancel = http_layer.RequestProtocolError(self.stream_id, "", ErrorCode.CANCEL)
            yield SendHttp(cancel, self.context.server)
        if relay.is_sent and has_come_whole:
            yield from relay.write(relay.last)
            relay.last = b""
            yield from self.send_response(already_streamed=True)
        elif not relay.has_begun and self.flow.response is notes.own_response:
            yield from self.send_response()
        elif not relay.has_begun and has_come_whole and notes.asks_again:
            self._relay, notes.asks_again = None, False
            yield from self._ask_again()
        else:
            self.client_state = self.state_errored
            failure = ResponseProtocolError(self.stream_id, "", ErrorCode.GENERIC_SERVER_ERROR)
            yield SendHttp(failure, self.context.client)
            yield http_layer.DropStream(self.stream_id)

    def _ask_again(self) -> layer.CommandGenerator[None]:
        self.flow.response = None
        self.request_body_buf += self.flow.request.raw_content or b""
        yield from super().state_consume_request_body(http_layer.RequestEndOfMessage(self.stream_id))
