"""What a reader wants, and when."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, Self

from poesia.models.topics.taxonomy import CRIME, WAR

WEIGHTS = range(4)  # from "not at all", which means never, to "a lot"
LEFT_OUT = {"primary": (CRIME, WAR)}  # by age, unless the reader lets them in
USUAL_SOURCE_WEIGHT = 2
KINDS = ("sources", "topics", "keywords")
MOST_ITEMS, MOST_KEYWORDS, MOST_COMPOUNDS, LONGEST_KEYWORD = 30, 30, 10, 60
MOST_WANTED, MOST_UNWANTED = 3, 2  # topics in one compound


@dataclass(frozen=True)
class Compound:
    """Such as "health and science, not sport"."""

    wanted: list[str]
    needs_all: bool = True  # or any one of them
    unwanted: list[str] = field(default_factory=list)
    weight: int = max(WEIGHTS)


@dataclass(frozen=True)
class Profile:
    language: str = "en"
    sources: Mapping[str, int] = field(default_factory=dict)  # by id; only those not of the usual weight
    topics: Mapping[str, int] = field(default_factory=dict)  # by IPTC id
    compounds: list[Compound] = field(default_factory=list)
    keywords: Mapping[str, int] = field(default_factory=dict)
    kinds: Mapping[str, int] = field(default_factory=lambda: {"sources": 1, "topics": 3, "keywords": 3})
    days: list[int] = field(default_factory=lambda: [0, 1, 2, 3, 4])  # 0 is Monday
    least: int = 1
    most: int = 10
    pause_from: str = ""  # ISO 8601; either end may be left open
    pause_until: str = ""
    let_in: list[str] = field(default_factory=list)  # of the topics that their age leaves out

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "compounds": [Compound(**each) for each in stored.get("compounds", [])]})

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def for_age(self, preset: str) -> Self:
        left_out = {topic: 0 for topic in LEFT_OUT.get(preset, ()) if topic not in self.let_in}
        return replace(self, topics={**left_out, **self.topics})

    @property
    def never_topics(self) -> list[str]:
        """With those of a compound that only says "not"."""
        refused = [topic for each in self.compounds if not each.wanted for topic in each.unwanted]
        return refused + [topic for topic, weight in self.topics.items() if not weight]

    @property
    def never_keywords(self) -> list[str]:
        return [keyword for keyword, weight in self.keywords.items() if not weight]

    def source_weight(self, source_id: int) -> int:
        return self.sources.get(str(source_id), USUAL_SOURCE_WEIGHT)

    def is_due(self, day: date) -> bool:
        has_pause = self.pause_from or self.pause_until
        is_paused = has_pause and self.pause_from <= day.isoformat() <= (self.pause_until or str(date.max))
        return day.weekday() in self.days and not is_paused
