"""Finds the search or prompt in a request's body, by the rules of typed.toml."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult
from werkzeug.formparser import FormDataParser
from werkzeug.http import parse_options_header

from poesia.core.address import host_of
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.settings import Settings
from poesia.filters.search.rules import hosts_of, path_of, paths_of, read_tables, strings

SHIPPED = Path(__file__).with_name("typed.toml")
KEYS = ("kind", "hosts", "paths", "fields", "only_if")
MOST_VALUES = 500_000  # parsed, each takes some 100 bytes
JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[{\[]")


class TypedKind(StrEnum):
    SEARCH = "search"
    PROMPT = "prompt"


@dataclass(frozen=True)
class TypedRule:
    kind: TypedKind
    hosts: re.Pattern[str]
    paths: re.Pattern[str]
    fields: list[ParsedResult]
    only_if: bytes

    def text_in(self, body: bytes, media_type: str = "") -> str:
        """Raises TooLarge or Unreadable."""
        if not body or self.only_if not in body:
            return ""
        if sum(map(body.count, (b",", b"[", b"{", b"&"))) > MOST_VALUES:
            raise TooLarge(f"it has more than {MOST_VALUES:,} values")
        try:
            sent = (
                json.loads(body.decode("utf-8-sig", "replace"), strict=False)
                if JSON_START.match(body)
                else _form(body, media_type)
            )
            found = [field.search(sent, OPTIONS) for field in self.fields]
            text = "\n".join(dict.fromkeys(_strings_in(found))).strip()
        except (ValueError, RecursionError) as error:
            raise Unreadable("what was sent cannot be parsed") from error
        return text.encode(errors="replace").decode()  # JSON may hold half of a surrogate pair


class TypedRules:
    def __init__(self, rules: Sequence[TypedRule]) -> None:
        self._rules = rules

    @classmethod
    def load(cls, settings: Settings) -> Self:
        own = settings.data_dir / SHIPPED.name
        return cls(read_tables(own if own.exists() else SHIPPED, KEYS, _rule))

    def rule_for(self, url: str) -> TypedRule | None:
        host, path = host_of(url), path_of(url)
        return next(
            (rule for rule in self._rules if rule.hosts.fullmatch(host) and rule.paths.match(path)), None
        )


class Functions(functions.Functions):
    @functions.signature({"types": []})
    def _func_json(self, text: object) -> object:
        return json.loads(text) if isinstance(text, str) else None


OPTIONS = jmespath.Options(custom_functions=Functions())


def _rule(table: dict[str, Any]) -> TypedRule:
    if table.get("kind") not in list(TypedKind):
        raise ValueError(f"kind must be one of {', '.join(TypedKind)}")
    if not isinstance(only_if := table.get("only_if", ""), str):
        raise ValueError("only_if must be a quoted text")
    try:
        fields = [jmespath.compile(field) for field in strings(table, "fields")]
        for field in fields:
            field.search({}, OPTIONS)  # an unknown function is found only when it is called
    except JMESPathError as error:
        raise ValueError(f"has a field that is not JMESPath: {error}") from error
    if not fields:
        raise ValueError("needs fields")
    return TypedRule(TypedKind(table["kind"]), hosts_of(table), paths_of(table), fields, only_if.encode())


def _form(body: bytes, media_type: str) -> dict[str, list[str]]:
    name, options = parse_options_header(media_type)
    name = (
        "multipart/form-data"
        if name.lower() == "multipart/form-data"
        else "application/x-www-form-urlencoded"
    )
    parser = FormDataParser(lambda *_, **__: io.BytesIO(), silent=False)
    return parser.parse(io.BytesIO(body), name, len(body), options)[1].to_dict(flat=False)


def _strings_in(found: object) -> Iterator[str]:
    """Objects are not opened: they hold attachments and settings."""
    if isinstance(found, str):
        yield found
    elif isinstance(found, list):
        for each in found:
            yield from _strings_in(each)
