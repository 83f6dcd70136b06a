"""The gateway's own HTTP client: one GET, under the same destination guard as a pupil's."""

import contextlib
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3

from poesia.core.body import MAX_DOCUMENT
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply
from poesia.core.networks import DestinationGuard
from poesia.core.settings import Settings

SILENCE = 15
PATIENT_SILENCE = 60  # nobody is waiting for a list
DEADLINE = 60
MOST_REDIRECTS = 10
USER_AGENT = "Mozilla/5.0 (compatible; POESIA)"


def download(url: str, settings: Settings, headers: Mapping[str, str]) -> tuple[Reply, bytes]:
    """Follows no redirect. The body is as it was sent, and stops soon after `MAX_DOCUMENT` bytes."""
    body, deadline = bytearray(), time.monotonic() + DEADLINE
    with streamed(url, settings, headers) as (reply, pieces):
        for piece in pieces:
            body += piece
            if len(body) > MAX_DOCUMENT:
                break
            if time.monotonic() > deadline:
                raise PoesiaError(f"it cannot be fetched: it takes more than {DEADLINE} seconds")
    return reply, bytes(body)


@contextlib.contextmanager
def streamed(
    url: str, settings: Settings, headers: Mapping[str, str], *, is_configured: bool = False
) -> Iterator[tuple[Reply, Iterator[bytes]]]:
    """The reply, and the pieces of its body as they were sent. The caller limits their size and time.

    An address that `is_configured` by the technician is fetched as any command would fetch it: it may be on
    the intranet, redirects are followed, and the proxy variables of the environment hold.
    """
    headers = {"user-agent": USER_AGENT, **headers}
    with _named_errors():
        response = (
            _open_configured(url, settings, headers) if is_configured else _open(url, settings, headers)
        )
    with response:
        fields = {name.lower(): value for name, value in response.headers.itermerged()}
        yield Reply(response.status, fields), _pieces(response)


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


def new_tls_context(settings: Settings) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=trusted_authorities(settings))


tls_context = cache(new_tls_context)


def _open(url: str, settings: Settings, headers: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
    target = _parse(url)
    host, port = str(target.host).strip("[]"), target.port or (443 if target.scheme == "https" else 80)
    guard = DestinationGuard(settings)
    if settings.parent_proxy:
        with contextlib.suppress(socket.gaierror):  # the parent may know names that we do not
            guard.resolve(host, port)
        return _get(_through(settings.parent_proxy, settings), url, headers)

    def get_from(address: str) -> urllib3.BaseHTTPResponse:
        pool = (
            urllib3.HTTPSConnectionPool(
                address, port, server_hostname=host, ssl_context=tls_context(settings)
            )
            if target.scheme == "https"
            else urllib3.HTTPConnectionPool(address, port)
        )
        return _get(pool, target.request_uri, {**headers, "host": target.netloc or host})

    *others, last = guard.resolve(host, port)
    for address in others:
        with contextlib.suppress(urllib3.exceptions.ConnectTimeoutError):  # which includes a refusal
            return get_from(address)
    return get_from(last)


def _open_configured(url: str, settings: Settings, headers: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
    for _ in range(MOST_REDIRECTS):
        target = _parse(url)
        proxy = settings.parent_proxy or getproxies().get(str(target.scheme))
        if proxy and not proxy_bypass(str(target.netloc)):
            via: urllib3.PoolManager = _through(proxy, settings)
        else:
            via = urllib3.PoolManager(ssl_context=tls_context(settings))
        response = _get(via, url, headers, PATIENT_SILENCE)
        if not (location := response.get_redirect_location()):
            return response
        response.close()
        url = urljoin(url, location)
    raise ValueError(f"it redirects more than {MOST_REDIRECTS} times")


def _parse(url: str) -> urllib3.util.Url:
    target = urllib3.util.parse_url(url)
    if target.scheme not in ("http", "https") or not target.host:
        raise ValueError("it is not an http or https address")
    return target


def _through(proxy: str, settings: Settings) -> urllib3.ProxyManager:
    parent = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    sign_in = urllib3.make_headers(proxy_basic_auth=unquote(parent.auth)) if parent.auth else {}
    return urllib3.ProxyManager(parent.url, proxy_headers=sign_in, ssl_context=tls_context(settings))


def _get(
    via: urllib3.HTTPConnectionPool | urllib3.PoolManager,
    url: str,
    headers: Mapping[str, str],
    silence: float = SILENCE,
) -> urllib3.BaseHTTPResponse:
    return via.request(
        "GET", url, headers=headers, timeout=silence, retries=False, redirect=False, preload_content=False
    )


def _pieces(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    with _named_errors():
        try:
            while piece := response.read1(2**16, decode_content=False):
                yield piece
        except urllib3.exceptions.ProtocolError as error:
            raise ConnectionError("it was cut off") from error


@contextlib.contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise PoesiaError(f"it cannot be fetched: {error}") from error
