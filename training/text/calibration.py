"""Measures assembled pages from saved scores, as the filters would, and fits the combiner to them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from poesia.filters.text.words import WordReader
from poesia.models.text.combiner import HEAVY, LIGHT, Combiner, Measures
from poesia.models.text.lexicon import LISTS, Lexicon
from poesia.models.text.measures import (
    PassageScores,
    heavy_measures,
    light_measures,
    piece_measures,
    read_closely,
    suspects,
)
from poesia.models.text.outputs import DISTRESS, OUTPUTS
from poesia.training.text.combiner import HARMFUL_PAGES, HARMFUL_PIECES, Measured, fit_formulas
from poesia.training.text.corpus import Row
from poesia.training.text.examples import Example, Origin, fingerprint
from poesia.training.text.fitting import Scores
from poesia.training.text.light import LIGHT_OUTPUTS
from poesia.training.text.pages import ARGUING, ORDINARY, Assembler, LabelledPage
from poesia.training.text.sources import source_named

CONCERNING = 3  # parts in a hundred of what is typed, for which the concerns are calibrated


class Validation(NamedTuple):
    pages: list[Measured]
    pieces: list[Measured]
    typed: list[Measured]


def validation(
    rows: Sequence[Row], natural: Sequence[Example], scores: Mapping[str, Scores], lexicon: Lexicon, seed: int
) -> Validation:
    by_text = {each.text: found for each in natural if (found := scores.get(fingerprint(each.text)))}
    # Boilerplate has a score whichever row it came from, so a row counts only if all of it has.
    unscored = {example.row for example in natural if example.text not in by_text}
    examples = [example for example in natural if example.row not in unscored]
    measurer = Measurer(by_text, WordReader(lexicon))
    assembler = Assembler(rows, examples, measurer.reader, seed)
    return Validation(
        [Measured(page, measurer.page(page.passages)) for page in assembler.pages()],
        [Measured(page, measurer.piece(page.passages)) for page in assembler.pieces()],
        [Measured(page, measurer.piece(page.passages)) for page in _typed(rows, examples)],
    )


def calibrated(held_out: Validation, earlier: Combiner, encoder: bool) -> Combiner:
    """An output that the rows have no pages of keeps its `earlier` formula."""
    light = {**earlier.light, **fit_formulas(held_out.pages, [LIGHT], HARMFUL_PAGES)}
    if not encoder:
        return Combiner(light, earlier.both, earlier.piece)
    pieces = fit_formulas(held_out.pieces, [HEAVY], HARMFUL_PIECES)
    concern = fit_formulas(held_out.typed, [HEAVY], {"concern": CONCERNING})
    both = fit_formulas(held_out.pages, [LIGHT, HEAVY], HARMFUL_PAGES)
    return Combiner(light, {**earlier.both, **both}, {**earlier.piece, **pieces, **concern})


def _typed(rows: Sequence[Row], examples: Iterable[Example]) -> Iterable[LabelledPage]:
    """Searches are the ordinary ones. Other posts and prompts that show no distress only look like it."""
    passages: dict[int, list[str]] = {}
    for example in examples:
        if example.origin is Origin.TYPED and source_named(example.source).trust >= 1:
            passages.setdefault(example.row, []).append(example.text)
    for number, texts in passages.items():
        row = rows[number]
        kind = {1: DISTRESS, 0: ARGUING}.get(row.labels.get(DISTRESS, -1), ORDINARY)
        if kind != ORDINARY or not source_named(row.source).rename:
            yield LabelledPage(texts, row.language, kind, row.source)


class Measurer:
    def __init__(self, scores: Mapping[str, Scores], reader: WordReader) -> None:
        self._scores, self.reader = scores, reader
        self._counts: dict[str, list[int]] = {}

    def page(self, passages: Sequence[str]) -> Measures:
        scores = [self._scores[text] for text in passages]
        counts = np.array(list(map(self._counted, passages)), np.float32)
        listed = counts[:, 1:]
        reading = PassageScores(
            np.array([each.light for each in scores]), listed, counts[:, 0] - listed.sum(axis=1) / 2
        )
        measures = {LIGHT: light_measures(LIGHT_OUTPUTS, reading, max(float(reading.words.sum()), 1))}
        if len(scores[0].heavy):
            numbers, _, suspicions = zip(*suspects(LIGHT_OUTPUTS, reading.logits), strict=True)
            sizes = [len(passages[number]) for number in numbers]
            logits = read_closely(suspicions, sizes, lambda rank: scores[numbers[rank]].heavy)
            shares = np.array(sizes[: len(logits)]) / sum(map(len, passages))
            measures[HEAVY] = heavy_measures(OUTPUTS, logits, np.array(suspicions[: len(logits)]), shares)
        return measures

    def piece(self, passages: Sequence[str]) -> Measures:
        heavy = np.max([self._scores[text].heavy for text in passages], axis=0)
        return {HEAVY: piece_measures(OUTPUTS, heavy)} if len(heavy) else {}

    def _counted(self, text: str) -> list[int]:
        """Its words, then those on each list."""
        if text not in self._counts:
            words = self.reader.words(text)
            self._counts[text] = [len(words), *(words.count(name.upper()) for name in LISTS)]
        return self._counts[text]
