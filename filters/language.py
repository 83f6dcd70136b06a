"""Which language a page is in, and whether the light model knows it."""

import heapq

from poesia.core.languages import READ
from poesia.core.report import Report
from poesia.core.settings import Settings
from poesia.filters.base import READABLE, Filter, Stage
from poesia.filters.document import Document
from poesia.models.text.combiner import LANGUAGE
from poesia.models.text.files import text_folder
from poesia.models.text.languages import Identifier

SHORTEST = 20  # characters; on less, langid only guesses
SAMPLED_LINES, SAMPLED_CHARACTERS = 4, 120


class Language(Filter):
    name = LANGUAGE
    stage = Stage.LIGHT
    kinds = READABLE

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._identifier = Identifier(text_folder(settings.models_dir))

    def report(self, document: Document) -> Report:
        # The longest lines are prose; the first are menus.
        lines = heapq.nlargest(SAMPLED_LINES, document.page.text.splitlines(), key=len)
        sample = " ".join(line[:SAMPLED_CHARACTERS] for line in lines).lower()
        if len(sample) < SHORTEST:
            return self.abstain()
        language = self._identifier.identify(sample)
        return Report(self.name, measures={"modelled": float(language in READ)}, note=language)
