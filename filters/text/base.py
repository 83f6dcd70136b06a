"""What the filters that read with the text models have in common."""

from collections.abc import Sequence

from poesia.core.categories import CATEGORIES
from poesia.core.settings import Settings
from poesia.filters.base import READABLE, Filter
from poesia.filters.text.reading import text_models
from poesia.models.text.light import Floats
from poesia.models.text.measures import probabilities


class TextFilter(Filter):
    kinds = READABLE

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.models = text_models(settings.models_dir)
        self.version = self.models.version


def by_category(outputs: Sequence[str], logits: Floats) -> dict[str, float]:
    """One row of logits, as probabilities."""
    chances = zip(outputs, probabilities(logits).round(4).tolist(), strict=True)
    return {output: chance for output, chance in chances if output in CATEGORIES}
