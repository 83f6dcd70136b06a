"""What a filter found. A report is cached, so it holds numbers and offsets, never text or addresses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self


class Status(StrEnum):
    SCORED = "scored"
    ABSTAINED = "abstained"  # nothing here for this filter to judge
    FAILED = "failed"  # could not look, which is not the same as clean


class Span(NamedTuple):
    """A stretch of the page's text that counted towards a category."""

    start: int
    end: int
    category: str
    score: float


@dataclass(frozen=True)
class Report:
    filter: str
    status: Status = Status.SCORED
    scores: Mapping[str, float] = field(default_factory=dict)  # by category, from 0 to 1
    measures: Mapping[str, float] = field(default_factory=dict)  # further inputs for the decision
    note: str = ""  # in the filter's own words: a language, the name of a label, why it failed
    passages: tuple[Span, ...] = ()  # worst first
    terms: tuple[Span, ...] = ()

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        spans = {name: tuple(Span(*span) for span in fields[name]) for name in ("passages", "terms")}
        return cls(**{**fields, **spans, "status": Status(fields["status"])})


type Reports = Mapping[str, Report]  # by filter name
