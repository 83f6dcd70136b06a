"""Translators, archives and caches serve other sites' pages under their own name, and link wrappers lead to
them. What stands behind one is read from its address, and nothing is fetched."""

import base64
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import parse_qs, parse_qsl, unquote

from poesia.core.address import host_of

MAX_MIRRORS = 10  # one behind another

_ENDING = r"(?:com|cat|[a-z]{2}|com?\.[a-z]{2})"
_WHOLE = r"(?P<rest>https?(?::|%3a).+|[\w-]+\.[\w.-]+(?:[:/?].*)?)"
_AMP = r"(?P<secure>s/)?(?P<rest>[\w-]+\.[\w.-]+(?:[:/?].*)?)"
# By host: where the address stands in the path and query, or which key of the query holds it.
_IN_PATH = {
    r"(?:web\.|wayback\.|www\.)?archive\.org": rf"/web/(?:[\d*]+(?:[a-z]{{2}}_)?/)?{_WHOLE}",
    r"archive\.(?:ph|is|today|li|vn|fo|md)": rf"/(?:newest/|oldest/|o/\w+/|\d{{4}}[\d.-]*/)?{_WHOLE}",
    r"(?:[\w-]+\.)?cdn\.ampproject\.org": rf"/[a-z]{{1,2}}/{_AMP}",
    rf"(?:www\.)?google\.{_ENDING}": rf"/amp/{_AMP}",
    r"i[0-3]\.wp\.com": rf"/{_WHOLE}",
    r"translated\.turbopages\.org": r"/proxy_u/[^/]+/http(?P<secure>s)?/(?P<rest>.+)",
    r"urldefense\.(?:proofpoint\.)?(?:com|us)": r"/v3/__(?P<rest>.+?)__;.*",
    r"protect\.checkpoint\.com": r"/v2/(?:r\d+/)?___(?P<rest>.+?)___\..*",
    r"secure-web\.cisco\.com": r"/[\w-]+/(?P<rest>https?(?::|%3a).+)",
    r"[\w.-]+\.awstrack\.me": r"/L0/(?P<rest>https?(?::|%3a)[^/]+)/.*",
}
_IN_QUERY = {
    rf"translate\.(?:google\.{_ENDING}|googleusercontent\.com)": "u",
    r"external-content\.duckduckgo\.com": "u",
    rf"translate\.yandex\.{_ENDING}": "url",
    r"(?:www\.)?(?:translatetheweb|microsofttranslator)\.com": "a",
}


def _from_base64(text: str) -> str:
    digits = re.sub(r"[^\w+/-]", "", text, flags=re.ASCII)
    return base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==").decode(
        errors="replace"
    )


def _from_proofpoint(text: str) -> str:
    return unquote(text.translate(str.maketrans("-_", "%/")))


# Link wrappers, by host and path: the keys of the query that may hold the address, and how it is written.
_WRAPPERS: dict[tuple[str, str], tuple[tuple[str, ...], Callable[[str], str]]] = {
    (r"[\w.-]+\.safelinks\.protection\.(?:outlook\.com|office365\.us)", ".*"): (("url",), str),
    (r"statics\.teams\.cdn\.office\.net", ".*/safelinks/.*"): (("url",), str),
    (rf"(?:[\w-]+\.)?google\.{_ENDING}", ".*/url"): (("q", "url"), str),
    (r"(?:www\.|m\.)?youtube\.com", ".*/redirect"): (("q",), str),
    (r"(?:www\.)?bing\.com", ".*/ck/a"): (("u",), lambda text: _from_base64(text.removeprefix("a1"))),
    (r"duckduckgo\.com", ".*/l/?"): (("uddg",), str),
    (r"(?:l|lm|www|m)\.(?:facebook|messenger)\.com", r".*/l\.php"): (("u",), str),
    (r"l\.instagram\.com", ".*"): (("u",), str),
    (r"www\.linkedin\.com", ".*/(?:redir/redirect|safety/go)/?"): (("url",), str),
    (r"out\.reddit\.com|slack-redir\.net", ".*"): (("url",), str),
    (r"steamcommunity\.com", ".*/linkfilter/?"): (("url", "u"), str),
    (r"linkprotect\.cudasvc\.com", ".*"): (("a",), str),
    (r"[\w.-]+\.trendmicro\.com", ".*/clicktime/.*"): (("url",), str),
    (r"[\w.-]+\.protection\.sophos\.com", ".*"): (("u",), _from_base64),
    (r"[\w.-]+\.mimecast(?:protect)?\.com", "/s/.*"): (("domain",), "http://{}".format),
    (r"urldefense\.(?:proofpoint\.)?(?:com|us)", "/v1/url"): (("u",), str),
    (r"urldefense\.(?:proofpoint\.)?(?:com|us)", "/v2/url"): (("u",), _from_proofpoint),
}
_TRANSLATED = r"[\w-]+\.translate\.goog"
_HOST_KEYS = {**_IN_QUERY, _TRANSLATED: "_x_tr_hp"}
_HOSTS = [_TRANSLATED, *_IN_PATH, *_IN_QUERY, *(hosts for hosts, _ in _WRAPPERS)]
_MIRROR = re.compile(
    rf"https?://(?:[^/?#]*@)?({'|'.join(_HOSTS)})\.?(?::\d*)?(?![^/?#])",
    re.IGNORECASE | re.ASCII,
)
_SCHEME = re.compile(r"(https?):/*", re.IGNORECASE)  # archives accept a single slash


