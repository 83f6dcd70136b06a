"""Judges each line of a page by itself, and finds the words that can be masked."""

import math
import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from poesia.core.categories import CATEGORIES, HATE, PROFANITY, Remedy
from poesia.core.report import Report, Span
from poesia.filters.base import Stage
from poesia.filters.document import Document
from poesia.filters.text.base import TextFilter
from poesia.filters.text.close_reader import CloseReader
from poesia.filters.text.disguises import WORD
from poesia.filters.text.passages import PASSAGE
from poesia.filters.text.reading import WORTH_READING, language_of
from poesia.models.text.combiner import HEAVY, weigh
from poesia.models.text.lexicon import LISTS
from poesia.models.text.light import Floats
from poesia.models.text.measures import piece_measures
from poesia.models.text.outputs import INSULT

REMOVABLE = [name for name, category in CATEGORIES.items() if category.remedy is Remedy.REMOVE]
MASKED = {"swear": PROFANITY, "slur": HATE}  # by word list
MOST_READ = 400  # passages that the encoder reads, the most suspect first; the light model judges the rest
USUAL_SHARE = 0.03  # of harmful passages, for which their probabilities are calibrated
WORTH_REPORTING = 0.02
MEANT_RUDELY = 0.2  # the probability of abuse at which a word that has an innocent sense is masked
PLAINLY = 0.7  # harmful
LINE, SENTENCE = re.compile(".+"), re.compile(r"\S.*?(?:[.!?…](?=\s)|$)")


class Segments(TextFilter):
    """A passage has a span for each category that it may be of. An insult without an oath is profanity."""

    name = "segments"
    stage = Stage.HEAVY

    def report(self, document: Document) -> Report:
        text, language = document.page.text, language_of(document)
        places: dict[str, list[int]] = {}
        for line in LINE.finditer(text):
            for passage in PASSAGE.finditer(text, *line.span()):
                places.setdefault(passage[0], []).append(passage.start())
        if not places:
            return self.abstain("no words")
        texts = [each for each in places if each not in document.harmless]
        reading = self.models.read_lightly(texts, language)
        suspicion = self._suspicion(reading.logits)
        has_words = reading.listed[:, [LISTS.index(name) for name in MASKED]].any(axis=1)
        suspects = np.flatnonzero(has_words | (suspicion > WORTH_READING))
        passages, terms, found = [], [], 0.0
        reader = CloseReader(self.models, len(places), [*REMOVABLE, INSULT])
        for rank, number in enumerate(suspects[np.argsort(-suspicion[suspects], kind="stable")]):
            least = WORTH_READING - _rarity(found, len(places))
            if suspicion[number] <= least and not has_words[number]:
                continue
            piece, closely = texts[number], rank < MOST_READ and suspicion[number] > least
            chances = self._chances(piece, reading.logits[number], reader if closely else None)
            found += max(chances.values()) ** 2
            spans = [Span(0, len(piece), *each) for each in chances.items()]
            spans += self._worst_sentence(piece, language, chances, reader) if closely else ()
            words = list(self._masked(piece, language, chances)) if has_words[number] else []
            spans = [
                span
                for span in spans
                if span.score > WORTH_REPORTING and not (span.category == PROFANITY and words)
            ]
            passages += _at_each(places[piece], spans)
            terms += _at_each(places[piece], words)
        passages.sort(key=lambda span: -span.score)
        measures = {"characters": float(len(text)), "shown": float(document.page.data_start or len(text))}
        measures["rarity"] = _rarity(found, len(places))
        return Report(self.name, measures=measures, passages=tuple(passages), terms=tuple(sorted(terms)))

    def _suspicion(self, logits: Floats) -> Floats:
        outputs = self.models.light.outputs
        removable = logits[:, [outputs.index(name) for name in REMOVABLE]].max(axis=1)
        return np.maximum(removable, logits[:, outputs.index(INSULT)] - 1)

    def _worst_sentence(
        self, piece: str, language: str, chances: dict[str, float], reader: CloseReader
    ) -> list[Span]:
        """Harmless sentences may drown one that is not. It counts if it is plainly worse than the whole."""
        if len(sentences := list(SENTENCE.finditer(piece))) < 2 or max(chances.values()) > PLAINLY:
            return []
        logits = self.models.read_lightly((each[0] for each in sentences), language).logits
        suspicion = self._suspicion(logits)
        if suspicion[worst := suspicion.argmax()] < 0:
            return []
        alone = self._chances(sentences[worst][0], logits[worst], reader)
        return [Span(0, len(piece), name, chance) for name, chance in alone.items() if chance > PLAINLY]

    def _chances(self, piece: str, light: Floats, reader: CloseReader | None) -> dict[str, float]:
        """If no encoder reads it, the light model's logits stand in."""
        measures = {HEAVY: piece_measures(self.models.light.outputs, light)}
        if reader and self.models.heavy:
            logits = reader.read(piece, float(self._suspicion(light[None])[0]))
            measures = {HEAVY: piece_measures(self.models.heavy.outputs, logits)}
        chance_of = partial(weigh, self.models.combiner.piece, measures=measures)
        return {name: chance_of(name) for name in REMOVABLE} | {PROFANITY: chance_of(INSULT)}

    def _masked(self, piece: str, language: str, chances: dict[str, float]) -> Iterator[Span]:
        """A word that is innocent in some sense, or may be in this language, is masked only in abuse."""
        lexicon, abuse = self.models.lexicon, max(chances.values())
        for written in WORD.finditer(piece):
            for word in self.models.unmasker.plain_words(written[0].replace("İ", "i")):
                if (name := lexicon.list_of(word)) in MASKED and (
                    abuse > MEANT_RUDELY or lexicon.is_plainly_rude(word, language)
                ):
                    yield Span(*written.span(), MASKED[name], 1.0)
                    break


def _rarity(found: float, passages: int) -> float:
    """How much rarer than usual harm is here, in log-odds. A long page has many chances to look bad."""
    return min(0, math.log((found + 1) / (USUAL_SHARE * passages)))


def _at_each(starts: list[int], spans: list[Span]) -> list[Span]:
    return [span._replace(start=at + span.start, end=at + span.end) for at in starts for span in spans]
