"""Hosts and addresses, each in the one spelling that rules and lists are matched by."""

import contextlib
import ipaddress
import re
import socket
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

import idna

HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
NUMERIC_HOST = re.compile(r"(0x[0-9a-f]+|\d+)(\.(0x[0-9a-f]+|\d+)){0,3}")
ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")


@lru_cache(maxsize=4096)
def canonical_host(text: str) -> str:
    """Lower case, ASCII, no trailing dot; an IP address in its usual form. Raises ValueError on junk."""
    host = text.strip().strip("[]").lower()
    if ":" in host:
        address = ipaddress.IPv6Address(host.partition("%")[0])
        return str(address.ipv4_mapped or address)
    if not host.isascii():
        # As a browser does it: IDNA 2008 itself would refuse an emoji.
        labels = idna.uts46_remap(host, std3_rules=False).split(".")
        host = ".".join(
            each if each.isascii() else f"xn--{each.encode('punycode').decode()}" for each in labels
        )
    host = host.removesuffix(".")
    if len(host) > 253 or not HOST_NAME.fullmatch(host):
        raise ValueError(f"{text!r} is not a host name")
    if NUMERIC_HOST.fullmatch(host):  # resolvers take 2130706433 and 0x7f.1 for 127.0.0.1
        with contextlib.suppress(OSError):
            return socket.inet_ntoa(socket.inet_aton(host))
    return host


@lru_cache(maxsize=64)  # a request asks for its own a dozen times
def host_of(url: str) -> str:
    """Empty if the address has no usable host."""
    try:
        return canonical_host(urlsplit(url).hostname or "")
    except ValueError:
        return ""


def is_ip(host: str) -> bool:
    return ":" in host or (host.count(".") == 3 and host.replace(".", "").isdecimal())


def parent_sites(host: str) -> list[str]:
    """The host, then each domain above it."""
    if is_ip(host):
        return [host]
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def sites_with_www(host: str) -> list[str]:
    """The host's www form, which is the same place, then its `parent_sites`."""
    return parent_sites(host) if host.startswith("www.") else [f"www.{host}", *parent_sites(host)]


def page_of(url: str) -> str:
    """The path and query, escaped the same way however they were typed."""
    parts = urlsplit(url)
    page = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return ESCAPE.sub(_plainest, quote(page, safe="%/?&=+:@!$,;*()[]", errors="replace"))


def _plainest(escape: re.Match[str]) -> str:
    character = unquote(escape[0], "latin-1")
    return character if quote(character, safe="") == character else escape[0].upper()


def without_query(url: str) -> str:
    return re.split("[?#]", url, maxsplit=1)[0]
