"""One line of a block list, in any of the usual formats. A file may mix them."""

import posixpath
import re
import unicodedata
from urllib.parse import unquote, urlsplit

from poesia.core.address import canonical_host

PLAIN_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.){1,8}[a-z]{2,24}")
COMMENT = re.compile(r"^(?:[#!;]|//(?!\S)|\[adblock|server:$).*|\s#.*")
HOSTS = re.compile(r"(?:0\.0\.0\.0|0|127\.0\.0\.\d+|::1?|f[ef][0-9a-f]{2}::\S*|255\.255\.255\.255)\s+(.+)")
OWN_NAMES = re.compile(r"localhost(\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0")
DNSMASQ = re.compile(r"address=/(.+)/[^/]*|(?:local|server)=/(.+)/")  # a server with an address forwards
UNBOUND = re.compile(
    r'local-zone:\s*"?([^\s"]+)"?\s+(?:always_(?:null|nxdomain|refuse)|deny|refuse|static|redirect)'
)
# Other modifiers narrow a rule to some requests, which a list of sites cannot say.
ADBLOCK = re.compile(r"\|\|([^\s^$*|]+)\^?\|?(?:\$(?:important|all|document|doc))?")
ADDRESS = re.compile(
    r"(?:https?://)?(?P<wildcard>\*?\.)?(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?"
    r"(?P<page>/(?!#)[^\s#]*|\?[^\s#]*)?(?(page)(?:#\S*)?)"
)
WITH_REMARKS = re.compile(r'((?:https?://)?[\w.-]+/?)"?[,;][^.#]*\.?')  # no second address among them
ENDING = re.compile(r"\.([a-z]{2,24}|xn--[a-z0-9-]+)$")
IPV4 = re.compile(r"\d+\.\d+\.\d+\.\d+")


def entries_in(line: str) -> list[tuple[str, str]]:
    """Each host, with a page or "" for the whole site. Raises ValueError for junk."""
    line = line.strip().lower()
    if PLAIN_HOST.fullmatch(line):
        return [(line, "")]
    line = unicodedata.normalize("NFC", line)
    # Spreadsheets add quotes and empty cells; files joined together keep their byte order marks.
    line = COMMENT.sub("", line.lstrip('\ufeff"')).strip(",; \t")
    if not line:
        return []
    if hosts := HOSTS.fullmatch(line):
        return [_entry(name) for name in hosts[1].split() if not OWN_NAMES.fullmatch(name)]
    if dnsmasq := DNSMASQ.fullmatch(line):
        return [_entry(name, may_be_ending=True) for name in (dnsmasq[1] or dnsmasq[2]).split("/")]
    if rule := ADBLOCK.fullmatch(line) or UNBOUND.fullmatch(line):
        return [_entry(rule[1], may_be_ending="^" in line or rule.re is UNBOUND)]
    row = WITH_REMARKS.fullmatch(line)
    return [_entry(row[1] if row else line.rstrip('"'))]


def page_key(target: str) -> str:
    """A path and query as lists compare them. UT1 gives them in lower case."""
    return re.sub("/{2,}", "/", unquote(f"/{target}").lower()).rstrip("/")


def page_keys(url: str) -> set[str]:
    """As written, and as a server may read it: without dot segments, backslashes and `;` parameters."""
    parts = urlsplit(url)
    resolved = posixpath.normpath(re.sub(";[^/]*", "", unquote(f"/{parts.path}").replace("\\", "/")))
    return {page_key(f"{path}?{parts.query}".removesuffix("?")) for path in (parts.path, resolved)}


def _entry(text: str, may_be_ending: bool = False) -> tuple[str, str]:
    if PLAIN_HOST.fullmatch(text):
        return text, ""
    address = ADDRESS.fullmatch(text)
    if not address:
        raise ValueError(text)
    host = canonical_host(address["host"].strip("[]"))
    # A lone word is more likely a title than a wish to block every site with that ending.
    whole_ending = (may_be_ending or address["wildcard"]) and ENDING.fullmatch(f".{host}")
    if not (whole_ending or ENDING.search(host) or IPV4.fullmatch(address["host"]) or ":" in host):
        raise ValueError(text)
    return host, page_key((address["page"] or "").removesuffix("*"))
