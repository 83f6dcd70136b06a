"""Reads the passages that the light filter suspects, for what they mean."""

import math
from collections.abc import Sequence

import numpy as np

from poesia.core.categories import CATEGORIES
from poesia.core.report import Report
from poesia.filters.base import Stage
from poesia.filters.document import Document
from poesia.filters.text.base import TextFilter, by_category
from poesia.filters.text.close_reader import CloseReader
from poesia.models.text.combiner import HEAVY, LIGHT, weigh
from poesia.models.text.measures import heavy_measures, read_closely

# If the first suspects leave a page so unlikely to be harmful, the others hardly ever get it blocked.
FIRST, CLEARED_BELOW = 3, 0.01


class HeavyText(TextFilter):
    name = HEAVY
    stage = Stage.HEAVY

    def report(self, document: Document) -> Report:
        text, light = document.page.text, document.reports[LIGHT]
        if not light.passages or not self.models.heavy:
            return self.abstain("no words" if self.models.heavy else "no encoder")
        outputs = self.models.heavy.outputs
        report = self._read(text, light, FIRST, outputs)
        measures = {LIGHT: light.measures, HEAVY: report.measures}
        if len(light.passages) > len(report.passages) == FIRST and any(
            weigh(self.models.combiner.both, name, measures) > CLEARED_BELOW for name in CATEGORIES
        ):
            return self._read(text, light, len(light.passages), outputs)
        return report

    def _read(self, text: str, light: Report, most: int, outputs: Sequence[str]) -> Report:
        suspects = light.passages[:most]
        reader = CloseReader(self.models, light.measures["passages"], self.models.light.outputs)
        texts = [text[start:end] for start, end, *_ in suspects]
        suspicions, sizes = [suspect.score for suspect in suspects], list(map(len, texts))
        logits = read_closely(suspicions, sizes, lambda at: reader.read(texts[at], _logit(suspicions[at])))
        read, passages = len(logits), []
        for suspect, row in zip(suspects, logits, strict=False):
            category, score = max(by_category(outputs, row).items(), key=lambda each: each[1])
            passages.append(suspect._replace(category=category, score=score))
        return Report(
            self.name,
            scores=by_category(outputs, logits.max(axis=0)),
            measures=heavy_measures(
                outputs, logits, np.array(suspicions[:read]), np.array(sizes[:read]) / len(text)
            ),
            passages=tuple(sorted(passages, key=lambda passage: -passage.score)),
        )


def _logit(chance: float) -> float:
    return math.log(chance / (1 - chance))
