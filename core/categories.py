"""The kinds of harm, as `categories.toml` describes them."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

PORNOGRAPHY, HATE, VIOLENCE, PROFANITY = "pornography", "hate", "violence", "profanity"
SELF_HARM = "self-harm"


class Remedy(StrEnum):
    """The least that can be done about a category, short of blocking the page."""

    MASK = "mask"
    REMOVE = "remove"
    BLOCK = "block"


@dataclass(frozen=True)
class Category:
    name: str
    remedy: Remedy
    labels: Mapping[str, str]  # by language
    costs: Mapping[str, float] = field(default_factory=dict)  # by age; empty if it is off by default
    lists: Sequence[str] = ()
    links: bool = False


CATEGORIES = {  # gravest first
    name: Category(name, **entry | {"remedy": Remedy(entry["remedy"])})
    for name, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
CLEANABLE = tuple(name for name, category in CATEGORIES.items() if category.remedy is not Remedy.BLOCK)


def gravest(names: Iterable[str]) -> str:
    """The gravest of these, or "" of none. Categories that only lists know come last, in the order given."""
    names = list(names)
    return next((name for name in (*CATEGORIES, *names) if name in names), "")
