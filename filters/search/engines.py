"""Lock search engines into their safe mode, and find what was searched for."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self
from urllib.parse import unquote_plus, urlencode, urlsplit

from poesia.core.address import host_of
from poesia.core.school import YouTubeLevel
from poesia.core.settings import Settings
from poesia.filters.search.rules import SearchRule, path_of, read_rules

SHIPPED = Path(__file__).with_name("safesearch.toml")


class SearchEngines:
    def __init__(self, rules: Sequence[SearchRule]) -> None:
        self._rules = rules
        self._rules_for = lru_cache(maxsize=4096)(self._match)

    @classmethod
    def load(cls, settings: Settings) -> Self:
        own = settings.data_dir / SHIPPED.name
        return cls(read_rules(own if own.exists() else SHIPPED))

    def enforce(
        self, url: str, headers: Mapping[str, str], youtube: YouTubeLevel = "strict", safe_search: bool = True
    ) -> tuple[str, dict[str, str]]:
        """The address to ask for, and the headers to set, in lower case. Each replaces all of that name."""
        changes: dict[str, str] = {}
        cookies: dict[str, str] = {}
        for rule in self._rules_for(host_of(url)):
            if _applies(rule, youtube, safe_search):
                changes |= rule.headers
                cookies |= rule.cookies
                if rule.query and rule.paths.match(path_of(url)):
                    url = _with_query(url, rule.query)
        if cookies:
            sent = "; ".join(value for name, value in headers.items() if name.lower() == "cookie")
            if (cookie := _with_cookies(sent, cookies)) != sent:
                changes["cookie"] = cookie
        return url, changes

    def safe_host(self, host: str, youtube: YouTubeLevel = "strict", safe_search: bool = True) -> str | None:
        """Where to connect instead. The name in TLS and in the Host header stays as it was."""
        rules = self._rules_for(host_of(f"//{host}"))
        return next(
            (rule.connect for rule in rules if rule.connect and _applies(rule, youtube, safe_search)), None
        )

    def is_closed(self, url: str, youtube: YouTubeLevel = "strict", safe_search: bool = True) -> bool:
        """Whether it belongs to an engine that should be locked and cannot be."""
        return any(
            rule.closed == "always"
            and _applies(rule, youtube, safe_search)
            and rule.paths.match(path_of(url))
            for rule in self._rules_for(host_of(url))
        )

    def needs_decryption(self, host: str, youtube: YouTubeLevel = "strict", safe_search: bool = True) -> bool:
        """Whether a tunnel to it would carry unlocked searches."""
        rules = self._rules_for(host_of(f"//{host}"))
        return any(rule.closed and _applies(rule, youtube, safe_search) for rule in rules)

    def is_engine(self, site: str) -> bool:
        return bool(self._rules_for(site) or self._rules_for(f"www.{site}"))

    def terms(self, url: str) -> str:
        """Empty for anything but a finished search."""
        keys = {
            key
            for rule in self._rules_for(host_of(url))
            if rule.paths.match(path_of(url))
            for key in rule.terms
        }
        if not keys:
            return ""
        pairs = urlsplit(url).query.split("&")
        values = dict.fromkeys(unquote_plus(pair.partition("=")[2]) for pair in pairs if _key(pair) in keys)
        return " ".join(" ".join(values).split())

    def _match(self, host: str) -> tuple[SearchRule, ...]:
        return tuple(rule for rule in self._rules if rule.hosts.fullmatch(host))


def _applies(rule: SearchRule, youtube: YouTubeLevel, safe_search: bool) -> bool:
    return safe_search if rule.when == "safe-search" else rule.when == f"youtube-{youtube}"


def _key(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0]).strip().lower()


def _with_query(url: str, forced: Mapping[str, str]) -> str:
    """The other parameters keep their bytes, since some are signed."""
    address, hash_mark, fragment = url.partition("#")
    page, _, query = address.partition("?")
    keys = {key.lower() for key in forced}
    kept = [pair for pair in query.split("&") if pair and _key(pair) not in keys]
    return f"{page}?{'&'.join([*kept, urlencode(forced)])}{hash_mark}{fragment}"


def _with_cookies(sent: str, forced: Mapping[str, str]) -> str:
    # Repeated Cookie headers reach us joined by a comma.
    pairs = (pair.strip() for pair in re.split(r";|, (?=[\w.-]+=)", sent))
    kept = [pair for pair in pairs if pair and pair.partition("=")[0].strip() not in forced]
    return "; ".join([*kept, *(f"{name}={value}" for name, value in forced.items() if value)])
