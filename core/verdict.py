"""The one value that the block page, the log and the command line render."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from poesia.core.errors import TooBusy, TooLarge, Unreadable
from poesia.core.report import Reports
from poesia.core.rule import Action, Rule
from poesia.core.safeguarding import Concern

SIGNALS = "signals"


class Ground(StrEnum):
    CONTENT = "content"
    CLEANED = "cleaned"  # allowed, without some of it
    ADDRESS = "address"
    LIST = "list"
    LOCKED = "locked-list"  # its address is never shown or logged
    SEARCH = "search"
    PROMPT = "prompt"  # to an AI chat
    NO_SAFE_SEARCH = "no-safe-search"  # a search engine that cannot be locked
    RULE = "rule"
    HELPLINE = "helpline"  # open to everyone, unread
    TOO_LARGE = "too-large"
    UNREADABLE = "unreadable"
    FAILURE = "failure"  # ours, not the page's


class Signal(NamedTuple):
    """A named change to a category's probability."""

    name: str
    category: str
    weight: float  # in log-odds


class Quote(NamedTuple):
    text: str
    category: str
    score: float


@dataclass(frozen=True)
class Verdict:
    action: Action
    ground: Ground = Ground.CONTENT
    category: str = ""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    reports: Reports = field(default_factory=dict)
    rule: Rule | None = None
    detail: str = ""  # why it was not judged; never the page's own words
    passages: tuple[Quote, ...] = ()  # for staff only
    terms: tuple[Quote, ...] = ()
    cleaned: int = 0  # pieces hidden and words masked
    was_too_busy: bool = False
    concern: Concern | None = None  # for safeguarding leads only, so never logged with it
    is_locked: bool = False  # by a list that no teacher can overrule

    @classmethod
    def unjudged(cls, error: BaseException) -> Self:
        """What could not be judged is not delivered."""
        grounds: dict[type, Ground] = {TooLarge: Ground.TOO_LARGE, Unreadable: Ground.UNREADABLE}
        ground = grounds.get(type(error), Ground.FAILURE)
        return cls(Action.BLOCK, ground, detail=str(error), was_too_busy=isinstance(error, TooBusy))

    @property
    def allowed(self) -> bool:
        return self.action is Action.ALLOW

    @property
    def judged(self) -> bool:
        return self.ground not in (Ground.UNREADABLE, Ground.FAILURE)

    @property
    def signals(self) -> list[Signal]:
        """They are kept as a report, so that they are stored with the rest."""
        weights = self.reports[SIGNALS].measures if SIGNALS in self.reports else {}
        return [Signal(*key.partition(":")[::2], weight) for key, weight in weights.items()]

    @property
    def probability(self) -> float | None:
        return self.probabilities.get(self.category)
