"""Reads the passages that the light filter suspects, for what they mean."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from poesia.core.categories import CATEGORIES
from poesia.core.report import Report, Span
from poesia.filters.base import Stage
from poesia.filters.document import Document
from poesia.filters.text.base import TextFilter, by_category
from poesia.filters.text.close_reader import CloseReader
from poesia.models.text.combiner import HEAVY, LIGHT, LONG, weigh
from poesia.models.text.light import Floats
from poesia.models.text.measures import heavy_measures, read_closely
from poesia.models.text.outputs import INSULT

# If the first suspects leave a page so unlikely to be harmful, the others hardly ever get it blocked.
FIRST, UNLIKELY = 3, 0.01


class HeavyText(TextFilter):
    """A first look may clear a long page. Any other page is judged by the heavy encoder alone."""

    name = HEAVY
    stage = Stage.HEAVY

    def report(self, document: Document) -> Report:
        text, light, models = document.page.text, document.reports[LIGHT], self.models
        if not light.passages or not models.heavy:
            return self.abstain("no words" if models.heavy else "no encoder")
        outputs = models.heavy.outputs
        if (count := light.measures["passages"]) > LONG:
            reader = CloseReader(models, count, [*CATEGORIES, INSULT])
            first = self._read(text, light.passages[:FIRST], reader.read, outputs)
            measures = {LIGHT: light.measures, HEAVY: first.measures}
            if all(weigh(models.combiner.both, name, measures) < UNLIKELY for name in CATEGORIES):
                return first
        return self._read(text, light.passages, lambda passage, _: models.read_closely(passage), outputs)

    def _read(
        self,
        text: str,
        suspects: Sequence[Span],
        read: Callable[[str, float], Floats],
        outputs: Sequence[str],
    ) -> Report:
        texts = [text[start:end] for start, end, *_ in suspects]
        suspicions, sizes = [suspect.score for suspect in suspects], list(map(len, texts))
        logits = read_closely(suspicions, sizes, lambda at: read(texts[at], _log_odds(suspicions[at])))
        count, passages = len(logits), []
        for suspect, row in zip(suspects, logits, strict=False):
            category, score = max(by_category(outputs, row).items(), key=lambda each: each[1])
            passages.append(suspect._replace(category=category, score=score))
        return Report(
            self.name,
            scores=by_category(outputs, logits.max(axis=0)),
            measures=heavy_measures(
                outputs, logits, np.array(suspicions[:count]), np.array(sizes[:count]) / len(text)
            ),
            passages=tuple(sorted(passages, key=lambda passage: -passage.score)),
        )


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
