"""A device's connection: back-pressure, and a way for a hook to send while it is still running."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any, Protocol

from mitmproxy import connection, ctx
from mitmproxy.proxy import events, layer, mode_servers

LARGEST_BACKLOG = 2**17
BACKLOG_POLL_SECONDS = 0.02


@dataclass
class Perform(events.Event):
    """Travels down the layers until it reaches `target`, which then gives these commands."""

    target: object
    commands: layer.CommandGenerator[None]


class Buffering(Protocol):
    def backlog(self, from_client: bool) -> int:
        """Bytes that have been received and that nothing has taken yet."""


class Handler(mode_servers.ProxyConnectionHandler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)  # type: ignore[no-untyped-call]
        self.buffering: Buffering | None = None  # the latest request, since HTTP/1 has one at a time

    async def handle_connection(self, connection: connection.Connection) -> None:
        """A client that has gone already would end this task before its caller has noted it."""
        if connection is self.client:
            await asyncio.sleep(0)
        await super().handle_connection(connection)

    async def drain_writers(self) -> None:
        """Runs after each read. mitmproxy would go on reading for as long as a hook or a dial takes."""
        await super().drain_writers()  # type: ignore[no-untyped-call]
        client = self.transports.get(self.client)
        from_client = client is not None and client.handler is asyncio.current_task()
        turn = 0.0
        while self.buffering and self.buffering.backlog(from_client) > LARGEST_BACKLOG:
            await asyncio.sleep(turn)
            turn = min(BACKLOG_POLL_SECONDS, turn * 2 + 0.0001)

    async def perform(self, target: object, commands: layer.CommandGenerator[None]) -> None:
        """Returns once the client has taken most of what was sent. Raises ConnectionError if it has gone."""
        await self.server_event(Perform(target, commands))
        if not (client := self.transports.get(self.client)) or not client.writer:
            raise ConnectionResetError
        await client.writer.drain()

    def hang_up(self) -> None:
        """At once: a polite close would keep what is unsent for as long as the client does not read."""
        if (client := self.transports.get(self.client)) and isinstance(client.writer, asyncio.StreamWriter):
            client.writer.transport.abort()

    def log(self, message: str, level: int = logging.INFO, exc_info: Any = None) -> None:
        super().log(message, level, exc_info)
        if exc_info:  # a layer has crashed, and its client would wait for ever
            self.hang_up()


def handler_of(client: connection.Client) -> Handler | None:
    handler: Handler | None = ctx.master.addons.get("proxyserver").connections.get(client.id)
    return handler


def hang_up(client: connection.Client) -> None:
    if handler := handler_of(client):
        handler.hang_up()
