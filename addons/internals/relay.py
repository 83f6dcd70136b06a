"""A reply's body between the site and the device, for the `responseheaders` hook to read and send on."""

import asyncio
from collections.abc import AsyncIterable

from mitmproxy import http
from mitmproxy.proxy import layer
from mitmproxy.proxy.layers import http as http_layer

from poesia.addons.internals.connection import Handler
from poesia.addons.internals.http1 import HeadAndStart

LARGEST_LAST = 2**16
SILENCE_SECONDS = 600  # mitmproxy's own limit, which does not run during a hook


class Relay:
    def __init__(self, stream: http_layer.HttpStream, handler: Handler) -> None:
        self._stream, self._handler = stream, handler
        self._arrived = asyncio.Event()
        self.unread = bytearray()
        self.has_ended = False
        self.is_cut_short = False  # the site stopped before the end that it had announced
        self.is_abandoned = False  # the device has gone
        self.has_begun = False  # the head has been sent on
        self.is_sent = False
        self.last = b""  # the end of the body, which is sent when the hook returns

    def receive(self, data: bytes) -> None:
        self.unread += data
        self._arrived.set()

    def end(self, is_cut_short: bool = False) -> None:
        if not self.has_ended:
            self.has_ended, self.is_cut_short = True, is_cut_short
            self._arrived.set()

    def abandon(self) -> None:
        self.is_abandoned = True
        self.end()

    async def read(self) -> bytes:
        """Empty at the end, and also where the site breaks off: a browser shows what has come."""
        while not self.unread and not self.has_ended:
            self._arrived.clear()
            silence = asyncio.get_running_loop().call_later(SILENCE_SECONDS, self.end, True)
            await self._arrived.wait()
            silence.cancel()
        if self.is_abandoned:
            raise ConnectionResetError
        data, self.unread = bytes(self.unread), bytearray()
        return data

    async def send(self, pieces: AsyncIterable[bytes], patience: float = SILENCE_SECONDS) -> None:
        """The flow's response, with this body. A device that takes nothing for `patience` is cut off."""
        async for piece in pieces:
            piece, self.last = self.last + piece, b""
            if self.has_ended and not self.is_cut_short and len(piece) <= LARGEST_LAST:
                self.last = piece  # most replies are small, and this saves them a trip through the layers
                continue
            stall = asyncio.get_running_loop().call_later(patience, self._handler.hang_up)
            try:
                await self._handler.perform(self._stream, self.write(piece))
            finally:
                stall.cancel()
        self.is_sent = True

    def write(self, piece: bytes) -> layer.CommandGenerator[None]:
        """With the head, if that has not gone yet."""
        stream = self._stream
        if not self.has_begun:
            self.has_begun = True
            assert stream.flow.response
            _frame(stream.flow.request, stream.flow.response)
            head = HeadAndStart(stream.stream_id, stream.flow.response, start=piece)
            yield http_layer.SendHttp(head, stream.context.client)
        elif piece:
            yield http_layer.SendHttp(http_layer.ResponseData(stream.stream_id, piece), stream.context.client)


def _frame(request: http.Request, response: http.Response) -> None:
    """A body of unknown length goes in chunks, so that the device can tell its end from a cut."""
    if "content-length" not in response.headers and request.is_http11:
        response.data.http_version = b"HTTP/1.1"
        response.headers["Transfer-Encoding"] = "chunked"
    else:
        response.headers.pop("transfer-encoding", None)


def relay_of(flow: http.HTTPFlow) -> Relay | None:
    """None for a reply without a body, and for the gateway's own."""
    return flow.metadata.get("poesia.relay")
