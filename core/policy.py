"""What each kind of mistake costs a group of pupils."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from poesia.core.categories import CATEGORIES
from poesia.core.learning import Subject
from poesia.core.verdict import Signal

CERTAIN = 0.9999  # only a list or a label passes it


@dataclass(frozen=True)
class Policy:
    costs: Mapping[str, float]  # by category, what a miss costs in wrong blocks; 0 never blocks
    # Lists bring categories of their own, which cannot all be named here.
    blocks_listed: Callable[[str], bool] = lambda _: False
    learned: Collection[Subject] = ()
    signals: Collection[Signal] = ()  # what the setting adds to the evidence, such as being a reply to a mail

    def threshold(self, category: str) -> float:
        """The probability above which blocking is the cheaper mistake."""
        if category in self.costs:
            return 1 / (1 + self.costs[category])
        if not self.blocks_listed(category):
            return 1
        return CERTAIN if category in CATEGORIES else 0.5
