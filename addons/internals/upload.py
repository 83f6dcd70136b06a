"""A request's body, for the `requestheaders` hook to look at before any of it is sent on."""

import asyncio
from collections import deque

from mitmproxy import http
from mitmproxy.proxy import events, layer
from mitmproxy.proxy.layers import http as http_layer

from poesia.addons.internals.connection import Handler


class Upload:
    """mitmproxy queues the body while the hook runs, and sends it on afterwards. This reads that queue."""

    def __init__(self, stream: http_layer.HttpStream, handler: Handler | None) -> None:
        self._stream, self._handler = stream, handler
        self._unread: deque[bytes] = deque()
        self._arrived = asyncio.Event()
        self.size_read = 0

    def notice(self, event: events.Event) -> None:
        if isinstance(event, http_layer.RequestData) and event.data:
            self._unread.append(event.data)
        elif isinstance(event, http_layer.RequestEndOfMessage | http_layer.RequestProtocolError):
            self._unread.append(b"")
        self._arrived.set()

    async def read(self) -> bytes:
        """Empty at the end."""
        headers = self._stream.flow.request.headers
        if self._handler and headers.get("expect", "").lower() == "100-continue":
            del headers["expect"]
            await self._handler.perform(self, self._continue())
        while not self._unread:
            self._arrived.clear()
            await self._arrived.wait()
        self.size_read += len(piece := self._unread.popleft())
        return piece

    def _continue(self) -> layer.CommandGenerator[None]:
        go_on = http.Response.make(100)
        go_on.headers.clear()
        stream = self._stream
        yield http_layer.SendHttp(http_layer.ResponseHeaders(stream.stream_id, go_on), stream.context.client)


def upload_of(flow: http.HTTPFlow) -> Upload:
    upload: Upload = flow.metadata["poesia.upload"]
    return upload
