"""Reads the passages that the light filter suspects, for what they mean."""

import numpy as np

from poesia.core.report import Report
from poesia.filters.base import Stage
from poesia.filters.document import Document
from poesia.filters.text.base import TextFilter, by_category
from poesia.models.text.combiner import HEAVY, LIGHT
from poesia.models.text.measures import heavy_measures, read_closely


class HeavyText(TextFilter):
    name = HEAVY
    stage = Stage.HEAVY

    def report(self, document: Document) -> Report:
        text, suspects = document.page.text, document.reports[LIGHT].passages
        if not suspects or not self.models.heavy:
            return self.abstain("no words" if self.models.heavy else "no encoder")
        outputs, texts = self.models.heavy.outputs, [text[start:end] for start, end, *_ in suspects]
        suspicions, sizes = [suspect.score for suspect in suspects], list(map(len, texts))
        logits = read_closely(suspicions, sizes, lambda number: self.models.read_closely(texts[number]))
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
