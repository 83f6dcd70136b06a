"""Scores every passage of a page by its words, and picks out those worth a closer reading."""

from collections.abc import Iterable
from itertools import batched

import numpy as np

from poesia.core.categories import PROFANITY
from poesia.core.report import Report, Span
from poesia.core.settings import Settings
from poesia.filters.base import READABLE, Filter, Stage
from poesia.filters.document import Document
from poesia.filters.text.disguises import WORD
from poesia.filters.text.passages import Bounds, passage_bounds
from poesia.filters.text.repeats import around, echoes, without_copies
from poesia.filters.text.word_memory import WordMemory
from poesia.models.text.combiner import LIGHT
from poesia.models.text.files import OUTPUTS, WORDS_FILE, text_folder, version_of
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import LIGHT_FILE, LightModel, PassageScores
from poesia.models.text.measures import light_measures, probabilities
from poesia.models.text.tokens import TOKENIZER_FILE

PASSAGES_AT_ONCE = 2000  # bounds the memory that a huge page takes
COMPARED, COMPARED_FROM = 16, -2  # how many passages are searched for echoes, and from what logit
SUSPECTS = 10
TERMS = 8
# Swearing needs no second reading as much as the rest does, and must not crowd it out.
HANDICAP = np.array([3 * (category == PROFANITY) for category in OUTPUTS], np.float32)


class LightText(Filter):
    name = LIGHT
    stage = Stage.LIGHT
    kinds = READABLE

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        folder = text_folder(settings.models_dir)
        lexicon = Lexicon(folder / WORDS_FILE)
        self._model = LightModel(folder, lexicon)
        self.version = version_of(folder / WORDS_FILE, folder / LIGHT_FILE, folder / TOKENIZER_FILE)
        self._memory = WordMemory(lexicon, self._model.features)

    def report(self, document: Document) -> Report:
        text = document.page.text
        bounds = without_copies(text, passage_bounds(text))
        passages = (text[start:end] for start, end in bounds)
        parts = list(map(self._read, batched(passages, PASSAGES_AT_ONCE)))
        if not any(part.words.any() for part in parts):
            return self.abstain("no words")
        reading = _joined(parts)
        words = round(float(reading.words.sum()) * len(text) / sum(end - start + 1 for start, end in bounds))
        bounds, reading = self._without_echoes(text, bounds, reading)
        suspects = _suspects(bounds, reading)
        return Report(
            self.name,
            scores=dict(zip(OUTPUTS, probabilities(reading.logits.max(axis=0)).tolist(), strict=True)),
            measures=light_measures(reading, float(max(words, 1))),
            passages=suspects,
            terms=self._terms(text, [suspect for suspect in suspects if suspect.score > 0.5]),
        )

    def _read(self, passages: Iterable[str]) -> PassageScores:
        return self._model.read(self._memory.rows(passages))

    def _without_echoes(
        self, text: str, bounds: Bounds, reading: PassageScores
    ) -> tuple[Bounds, PassageScores]:
        """Of passages that share a headline, the most suspect stays whole. The others keep what they add."""
        logits = reading.logits.max(axis=1)
        worst = [n for n in np.argsort(-logits)[:COMPARED].tolist() if logits[n] > COMPARED_FROM]
        echoed = echoes({number: text[slice(*bounds[number])] for number in worst})
        if not echoed:
            return bounds, reading
        added = [side for number, line in echoed.items() for side in around(line, text, *bounds[number])]
        bounds = bounds + added
        reading = _joined([reading, self._read(text[start:end] for start, end in added)])
        order = sorted(set(range(len(bounds))) - echoed.keys(), key=bounds.__getitem__)
        return [bounds[number] for number in order], PassageScores(*(column[order] for column in reading))

    def _terms(self, text: str, suspects: list[Span]) -> tuple[Span, ...]:
        """The words of these passages that would score highest alone."""
        found = {
            word[0].lower(): (word, suspect.category)
            for suspect in suspects
            for word in WORD.finditer(text, suspect.start, suspect.end)
        }
        if not found:
            return ()
        chances = probabilities(self._read(found).logits)
        terms = [
            Span(*word.span(), category, float(alone[OUTPUTS.index(category)]))
            for (word, category), alone in zip(found.values(), chances, strict=True)
        ]
        return tuple(
            sorted((term for term in terms if term.score > 0.3), key=lambda term: -term.score)[:TERMS]
        )


def _joined(parts: Iterable[PassageScores]) -> PassageScores:
    return PassageScores(*map(np.concatenate, zip(*parts, strict=True)))


def _suspects(bounds: Bounds, reading: PassageScores) -> tuple[Span, ...]:
    """Harm comes in sections, so a passage among suspects is more suspect itself."""
    own = probabilities((reading.logits - HANDICAP).max(axis=1))
    beside = np.pad(own, 1)
    order = np.argsort(-own * (1 + beside[:-2] + beside[2:]), kind="stable")[:SUSPECTS]
    chances = probabilities(reading.logits[order])
    return tuple(
        Span(bounds[number][0], bounds[number][1], OUTPUTS[each.argmax()], float(each.max()))
        for number, each in zip(order, chances, strict=True)
    )
