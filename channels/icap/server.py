"""Connections from Squid. Each carries one request after another; a fault ends only its own connection."""

import asyncio
import contextlib
import logging
import secrets
import socket
from collections.abc import AsyncIterator
from http import HTTPStatus

from poesia.channels.icap.exchange import Exchange, answer_head
from poesia.channels.icap.heads import IcapError
from poesia.channels.icap.parser import Request, read_request
from poesia.channels.icap.replies import filter_reply
from poesia.channels.icap.requests import filter_request
from poesia.channels.icap.visits import visit_of
from poesia.channels.peers import is_listed
from poesia.webadmin.pupil.refusals import notice
from poesia.webadmin.responder import Responder
from poesia.webadmin.services import Services

METHODS = {"/request": "REQMOD", "/response": "RESPMOD"}
FILTERS = {"REQMOD": filter_request, "RESPMOD": filter_reply}
HEAD_SECONDS = 30
LINGER_SECONDS = 1
BACKLOG = 1024

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def serving(services: Services, listener: socket.socket) -> AsyncIterator[None]:
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    server = await asyncio.start_server(IcapServer(services).converse, sock=listener, backlog=BACKLOG)
    with contextlib.closing(server):
        yield


class IcapServer:
    def __init__(self, services: Services) -> None:
        self._gate, self._responder = services.gate, Responder(services)
        self._proxies = services.settings.icap_proxy
        self._school, self._tag = self._gate.school.current, secrets.token_hex(8)

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # TimeoutError is an OSError too. Python 3.12 logs a connection's task that ends by being cancelled.
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            proxy = (writer.get_extra_info("peername") or [""])[0]
            exchange = None
            try:
                if not is_listed(proxy, self._proxies):
                    raise IcapError("to serve it, set --icap-proxy", HTTPStatus.FORBIDDEN)
                while start := await reader.read(1):
                    exchange = Exchange(await _request(reader, start), reader, writer, self._current_tag())
                    await self._answer(exchange, proxy)
                    if exchange.request.head.headers.get("connection", "").lower() == "close":
                        break
                    exchange = None
            except IcapError as error:
                if not (exchange and exchange.is_answered):
                    log.warning("An ICAP request from %s was refused: %s", proxy, error)
                    writer.write(answer_head(error.status, self._tag, {"Connection": "close"}))
                await _linger(reader, writer)

    async def _answer(self, exchange: Exchange, proxy: str) -> None:
        try:
            await self._dispatch(exchange, proxy)
        except (IcapError, OSError):
            raise
        except Exception as error:
            log.exception("A page could not be judged")
            if exchange.is_answered:
                raise ConnectionError("it is too late to say so") from error
            # An ICAP error would let the page through, were Squid set to bypass a failing service.
            await exchange.replace(notice("unjudged"))
        await exchange.discard_rest()

    async def _dispatch(self, exchange: Exchange, proxy: str) -> None:
        request = exchange.request
        if not (method := METHODS.get(request.service)):
            raise IcapError("the services are /request and /response", HTTPStatus.NOT_FOUND)
        if request.method == "OPTIONS":
            exchange.answer(HTTPStatus.OK, _options(method))
        elif request.method == method:
            await FILTERS[method](exchange, visit_of(request, proxy), self._gate, self._responder)
        else:
            raise IcapError(f"{request.service} takes {method}", HTTPStatus.METHOD_NOT_ALLOWED)

    def _current_tag(self) -> str:
        """It changes with the rules."""
        if self._school is not self._gate.school.current:
            self._school, self._tag = self._gate.school.current, secrets.token_hex(8)
        return self._tag


async def _request(reader: asyncio.StreamReader, start: bytes) -> Request:
    try:
        async with asyncio.timeout(HEAD_SECONDS):
            return await read_request(reader, start)
    except TimeoutError as error:
        raise IcapError("its head never ended", HTTPStatus.REQUEST_TIMEOUT) from error


async def _linger(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """To close with bytes unread would reset the connection, and the answer could be lost."""
    writer.write_eof()
    async with asyncio.timeout(LINGER_SECONDS):
        while await reader.read(2**16):
            pass


def _options(method: str) -> dict[str, str]:
    return {
        "Methods": method,
        "Service": "POESIA",
        "Allow": "204",
        "Preview": "0",  # Squid would keep a stream's first events back until a longer preview was full
        "Transfer-Preview": "*",
        "Options-TTL": "600",
    }
