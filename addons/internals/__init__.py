"""Everything that touches mitmproxy's private parts, which is why its version is pinned.

Its public hooks must stream a reply unread or buffer it whole, and it refuses much that browsers accept.
"""

from mitmproxy.addons import next_layer, tlsconfig
from mitmproxy.net import check
from mitmproxy.net.http import url
from mitmproxy.proxy import layers, mode_servers
from mitmproxy.proxy.layers import http
from mitmproxy.proxy.layers.http import _http1

from poesia.addons.internals import connection, hosts, http1, stream, websocket

REPLACED: dict[object, dict[str, object]] = {
    mode_servers: {"ProxyConnectionHandler": connection.Handler},
    layers: {"HttpLayer": stream.Layer},
    next_layer: {"HttpLayer": stream.Layer},
    http: {"HttpStream": stream.Stream, "Http1Server": http1.Server, "Http1Client": http1.Client},
    _http1: {"ChunkedReader": http1.ChunkedReader, "make_error_response": http1.error_page},
    tlsconfig.TlsConfig: {"tls_start_server": hosts.tls_start_server},
    layers.websocket: {"WebsocketLayer": websocket.WebSocket},
    check: {"is_valid_host": hosts.is_valid_host},
    url: {"parse_authority": hosts.parse_authority},
}


def extend_mitmproxy() -> None:
    """Call it before the first connection is accepted."""
    for module, parts in REPLACED.items():
        for name, ours in parts.items():
            getattr(module, name)  # raises if an upgrade has moved it
            setattr(module, name, ours)
