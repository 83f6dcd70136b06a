"""The first addon: who may connect, and whether a request is clear about where it is going."""

import logging
from collections import Counter

from mitmproxy import connection, http
from mitmproxy.net.http import url
from mitmproxy.proxy.mode_specs import TransparentMode

from poesia.addons.flows import notes_on, tell, visit_of
from poesia.core.address import canonical_host
from poesia.core.networks import client_allowed, ip
from poesia.core.settings import Settings

DNS_PORTS = (53, 5353)  # mitmproxy would relay these as DNS; in any other tunnel it accepts only HTTP
MOST_CONNECTIONS = 2000  # from one address; each has buffers that the budget does not count

log = logging.getLogger(__name__)


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections: Counter[str] = Counter()

    def client_connected(self, client: connection.Client) -> None:
        address, client.error = client.peername[0], "not served"
        self._connections[address] += 1
        if not client_allowed(ip(address), self._settings.allow_client):
            log.warning("%s was refused. To serve its network, set --allow-client", address)
        elif self._connections[address] <= MOST_CONNECTIONS:
            client.error = None

    def client_disconnected(self, client: connection.Client) -> None:
        self._connections[address := client.peername[0]] -= 1
        if self._connections[address] <= 0:
            del self._connections[address]

    def http_connect(self, flow: http.HTTPFlow) -> None:
        if flow.request.port in DNS_PORTS:
            tell(flow, "port")

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response or flow.error:
            return
        flow.request.headers.pop("proxy-authorization", None)
        if host := _agreed_host(flow):
            flow.request.data.host = host
            notes_on(flow).visit = visit_of(flow, host)
        else:
            tell(flow, "mismatch")


def _agreed_host(flow: http.HTTPFlow) -> str | None:
    """Rules go by the target, but a server goes by the SNI and the Host header."""
    request = flow.request
    authorities = [*request.headers.get_all("host"), *filter(None, [request.authority])]
    try:
        names = [url.parse_authority(authority, check=True)[0] for authority in authorities]
        # A redirected connection has only an IP as its target. The name is dialled in its place.
        if not (names and isinstance(flow.client_conn.proxy_mode, TransparentMode)):
            names.append(request.host)
        hosts = {canonical_host(name) for name in (*names, flow.client_conn.sni) if name}
    except ValueError:
        return None
    return hosts.pop() if len(hosts) == 1 else None
