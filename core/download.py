"""One GET in the gateway's own name, under the same guard and limits as a pupil's."""

import contextlib
import socket
import ssl
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import certifi
import urllib3

from poesia.core.body import MAX_DOCUMENT
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply
from poesia.core.networks import DestinationGuard
from poesia.core.settings import Settings

SILENCE = 15
DEADLINE = 60
USER_AGENT = "Mozilla/5.0 (compatible; POESIA)"


def download(url: str, settings: Settings, headers: Mapping[str, str]) -> tuple[Reply, bytes]:
    """Follows no redirect. The body is as it was sent, and stops soon after `MAX_DOCUMENT` bytes."""
    try:
        with _open(url, settings, {"user-agent": USER_AGENT, **headers}) as response:
            reply = Reply(
                response.status, {name.lower(): value for name, value in response.headers.itermerged()}
            )
            return reply, _body(response)
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise PoesiaError(f"it cannot be fetched: {error}") from error


def trusted_authorities(settings: Settings) -> str:
    """Mozilla's, this machine's and the school's, in PEM."""
    files = [certifi.where(), ssl.get_default_verify_paths().cafile]
    bundle = [Path(file).read_text("ascii", "ignore") for file in files if file]
    for file in settings.trust_ca:
        try:
            bundle.append(file.read_text("ascii", "ignore"))
            ssl.create_default_context(cafile=file)
        except OSError as error:
            raise PoesiaError(f"trust-ca: {file} cannot be read as a PEM certificate: {error}") from error
    return "\n".join(bundle)


@cache
def tls_context(settings: Settings) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=trusted_authorities(settings))


def _open(url: str, settings: Settings, headers: dict[str, str]) -> urllib3.BaseHTTPResponse:
    target = urllib3.util.parse_url(url)
    if target.scheme not in ("http", "https") or not target.host:
        raise ValueError("it is not an http or https address")
    host, port = target.host.strip("[]"), target.port or (443 if target.scheme == "https" else 80)
    guard = DestinationGuard(settings)
    if settings.parent_proxy:
        with contextlib.suppress(socket.gaierror):  # the parent may know names that we do not
            guard.resolve(host, port)
        parent = urllib3.util.parse_url(settings.parent_proxy)
        sign_in = urllib3.make_headers(proxy_basic_auth=unquote(parent.auth)) if parent.auth else {}
        manager = urllib3.ProxyManager(parent.url, proxy_headers=sign_in, ssl_context=tls_context(settings))
        return _get(manager, url, headers)
    *others, last = guard.resolve(host, port)
    headers["host"] = target.netloc or host
    for address in others:
        with contextlib.suppress(urllib3.exceptions.ConnectTimeoutError):  # which includes a refusal
            return _get(_pinned(target.scheme, address, port, host, settings), target.request_uri, headers)
    return _get(_pinned(target.scheme, last, port, host, settings), target.request_uri, headers)


def _pinned(
    scheme: str, address: str, port: int, host: str, settings: Settings
) -> urllib3.HTTPConnectionPool:
    if scheme == "http":
        return urllib3.HTTPConnectionPool(address, port)
    return urllib3.HTTPSConnectionPool(address, port, server_hostname=host, ssl_context=tls_context(settings))


def _get(
    via: urllib3.HTTPConnectionPool | urllib3.ProxyManager, url: str, headers: dict[str, str]
) -> urllib3.BaseHTTPResponse:
    return via.request(
        "GET", url, headers=headers, timeout=SILENCE, retries=False, redirect=False, preload_content=False
    )


def _body(response: urllib3.BaseHTTPResponse) -> bytes:
    body, deadline = bytearray(), time.monotonic() + DEADLINE
    while len(body) <= MAX_DOCUMENT and (piece := response.read1(2**16, decode_content=False)):
        body += piece
        if time.monotonic() > deadline:
            raise TimeoutError(f"it takes more than {DEADLINE} seconds")
    return bytes(body)
