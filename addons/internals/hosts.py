"""Host names stay in ASCII, as the browser sent them.

mitmproxy would decode them by the IDNA rules of 2003, which refuse ß, a final sigma and emoji.
"""

import re

from mitmproxy import tls
from mitmproxy.addons.tlsconfig import TlsConfig
from mitmproxy.utils.strutils import always_str

from poesia.core.address import canonical_host

AUTHORITY = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::([0-9]{0,5}))?", re.ASCII)
ODD_NAME = re.compile(r"_|(?:^|\.)-|-(?:\.|$)")

_tls_start_server = TlsConfig.tls_start_server


def is_valid_host(host: str | bytes) -> bool:
    text = always_str(host, "latin-1")
    try:
        canonical_host(text)
    except ValueError:
        return False
    return text.isascii()


def parse_authority(authority: str | bytes, check: bool) -> tuple[str, int | None]:
    text = always_str(authority, "latin-1")
    found = AUTHORITY.fullmatch(text)
    if found and is_valid_host(host := found[1] or found[2]) and int(found[3] or 0) < 2**16:
        return host, int(found[3]) if found[3] else None
    if check:
        raise ValueError("it is not a host")
    return text, None


def tls_start_server(config: TlsConfig, data: tls.TlsData) -> None:
    """OpenSSL refuses an odd name. It gets one that nothing matches, and `SiteChains` checks the real one."""
    if not ODD_NAME.search(name := data.conn.sni or ""):
        _tls_start_server(config, data)
        return
    data.conn.sni = "odd-name.invalid"
    _tls_start_server(config, data)
    assert data.ssl_conn
    data.conn.sni = name
    data.ssl_conn.set_tlsext_host_name(name.encode())
