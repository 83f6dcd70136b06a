"""The text models, loaded once for all the filters that read with them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import batched
from pathlib import Path

import numpy as np

from poesia.core.categories import CATEGORIES
from poesia.core.errors import PoesiaError
from poesia.core.languages import READ
from poesia.filters.document import Document
from poesia.filters.text.disguises import Unmasker
from poesia.filters.text.vocabulary import Vocabulary
from poesia.filters.text.words import WordReader
from poesia.models.text.combiner import COMBINER_FILE, LANGUAGE, Combiner
from poesia.models.text.files import WORDS_FILE, text_folder, version_of
from poesia.models.text.heavy import HEAVY_FILE, QUICK_FILE, HeavyModel
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import LIGHT_FILE, Floats, LightModel
from poesia.models.text.measures import PassageScores
from poesia.models.text.tokens import TOKENIZER_FILE

PASSAGES_AT_ONCE = 2000  # bounds the memory that a huge page takes
WORTH_READING = -2.6  # the light model's logit under which a passage needs no closer look
REMEMBERED_WORDS = 50_000
REMEMBERED_PASSAGES = 4096  # a site's pages share their teasers and menus


class TextModels:
    def __init__(self, models_dir: Path, version: str) -> None:
        folder = text_folder(models_dir)
        self.version = version
        self.lexicon = Lexicon(folder / WORDS_FILE)
        self.unmasker, self.reader = Unmasker(self.lexicon), WordReader(self.lexicon)
        self.light, self.combiner = LightModel.load(folder), Combiner.load(models_dir)
        # Models trained with `--heavy none` have no encoder, and their combiner never asks for one.
        self.heavy = HeavyModel(folder, self.lexicon) if self.combiner.both else None
        has_quick = self.heavy and (folder / QUICK_FILE).exists()
        self.quick = HeavyModel(folder, self.lexicon, QUICK_FILE) if has_quick else None
        for outputs in (self.light.outputs, (self.heavy or self.light).outputs):
            if missing := [name for name in CATEGORIES if name not in outputs]:
                raise PoesiaError(
                    f"The text models in {folder} do not score {missing[0]}: run `poesia train`"
                )
        if self.heavy and self.quick and self.quick.outputs != self.heavy.outputs:
            raise PoesiaError(
                f"{folder / QUICK_FILE} belongs to other models: delete it, or run `poesia train`"
            )
        self._vocabularies: dict[str, Vocabulary] = {}
        self._logits = lru_cache(REMEMBERED_PASSAGES)(self._encode)

    def read_lightly(self, passages: Iterable[str], language: str) -> PassageScores:
        batches = list(batched(passages, PASSAGES_AT_ONCE)) or [()]
        return joined(self._score(each, language if language in READ else "en") for each in batches)

    def _score(self, passages: Sequence[str], language: str) -> PassageScores:
        if sum(each.size for each in self._vocabularies.values()) > REMEMBERED_WORDS:
            self._vocabularies.clear()
        # It is put back only if all went well, so that a fault cannot spoil later pages.
        if (vocabulary := self._vocabularies.pop(language, None)) is None:
            vocabulary = Vocabulary(self.reader, self.light, language)
        scores = vocabulary.score(passages)
        self._vocabularies[language] = vocabulary
        return scores

    def read_closely(self, passage: str) -> Floats:
        """The encoder's logits."""
        assert self.heavy
        return self._logits(self.heavy, passage)

    def read_quickly(self, passage: str) -> Floats:
        assert self.quick
        return self._logits(self.quick, passage)

    def _encode(self, model: HeavyModel, passage: str) -> Floats:
        return model.logits(tuple(model.encoding.tokens(self.unmasker.plain_text(passage))))


_loaded = lru_cache(1)(TextModels)


def text_models(models_dir: Path) -> TextModels:
    files = WORDS_FILE, LIGHT_FILE, HEAVY_FILE, QUICK_FILE, TOKENIZER_FILE, COMBINER_FILE
    return _loaded(models_dir, version_of(*(text_folder(models_dir) / file for file in files)))


def joined(parts: Iterable[PassageScores]) -> PassageScores:
    return PassageScores(*map(np.concatenate, zip(*parts, strict=True)))


def language_of(document: Document) -> str:
    """Empty if it was not told."""
    return document.reports[LANGUAGE].note if LANGUAGE in document.reports else ""
