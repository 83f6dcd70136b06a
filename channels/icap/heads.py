"""The head of a message: a first line, fields and a blank line. ICAP's and HTTP's have the same form."""

import re
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Self

from poesia.core.messages import HeaderChanges

FIELD = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+):([^\r\n\0]*)")


class IcapError(Exception):
    def __init__(self, reason: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Head:
    line: str
    fields: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, raw: bytes) -> Self:
        if not raw.endswith(b"\r\n\r\n"):
            raise IcapError("a head does not end in a blank line")
        line, *rest = re.sub(r"\r\n[ \t]", " ", raw[:-4].decode("latin-1")).split("\r\n")
        fields = [found for each in rest if (found := FIELD.fullmatch(each))]
        if len(fields) < len(rest) or not re.fullmatch(r"[^\r\n\0]+", line):
            raise IcapError("a line of a head is malformed")
        return cls(line, tuple((field[1], field[2].strip(" \t")) for field in fields))

    @cached_property
    def headers(self) -> dict[str, str]:
        values: dict[str, list[str]] = {}
        for name, value in self.fields:
            values.setdefault(name.lower(), []).append(value)
        return {name: ", ".join(each) for name, each in values.items()}

    def changed(self, changes: HeaderChanges) -> Self:
        changes = {name: value for name, value in changes.items() if self.headers.get(name) != value}
        kept = [(name, value) for name, value in self.fields if name.lower() not in map(str.lower, changes)]
        added = [
            (name.title() if name.islower() else name, value)
            for name, value in changes.items()
            if value is not None
        ]
        return type(self)(self.line, (*kept, *added))

    def __bytes__(self) -> bytes:
        lines = [self.line, *(f"{name}: {value}" for name, value in self.fields), "", ""]
        return "\r\n".join(lines).encode("latin-1")


def as_utf_8(text: str) -> str:
    """Heads are kept as Latin-1, so that every byte is sent on as it came."""
    return text.encode("latin-1").decode(errors="replace")
