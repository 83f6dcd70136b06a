"""Chooses the encoder that reads each suspect passage of a page."""

from collections.abc import Iterable

from poesia.filters.text.reading import TextModels
from poesia.models.text.combiner import LONG
from poesia.models.text.light import Floats

QUICK_SHARE = 0.7  # against the light model, in the mean of their logits
CLEARED_BELOW, FOUND_ABOVE = -1.5, 1.0  # logits


class CloseReader:
    """A long page has many suspects by chance, so the quick encoder may clear them.

    It misses harm that is put mildly, and harm seldom comes alone. So after a find it is not asked again.
    """

    def __init__(self, models: TextModels, passages: float, wanted: Iterable[str]) -> None:
        """`wanted` names the outputs that matter to its filter."""
        self._models, self._is_quick = models, bool(models.quick) and passages > LONG
        self._wanted = [(models.heavy or models.light).outputs.index(name) for name in wanted]

    def read(self, passage: str, suspicion: float) -> Floats:
        """An encoder's logits. `suspicion` is the light model's own."""
        if self._is_quick:
            logits = self._models.read_quickly(passage)
            if QUICK_SHARE * logits[self._wanted].max() + (1 - QUICK_SHARE) * suspicion < CLEARED_BELOW:
                return logits
        logits = self._models.read_closely(passage)
        if logits[self._wanted].max() > FOUND_ABOVE:
            self._is_quick = False
        return logits
