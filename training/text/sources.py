"""What is known of each source of rows, and which words mark a subject."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Source:
    """See sources.toml."""

    form: str = ""
    rename: Mapping[str, str] = field(default_factory=dict)
    trust: float = 1
    rough: bool = False
    talk: bool = False
    hard: bool = False
    unread: bool = False
    family: str = ""


def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


SOURCES = {name: Source(**entry) for name, entry in _table("sources.toml").items()}
CUES = {
    output: re.compile(r"\b(?:{})".format("|".join(words.replace(".", r"\b").split())))
    for output, words in _table("cues.toml").items()
}
UNKNOWN = Source()


def source_named(name: str) -> Source:
    return SOURCES.get(name, UNKNOWN)


def cues_in(text: str) -> set[str]:
    lowered = text.lower()
    return {output for output, cue in CUES.items() if cue.search(lowered)}
