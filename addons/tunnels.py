"""Connections that stay open: undecrypted sites, WebSockets and streams. Rules hold for them throughout."""

from mitmproxy import connection, http, tls
from mitmproxy.proxy.mode_specs import TransparentMode

from poesia.addons.destinations import Destinations
from poesia.addons.flows import about, client_of, notes_on, origin
from poesia.addons.internals.connection import hang_up
from poesia.core.address import host_of
from poesia.core.messages import Visit
from poesia.core.shared_certificates import has_shared_certificate
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate


class Tunnels:
    def __init__(self, gate: Gate, destinations: Destinations) -> None:
        self._gate = gate
        self._destinations = destinations
        self._open: dict[connection.Client, Admission] = {}

    async def tls_clienthello(self, hello: tls.ClientHelloData) -> None:
        """A site that must be refused is decrypted after all, to show the block page."""
        client, server = hello.context.client, hello.context.server
        name = host_of(f"//{hello.client_hello.sni or ''}")
        if not server.address or not self._gate.school.current.is_undecrypted(name):
            return
        target, port = server.address[:2]
        is_redirected = isinstance(client.proxy_mode, TransparentMode)
        if not is_redirected and host_of(f"//{target}") != name:
            return
        if is_redirected and b"h2" in hello.client_hello.alpn_protocols and has_shared_certificate(name):
            return
        visit = Visit(client_of(client), f"{origin('https', name, port)}/", method="CONNECT")
        admission = self._gate.screen(visit)
        if self._gate.is_unlocked_search(admission) or self._gate.locks.needs_decryption(name):
            return
        if admission.verdict.allowed and not await self._destinations.refusal_behind_parent(name, port):
            server.address = (name, port)
            hello.ignore_connection = about(client).is_tunnel = True
            self._open[client] = admission

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        notes = notes_on(flow)
        if notes.admission and flow.response is not notes.own_response:
            self._open[flow.client_conn] = notes.admission

    def response(self, flow: http.HTTPFlow) -> None:
        if not flow.websocket:
            self._open.pop(flow.client_conn, None)

    def client_disconnected(self, client: connection.Client) -> None:
        self._open.pop(client, None)

    async def close_forbidden(self) -> None:
        for client, admission in list(self._open.items()):
            visit = admission.visit
            hides_pages = visit.method == "CONNECT" and self._gate.locks.needs_decryption(host_of(visit.url))
            if hides_pages or not self._gate.screen(visit, admission.filters).verdict.allowed:
                del self._open[client]
                hang_up(client)
