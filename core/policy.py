"""What each kind of mistake costs a group of pupils."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from poesia.core.categories import CATEGORIES
from poesia.core.learning import Subject


@dataclass(frozen=True)
class Policy:
    costs: Mapping[str, float]  # by category, what a miss costs in wrong blocks; 0 never blocks
    # Lists bring categories of their own, which cannot all be named here.
    blocks_listed: Callable[[str], bool] = lambda _: False
    learned: Collection[Subject] = ()

    def threshold(self, category: str) -> float:
        """The probability above which blocking is the cheaper mistake."""
        if category in self.costs:
            return 1 / (1 + self.costs[category])
        return 0.5 if category not in CATEGORIES and self.blocks_listed(category) else 1
