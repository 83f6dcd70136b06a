"""Where the proxy may connect. The check is on the very address that is dialled, so a name that resolves
differently the second time gains nothing."""

import asyncio
import re
import socket
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from mitmproxy import connection, http
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from poesia.addons.flows import about, client_of, tell
from poesia.core.networks import DestinationGuard, DestinationRefused
from poesia.engine.gate import Gate

CONNECT_WAIT = 10
OWN_REASON = re.compile(
    r"(?:\[Errno -?\d+\] )?((?<=\] ).*|Certificate verify failed: .*|it (?:does|has) .*|that is the gateway.*"
    r"|[\w.:]+ is not a public address\..*)"
)

# mitmproxy runs `server_connect` in the task that then dials. The process's other connections never set it.
dialling: ContextVar[ServerConnectionHookData | None] = ContextVar("dialling", default=None)


class Destinations:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._guard = DestinationGuard(gate.engine.settings)
        self._has_parent = bool(gate.engine.settings.parent_proxy)
        loop = asyncio.get_running_loop()
        self._connect: Callable[..., Any] = loop.create_connection
        vars(loop)["create_connection"] = self._create_connection

    def server_connect(self, data: ServerConnectionHookData) -> None:
        dialling.set(data)

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        """Asks the parent proxy for a search engine's safe host. The name in TLS stays as it was."""
        if safe_host := self._safe_host(flow.client_conn, flow.request.host):
            flow.request.host = safe_host

    async def refusal_behind_parent(self, host: str, port: int) -> str:
        """A parent proxy does the dialling, so the most that we can do is to resolve the name too."""
        try:
            if self._has_parent:
                await asyncio.to_thread(self._guard.resolve, host, port)
        except OSError as error:  # the parent may know names that we do not
            return str(error) if isinstance(error, DestinationRefused) else ""
        return ""

    def unreachable(self, flow: http.HTTPFlow) -> None:
        reason = flow.error.msg if flow.error else ""
        topic = "certificate" if "certificate verify" in reason.lower() else "unreachable"
        # Other reasons may quote the site or the parent proxy.
        known = OWN_REASON.fullmatch(reason)
        detail = flow.request.host + (f": {known[1]}" if known else "")
        tell(flow, "destination" if known and "--allow-destination" in reason else topic, detail)
        assert flow.response
        flow.response.headers["Connection"] = "close"  # mitmproxy would remember the failure on this one

    async def _create_connection(
        self, factory: Any, host: Any = None, port: Any = None, **options: Any
    ) -> Any:
        if (data := dialling.get()) is None or self._has_parent:
            return await self._connect(factory, host, port, **options)
        failure = OSError("it has no address")
        for address in await self._addresses(data, host, port):
            try:
                return await asyncio.wait_for(self._connect(factory, address, port, **options), CONNECT_WAIT)
            except OSError as error:
                failure = error if str(error) else OSError("it does not answer")
        raise failure

    async def _addresses(self, data: ServerConnectionHookData, host: str, port: int) -> list[str]:
        if safe_host := self._safe_host(data.client, host):
            try:
                return await asyncio.to_thread(self._guard.resolve, safe_host, port)
            except socket.gaierror:
                if about(data.client).is_tunnel:  # else the request itself was rewritten, which suffices
                    raise
        return await asyncio.to_thread(self._guard.resolve, host, port)

    def _safe_host(self, client: connection.Client, host: str) -> str | None:
        group = self._gate.group_of(client_of(client))
        return self._gate.searches.safe_host(host, group.youtube, group.safe_search)
