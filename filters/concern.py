"""Reads what a pupil typed for signs that they, or someone else, may come to harm."""

import numpy as np

from poesia.core.report import Report, Span
from poesia.filters.base import Stage
from poesia.filters.document import Document
from poesia.filters.text.base import TextFilter
from poesia.filters.text.passages import passage_bounds
from poesia.models.text.combiner import HEAVY, weigh
from poesia.models.text.measures import piece_measures
from poesia.models.text.outputs import CONCERNS

READ_AT_EACH_END = 12  # passages; between them lies what was pasted


class Concern(TextFilter):
    """Scores `self-harm`, `abuse` and `threat`, which are no categories and block nothing."""

    name = "concern"
    stage = Stage.HEAVY

    def report(self, document: Document) -> Report:
        text = document.page.text
        bounds = passage_bounds(text)
        if not bounds or not self.models.heavy:
            return self.abstain("no words" if self.models.heavy else "no encoder")
        del bounds[READ_AT_EACH_END:-READ_AT_EACH_END]
        outputs = self.models.heavy.outputs
        logits = np.array([self.models.read_closely(text[start:end]) for start, end in bounds])
        measures = {HEAVY: piece_measures(outputs, logits.max(axis=0))}
        spans = [
            Span(
                *bounds[logits[:, outputs.index(output)].argmax()],
                output.partition(":")[2],
                weigh(self.models.combiner.piece, output, measures),
            )
            for output in CONCERNS
        ]
        worst = max(spans, key=lambda span: span.score)
        return Report(self.name, scores={span.category: span.score for span in spans}, passages=(worst,))
