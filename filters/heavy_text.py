"""Reads the passages that the light filter suspects, for what they mean."""

from functools import lru_cache

import numpy as np

from poesia.core.report import Report, Span
from poesia.core.settings import Settings
from poesia.filters.base import READABLE, Filter, Stage
from poesia.filters.document import Document
from poesia.filters.text.disguises import Unmasker
from poesia.models.text.combiner import HEAVY, LIGHT, Combiner, is_long_and_foreign
from poesia.models.text.files import OUTPUTS, WORDS_FILE, text_folder, version_of
from poesia.models.text.heavy import HEAVY_FILE, HeavyModel
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.measures import heavy_measures, probabilities
from poesia.models.text.tokens import TOKENIZER_FILE

FEWEST_TOKENS, MOST_TOKENS = 12, 280  # for a page; the passage that passes the limit is the last
REMEMBERED_PASSAGES = 4096  # a site's pages share their teasers and menus


class HeavyText(Filter):
    name = HEAVY
    stage = Stage.HEAVY
    kinds = READABLE

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        folder = text_folder(settings.models_dir)
        self.version = version_of(folder / WORDS_FILE, folder / HEAVY_FILE, folder / TOKENIZER_FILE)
        # Models trained with `--heavy none` have no encoder, and their combiner never asks for one.
        if (folder / HEAVY_FILE).exists() or Combiner.load(settings.models_dir).both:
            lexicon = Lexicon(folder / WORDS_FILE)
            model = HeavyModel(folder, lexicon)
            self._unmasker = Unmasker(lexicon)
            self._tokens = model.encoding.tokens
            self._logits = lru_cache(REMEMBERED_PASSAGES)(model.logits)

    def report(self, document: Document) -> Report:
        text, spent, worst = document.page.text, 0, 0.0
        read, rows = [], []
        # In a language that it does not know, the light model finds suspects on any long page.
        trust = 0 if is_long_and_foreign(document.reports) else 1 / 2
        for suspect in document.reports[LIGHT].passages:
            # Tokens are what costs, so it reads on only as far as either model gives it reason to.
            reason = max(trust * suspect.score**2, worst**2)
            if spent < FEWEST_TOKENS + (MOST_TOKENS - FEWEST_TOKENS) * reason:
                tokens = self._tokens(self._unmasker.plain_text(text[suspect.start : suspect.end]))
                spent += len(tokens)
                read.append(suspect)
                rows.append(self._logits(tuple(tokens)))
                worst = max(worst, float(probabilities(rows[-1]).max()))
        if not read:
            return self.abstain("no words")
        logits = np.array(rows)
        chances = probabilities(logits)
        suspicions = np.array([suspect.score for suspect in read])
        shares = np.array([suspect.end - suspect.start for suspect in read]) / len(text)
        passages = [
            Span(suspect.start, suspect.end, OUTPUTS[each.argmax()], float(each.max()))
            for suspect, each in zip(read, chances, strict=True)
        ]
        return Report(
            self.name,
            scores=dict(zip(OUTPUTS, chances.max(axis=0).tolist(), strict=True)),
            measures=heavy_measures(logits, suspicions, shares),
            passages=tuple(sorted(passages, key=lambda passage: -passage.score)),
        )
