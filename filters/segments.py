"""Judges each line of a page by itself, and finds the words that can be masked."""

import re

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.core.report import Report, Span
from poesia.core.settings import Settings
from poesia.filters.base import READABLE, Filter, Stage
from poesia.filters.document import Document
from poesia.filters.text.disguises import WORD, Unmasker
from poesia.filters.text.passages import PASSAGE
from poesia.filters.text.word_memory import WordMemory
from poesia.models.text.files import OUTPUTS, WORDS_FILE, text_folder, version_of
from poesia.models.text.heavy import HEAVY_FILE, HeavyModel
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import LIGHT_FILE, LightModel
from poesia.models.text.measures import probabilities

WORTH_READING, WORTH_REPORTING = 0.1, 0.02
MASKED = {"swear": PROFANITY, "slur": HATE}


class Segments(Filter):
    """A passage has a span for each category that it may belong to."""

    name = "segments"
    stage = Stage.HEAVY
    kinds = READABLE

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        folder = text_folder(settings.models_dir)
        self.version = version_of(folder / WORDS_FILE, folder / LIGHT_FILE, folder / HEAVY_FILE)
        self._lexicon = Lexicon(folder / WORDS_FILE)
        self._light = LightModel(folder, self._lexicon)
        self._heavy = HeavyModel(folder, self._lexicon) if (folder / HEAVY_FILE).exists() else None
        self._memory = WordMemory(self._lexicon, self._light.features)
        self._unmasker = Unmasker(self._lexicon)

    def report(self, document: Document) -> Report:
        text = document.page.text
        found = [each for line in re.finditer(".+", text) for each in PASSAGE.finditer(text, *line.span())]
        if not found:
            return self.abstain("no words")
        light = self._light.read(self._memory.rows(each[0] for each in found)).logits
        passages = []
        for passage, logits in zip(found, light, strict=True):
            if probabilities(logits[:3]).max() > WORTH_READING:
                if self._heavy:
                    tokens = self._heavy.encoding.tokens(self._unmasker.plain_text(passage[0]))
                    logits = self._heavy.logits(tuple(tokens))
                chances = dict(zip(OUTPUTS, probabilities(logits - 1.5).tolist(), strict=True))
                passages += [
                    Span(*passage.span(), name, chances[name])
                    for name in (PORNOGRAPHY, VIOLENCE, HATE)
                    if chances[name] > WORTH_REPORTING
                ]
        terms = [
            Span(*word.span(), MASKED[name], 1.0)
            for word in WORD.finditer(text)
            for name in map(self._lexicon.list_of, self._unmasker.plain_words(word[0])[:1])
            if name in MASKED
        ]
        passages.sort(key=lambda span: -span.score)
        measures = {"characters": float(len(text)), "shown": float(document.page.data_start or len(text))}
        return Report(self.name, measures=measures, passages=tuple(passages), terms=tuple(terms))
