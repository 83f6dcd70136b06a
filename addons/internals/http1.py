"""HTTP/1 on the wire: lenient towards sites, bounded, and never with mitmproxy's own error page."""

import re
import time
from dataclasses import dataclass
from itertools import chain
from typing import cast

import h11
from h11._receivebuffer import ReceiveBuffer
from mitmproxy import http
from mitmproxy.net.http import http1
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.layers import http as http_layer
from mitmproxy.proxy.layers.http import _http1

from poesia.addons.flows import as_mitmproxys
from poesia.addons.framing import HEAD_END, Dechunker, parse_head
from poesia.webadmin.pupil.refusals import notice

LARGEST_HEAD = 256 * 1024
ACCEPT_LANGUAGE = re.compile(rb"\naccept-language:([^\r\n]*)", re.IGNORECASE)
STALE = "the site closed a connection that was being used again"


@dataclass
class HeadAndStart(http_layer.ResponseHeaders):
    """A reply's head with the start of its body, to be sent in one packet."""

    start: bytes = b""


class ErrorPage(bytes):
    """Stands for a notice until `Server`, which knows the language, writes it."""


def error_page(status: int, _message: str = "") -> ErrorPage:
    """mitmproxy's message would quote the reply, which nothing has judged."""
    return ErrorPage(b"bad-request" if status < 500 else b"bad-reply")


class ChunkedReader(Dechunker):
    """In place of h11's, which refuses what browsers take, and whose trailers crash mitmproxy."""

    def __call__(self, buffer: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        try:
            data, used = self.read(bytes(buffer))
        except ValueError as error:
            raise h11.RemoteProtocolError(str(error)) from error
        buffer.maybe_extract_at_most(used)
        return h11.Data(data) if data else h11.EndOfMessage() if self.has_ended else None

    def read_eof(self) -> None:
        raise h11.RemoteProtocolError("the last chunk is missing")


class HeadLimit(_http1.Http1Connection):
    """mitmproxy waits without limit for the end of a message's head."""

    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        yield from super()._handle_event(event)
        if len(self.buf) > LARGEST_HEAD:
            self.buf.maybe_extract_at_most(len(self.buf))
            yield commands.CloseConnection(self.conn)


class Server(HeadLimit, _http1.Http1Server):
    """Faces the device."""

    def _handle_event(self, event: events.Event) -> layer.CommandGenerator[None]:
        for command in super()._handle_event(event):
            if isinstance(command, commands.SendData) and isinstance(command.data, ErrorPage):
                command.data = self._notice(command.data.decode(), getattr(event, "data", b""))
            yield command

    def send(self, event: http_layer.HttpEvent) -> layer.CommandGenerator[None]:
        if isinstance(event, HeadAndStart) and event.start:
            both = chain(
                super().send(event), super().send(http_layer.ResponseData(event.stream_id, event.start))
            )
            yield commands.SendData(self.conn, b"".join(cast(commands.SendData, each).data for each in both))
        else:
            yield from super().send(event)

    def _notice(self, topic: str, received: bytes) -> bytes:
        asked = ACCEPT_LANGUAGE.search(b"\n" + bytes(self.request.headers) if self.request else received)
        response = as_mitmproxys(notice(topic, accept_language=asked[1].decode("latin-1") if asked else ""))
        response.headers["Connection"] = "close"
        return bytes(http1.assemble_response(response))


class Client(HeadLimit, _http1.Http1Client):
    """Faces the site."""

    _has_answered = False

    def read_headers(self, event: events.ConnectionEvent) -> layer.CommandGenerator[None]:
        if not self.request:
            yield from super().read_headers(event)
        elif isinstance(event, events.ConnectionClosed):
            yield from self._fail(STALE if self._has_answered and not self.buf else "it sent no whole head")
        else:
            try:
                head = self._final_head()
            except ValueError as error:
                yield from self._fail(str(error))
            else:
                if head:
                    yield from self._begin(head)
                    yield from self.state(event)

    def _final_head(self) -> http.Response | None:
        """Interim heads, such as "103 Early Hints", are dropped."""
        while end := HEAD_END.search(bytes(self.buf), 4):
            version, status, reason, fields = parse_head(
                bytes(self.buf.maybe_extract_at_most(end.end()) or b"")
            )
            if status == 407:  # the browser would ask for the pupil's password, in the gateway's name
                raise ValueError("it asks for a proxy sign-in")
            if status == 101 or status >= 200:
                return http.Response(version, status, reason, fields, None, None, time.time(), None)
        return None

    def _begin(self, head: http.Response) -> layer.CommandGenerator[None]:
        assert self.request and self.stream_id
        size = http1.expected_http_body_size(self.request, head)
        # A copy, since addons change the framing that the device gets, and this one reads the site's.
        self.response = http.Response(
            head.data.http_version, head.status_code, b"", head.headers.fields, None, None, 0, None
        )
        self.body_reader, self.state, self._has_answered = _http1.make_body_reader(size), self.read_body, True
        yield http_layer.ReceiveHttp(http_layer.ResponseHeaders(self.stream_id, head, size == 0))

    def _fail(self, reason: str) -> layer.CommandGenerator[None]:
        assert self.stream_id
        self.state = self.done
        yield commands.CloseConnection(self.conn)
        code = http_layer.ErrorCode.GENERIC_SERVER_ERROR
        yield http_layer.ReceiveHttp(http_layer.ResponseProtocolError(self.stream_id, reason, code))
