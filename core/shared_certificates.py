"""Hosts through which a browser could reach other sites unread.

A browser that knows of no proxy sends requests for one host over its HTTP/2 connection to another, if both
have the same IP address and the certificate names both. In an undecrypted connection the gateway cannot see
that. With a proxy set, the browser opens a connection for each host.
"""

from poesia.core.address import parent_sites

# Their certificates also name search, video, or anybody's uploads.
SHARED = {"google.com", "youtube.com", "gstatic.com", "googleapis.com", "googleusercontent.com", "gvt1.com"}
OWN = {"accounts.google.com"}


def has_shared_certificate(host: str) -> bool:
    return host not in OWN and not SHARED.isdisjoint(parent_sites(host))
