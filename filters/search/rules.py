"""The SafeSearch file, checked and turned into rules."""

import fnmatch
import posixpath
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from poesia.core.address import canonical_host
from poesia.core.errors import PoesiaError

COUNTRY = r"(?:com|cat|[a-z]{2}|com?\.[a-z]{2})"
OCCASIONS = ("safe-search", "youtube-strict", "youtube-moderate")
CLOSURES = ("always", "undecrypted")
KEYS = ("hosts", "paths", "query", "cookies", "headers", "connect", "terms", "closed", "when")
TOKEN = re.compile(r"[\w.-]+", re.ASCII)
PRINTABLE = re.compile(r"[ -~]*")


@dataclass(frozen=True)
class SearchRule:
    hosts: re.Pattern[str]
    paths: re.Pattern[str]
    query: dict[str, str]
    cookies: dict[str, str]
    headers: dict[str, str]
    connect: str
    terms: list[str]
    closed: str
    when: str


def read_rules(file: Path) -> list[SearchRule]:
    return read_tables(file, KEYS, _rule)


def read_tables[T](file: Path, keys: Sequence[str], parse: Callable[[dict[str, Any]], T]) -> list[T]:
    """One rule a table. A mistake is reported with its file and table."""
    try:
        tables = tomllib.loads(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise PoesiaError(f"{file} is not UTF-8: save it again with that encoding") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise PoesiaError(f"{file}: {error}") from error
    if not tables:
        raise PoesiaError(f"{file} names no search engine: delete it to use the one that comes with POESIA")
    rules = []
    for name, table in tables.items():
        try:
            if not isinstance(table, dict):
                raise ValueError("must be a table, such as [google]")
            if unknown := [key for key in table if key not in keys]:
                raise ValueError(f"has the unknown key {unknown[0]!r}: the keys are {', '.join(keys)}")
            rules.append(parse(table))
        except ValueError as error:
            raise PoesiaError(f"{file}: [{name}] {error}") from error
    return rules


def _rule(table: dict[str, Any]) -> SearchRule:
    if (when := table.get("when", OCCASIONS[0])) not in OCCASIONS:
        raise ValueError(f"when must be one of {', '.join(OCCASIONS)}")
    if "closed" in table and table["closed"] not in CLOSURES:
        raise ValueError(f"closed must be one of {', '.join(CLOSURES)}")
    return SearchRule(
        hosts=hosts_of(table),
        paths=paths_of(table),
        query=_pairs(table, "query"),
        cookies=_pairs(table, "cookies"),
        headers={name.lower(): value for name, value in _pairs(table, "headers").items()},
        connect=_host(table["connect"]) if "connect" in table else "",
        terms=[key.lower() for key in strings(table, "terms")],
        closed=table.get("closed", ""),
        when=when,
    )


def hosts_of(table: dict[str, Any]) -> re.Pattern[str]:
    if not (hosts := strings(table, "hosts")):
        raise ValueError("needs hosts")
    return re.compile("|".join(map(_host_pattern, hosts)))


def paths_of(table: dict[str, Any]) -> re.Pattern[str]:
    paths = strings(table, "paths") or ["*"]
    if not all(path.startswith(("/", "*")) for path in paths):
        raise ValueError("paths must each start with /")
    return re.compile("|".join(fnmatch.translate(path.lower().rstrip("/") or "/") for path in paths))


def path_of(url: str) -> str:
    """As leniently as any server reads it."""
    return posixpath.normpath("/" + unquote(urlsplit(url).path).partition(";")[0].lower().lstrip("/"))


def _host_pattern(name: str) -> str:
    if name == "*":
        return ".+"
    under = r".+\." if name.startswith("*.") else ""
    return under + re.escape(_host(name.removeprefix("*."))).replace(r"\{cc\}", COUNTRY)


def _host(name: Any) -> str:
    if not isinstance(name, str) or not TOKEN.fullmatch(name.replace("{cc}", "com")):
        raise ValueError(f"has {name!r} where a host's name belongs, such as www.example.org")
    return name.lower() if "{cc}" in name else canonical_host(name)


def strings(table: dict[str, Any], key: str) -> list[str]:
    items = table.get(key, [])
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(f'{key} must be a list of quoted texts, such as ["a", "b"]')
    return items


def _pairs(table: dict[str, Any], key: str) -> dict[str, str]:
    pairs = table.get(key, {})
    if not isinstance(pairs, dict) or not all(
        TOKEN.fullmatch(name) and isinstance(value, str) and PRINTABLE.fullmatch(value)
        for name, value in pairs.items()
    ):
        raise ValueError(f'{key} must hold names and quoted values in ASCII, such as {{ safe = "1" }}')
    return pairs
