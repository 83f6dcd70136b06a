"""A WebSocket whose messages from the site wait for the `websocket_relay` hook to read and send them on."""

import asyncio
import io
import time
from dataclasses import dataclass

from mitmproxy import http
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import websocket
from mitmproxy.websocket import WebSocketMessage
from wsproto.connection import ConnectionState
from wsproto.events import BytesMessage, CloseConnection, Event, TextMessage
from wsproto.frame_protocol import CloseReason, Opcode

from poesia.addons.internals.connection import Perform, handler_of
from poesia.addons.internals.relay import SILENCE_SECONDS
from poesia.core.body import MAX_DOCUMENT

SENDING = (ConnectionState.OPEN, ConnectionState.REMOTE_CLOSING)


@dataclass
class RelayHook(commands.StartHook):
    """It runs for as long as the WebSocket is open."""

    name = "websocket_relay"
    blocking = False
    flow: http.HTTPFlow


class BinaryFrame(BytesMessage):
    def __len__(self) -> int:
        return len(self.data)


class WebSocket(websocket.WebsocketLayer):
    """It assembles only text, and keeps no message once that has been sent on."""

    def __init__(self, context: Context, flow: http.HTTPFlow) -> None:
        super().__init__(context, flow)
        flow.metadata["poesia.websocket"] = self
        self._unread: list[str | BinaryFrame] = []
        self._unread_size = 0
        self._unfinished = {side.id: io.StringIO(newline="") for side in (context.client, context.server)}
        self._arrived = asyncio.Event()
        self._close: CloseConnection | None = None
        handler = handler_of(context.client)
        assert handler
        self._handler = handler
        handler.buffering = self

    @property
    def unfinished_size(self) -> int:
        return sum(text.tell() for text in self._unfinished.values())

    def backlog(self, from_client: bool) -> int:
        side = self.context.client if from_client else self.context.server
        queued = sum(
            len(event.data)
            for event in self._paused_event_queue
            if isinstance(event, events.DataReceived) and event.connection == side
        )
        return queued + (0 if from_client or self._close else self._unread_size)

    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        yield from self.start(event)
        yield RelayHook(self.flow)

    def relay_messages(self, event: events.Event) -> layer.CommandGenerator[None]:
        if isinstance(event, Perform):
            yield from event.commands
        elif isinstance(event, websocket.WebSocketMessageInjected):  # our answer to a refused prompt
            yield from self._send(self.client_ws, TextMessage(event.message.text))
        elif isinstance(event, events.ConnectionEvent):
            from_client = event.connection == self.context.client
            source = self.client_ws if from_client else self.server_ws
            if source.state is not ConnectionState.CLOSED:
                source.receive_data(getattr(event, "data", None))
                for received in source.events():
                    if whole := (yield from self._assembled(received, source)):
                        yield from self._from_client(whole) if from_client else self._from_site(whole)
                self._arrived.set()

    async def read(self, patience: float | None) -> list[str | BinaryFrame] | None:
        """Whole text messages, and frames of binary ones. None once it has closed."""
        if not self._unread and not self._close:
            self._arrived.clear()
            timer = asyncio.get_running_loop().call_later(patience or SILENCE_SECONDS, self._arrived.set)
            await self._arrived.wait()
            timer.cancel()
            if time.time() > self._handler.timeout_watchdog.last_activity + SILENCE_SECONDS:
                self._handler.hang_up()
        unread, self._unread, self._unread_size = self._unread, [], 0
        return unread or (None if self._close else [])

    async def send(self, messages: list[str | BinaryFrame]) -> None:
        frames = [TextMessage(each) if isinstance(each, str) else each for each in messages]
        await self._handler.perform(self, self._send(self.client_ws, *frames))

    async def close(self) -> None:
        """As the site did, or else as refused."""
        await self._handler.perform(
            self, self._end(self._close or CloseConnection(CloseReason.POLICY_VIOLATION))
        )

    def _assembled(
        self, received: Event, source: websocket.WebsocketConnection
    ) -> layer.CommandGenerator[Event | None]:
        """None for a part of a text message that is not its last."""
        if not isinstance(received, TextMessage):
            return received
        text = self._unfinished[source.conn.id]
        text.write(received.data)
        if text.tell() > MAX_DOCUMENT:
            yield from self._end(CloseConnection(CloseReason.POLICY_VIOLATION))
        elif received.message_finished:
            self._unfinished[source.conn.id] = io.StringIO(newline="")
            return TextMessage(text.getvalue())
        return None

    def _from_client(self, received: Event) -> layer.CommandGenerator[None]:
        if isinstance(received, CloseConnection):
            yield from self._end(received)
        elif not isinstance(received, TextMessage) or (yield from self._may_be_sent(received.data)):
            yield from self._send(self.server_ws, received)

    def _may_be_sent(self, text: str) -> layer.CommandGenerator[bool]:
        assert self.flow.websocket
        self.flow.websocket.messages = [WebSocketMessage(Opcode.TEXT, True, text.encode())]
        yield websocket.WebsocketMessageHook(self.flow)
        return not self.flow.websocket.messages.pop().dropped

    def _from_site(self, received: Event) -> layer.CommandGenerator[None]:
        if isinstance(received, CloseConnection):
            self._close = self._close or received
        elif isinstance(received, TextMessage):
            self._keep(received.data)
        elif isinstance(received, BytesMessage):
            self._keep(BinaryFrame(received.data, received.frame_finished, received.message_finished))
        else:  # a ping or a pong
            yield from self._send(self.client_ws, received)

    def _keep(self, message: str | BinaryFrame) -> None:
        self._unread.append(message)
        self._unread_size += len(message) + 1

    def _send(self, to: websocket.WebsocketConnection, *frames: Event) -> layer.CommandGenerator[None]:
        if to.state is ConnectionState.OPEN:
            yield commands.SendData(to.conn, b"".join(map(to.send, frames)))

    def _end(self, close: CloseConnection) -> layer.CommandGenerator[None]:
        self._close, self._unread, self.flow.live = close, [], False
        self._arrived.set()
        for side in (self.server_ws, self.client_ws):
            if side.state in SENDING and close.code != CloseReason.ABNORMAL_CLOSURE:
                yield side.send2(close)
            yield commands.CloseConnection(side.conn)
        self._handle_event = self._closed  # type: ignore[method-assign]

    def _closed(self, event: events.Event) -> layer.CommandGenerator[None]:
        yield from ()


def websocket_of(flow: http.HTTPFlow) -> WebSocket:
    found: WebSocket = flow.metadata.pop("poesia.websocket")
    return found