@lru_cache(maxsize=4096)
def is_mirror(authority: str) -> bool:
    return bool(_MIRROR.match(f"http://{authority}"))


def behind_mirror(url: str) -> str:
    """The address whose page `url` shows: itself, unless it is on a known mirror."""
    return through_mirrors(url)[-1]


def through_mirrors(url: str) -> list[str]:
    """The address, and then each that a mirror on the way is asked for."""
    addresses = [url]
    for _, _, inner in _layers(url):
        if "." not in host_of(inner):
            break
        addresses.append(inner)
    return addresses


def is_ambiguous(url: str) -> bool:
    """Whether it gives a mirror several addresses. Which of them the mirror would show cannot be known."""
    return any(
        len(set(parse_qs(target.partition("?")[2]).get(key, ()))) > 1
        for host, target, _ in _layers(url)
        for hosts, key in _HOST_KEYS.items()
        if re.fullmatch(hosts, host)
    ) or any(len(_wrapped(host, target)) > 1 for host, target, _ in _layers(url))


def _layers(url: str) -> Iterator[tuple[str, str, str]]:
    """Each mirror's host, its path and query, and the address that it is asked for, if any."""
    for _ in range(MAX_MIRRORS):
        if not (mirror := _MIRROR.match(url)):
            return
        host, target = mirror[1].lower(), url[mirror.end() :].partition("#")[0]
        url = _unwrap(host, target) or ""
        yield host, target, url


def _unwrap(host: str, target: str) -> str | None:
    path, _, query = target.partition("?")
    if re.fullmatch(_TRANSLATED, host):
        return _untranslate(host.removesuffix(".translate.goog"), path, query)
    if wrapped := _wrapped(host, target):
        return wrapped[0]
    for hosts, key in _IN_QUERY.items():
        if re.fullmatch(hosts, host) and (inner := dict(parse_qsl(query)).get(key)):
            return _with_scheme(inner.strip(), "http")
    for hosts, layout in _IN_PATH.items():
        if re.fullmatch(hosts, host) and (found := re.fullmatch(layout, target, re.IGNORECASE)):
            rest = (
                unquote(found["rest"]) if re.match(r"(?i)https?(%3a|:%2f)", found["rest"]) else found["rest"]
            )
            return _with_scheme(rest, "https" if found.groupdict().get("secure") else "http")
    return None


def _wrapped(host: str, target: str) -> list[str]:
    """Only whole addresses count: beside its `url`, Google's `q` may hold the words of a search."""
    path, _, query = target.partition("?")
    found = (
        decode(value).strip()
        for (hosts, paths), (keys, decode) in _WRAPPERS.items()
        if re.fullmatch(hosts, host) and re.fullmatch(paths, unquote(path), re.IGNORECASE)
        for key, value in parse_qsl(query)
        if key.lower() in keys
    )
    return list(dict.fromkeys(_with_scheme(each, "http") for each in found if _SCHEME.match(each)))


def _untranslate(label: str, path: str, query: str) -> str:
    """Google writes a dot as one hyphen and a hyphen as two."""
    options = dict(parse_qsl(query))
    encodings = options.get("_x_tr_enc", "").split(",")
    label = options.get("_x_tr_hp", "") + label
    if "1" in encodings:
        label = label.removeprefix("1-")
    international = "0" in encodings and label.startswith("0-")
    host = re.sub(r"\b-\b", ".", label[2:] if international else label).replace("--", "-")
    scheme = "http" if options.get("_x_tr_sch") == "http" else "https"
    own = "&".join(pair for pair in query.split("&") if not pair.startswith("_x_tr_"))
    return f"{scheme}://{'xn--' if international else ''}{host}{path or '/'}{'?' if own else ''}{own}"


def _with_scheme(address: str, default: str) -> str:
    scheme = _SCHEME.match(address)
    return f"{scheme[1].lower()}://{address[scheme.end() :]}" if scheme else f"{default}://{address}"
