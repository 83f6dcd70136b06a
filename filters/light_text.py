"""Scores every passage of a page by its words, and picks out those worth a closer reading."""

from itertools import compress

import numpy as np

from poesia.core.report import Report, Span
from poesia.filters.base import Stage
from poesia.filters.document import Document
from poesia.filters.text.base import TextFilter, by_category
from poesia.filters.text.disguises import WORD
from poesia.filters.text.passages import Bounds, passage_bounds
from poesia.filters.text.reading import WORTH_READING, joined, language_of
from poesia.filters.text.repeats import around, echoes, without_copies
from poesia.models.text.combiner import LIGHT
from poesia.models.text.measures import PassageScores, light_measures, probabilities, suspects

COMPARED, COMPARED_FROM = 16, -2  # how many passages are searched for echoes, and from what logit
TERMS, TERMS_FROM = 8, 0.3


class LightText(TextFilter):
    name = LIGHT
    stage = Stage.LIGHT

    def report(self, document: Document) -> Report:
        text, language, outputs = document.page.text, language_of(document), self.models.light.outputs
        bounds = without_copies(text, passage_bounds(text))
        reading = self._read(text, bounds, language)
        if not reading.words.any():
            return self.abstain("no words")
        is_harmless = (reading.logits.max(axis=1) <= WORTH_READING) & ~reading.listed.any(axis=1)
        document.harmless = {text[start:end] for start, end in compress(bounds, is_harmless)}
        words = round(float(reading.words.sum()) * len(text) / sum(end - start + 1 for start, end in bounds))
        bounds, reading = self._without_echoes(text, bounds, reading, language)
        passages = [
            Span(*bounds[number], name, score) for number, name, score in suspects(outputs, reading.logits)
        ]
        return Report(
            self.name,
            scores=by_category(outputs, reading.logits.max(axis=0)),
            measures=light_measures(outputs, reading, float(max(words, 1))),
            passages=tuple(passages),
            terms=self._terms(text, [passage for passage in passages if passage.score > 0.5], language),
        )

    def _read(self, text: str, bounds: Bounds, language: str) -> PassageScores:
        return self.models.read_lightly((text[start:end] for start, end in bounds), language)

    def _without_echoes(
        self, text: str, bounds: Bounds, reading: PassageScores, language: str
    ) -> tuple[Bounds, PassageScores]:
        """Of passages that share a headline, the most suspect stays whole. The others keep what they add."""
        logits = reading.logits.max(axis=1)
        worst = [n for n in np.argsort(-logits)[:COMPARED].tolist() if logits[n] > COMPARED_FROM]
        echoed = echoes({number: text[slice(*bounds[number])] for number in worst})
        if not echoed:
            return bounds, reading
        added = [side for number, line in echoed.items() for side in around(line, text, *bounds[number])]
        bounds = bounds + added
        reading = joined([reading, self._read(text, added, language)])
        order = sorted(set(range(len(bounds))) - echoed.keys(), key=bounds.__getitem__)
        return [bounds[number] for number in order], PassageScores(*(column[order] for column in reading))

    def _terms(self, text: str, passages: list[Span], language: str) -> tuple[Span, ...]:
        """The words of these passages that would score highest alone."""
        found = {
            word[0].lower(): (word, passage.category)
            for passage in passages
            for word in WORD.finditer(text, passage.start, passage.end)
        }
        if not found:
            return ()
        chances = probabilities(self.models.read_lightly(found, language).logits)
        terms = [
            Span(*word.span(), category, float(alone[self.models.light.outputs.index(category)]))
            for (word, category), alone in zip(found.values(), chances, strict=True)
        ]
        terms.sort(key=lambda term: -term.score)
        return tuple(term for term in terms[:TERMS] if term.score > TERMS_FROM)
