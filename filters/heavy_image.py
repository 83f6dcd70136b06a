"""Shows every picture of a document to a nudity detector, or to the school's own classifier."""

import hashlib

from poesia.core.categories import PORNOGRAPHY
from poesia.core.content import Kind
from poesia.core.errors import TooLarge
from poesia.core.report import Report
from poesia.core.settings import Settings
from poesia.filters.base import Filter, Stage
from poesia.filters.document import Document
from poesia.filters.pictures import WITH_PICTURES, pictures_in
from poesia.models.pictures import Pixels
from poesia.models.pictures.classifier import Classifier
from poesia.models.pictures.detector import shared_detector

# No view is skipped, or decoys could hide a picture. Later ones get a quicker look, up to a limit.
CAREFUL_LOOKS, MAX_LOOKS = 48, 400
REMEMBERED_VIEWS = 4096  # a site embeds the same logo in every page


class HeavyImage(Filter):
    """Scores the worst picture, and says among how many."""

    name = "heavy-image"
    stage = Stage.HEAVY
    kinds = WITH_PICTURES

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.model = Classifier(settings.picture_model) if settings.picture_model else shared_detector()
        self.version = self.model.version
        self._remembered: dict[tuple[object, ...], float] = {}

    def report(self, document: Document) -> Report:
        scores: list[float] = []
        pictures = 0
        # A picture by itself is remembered in the cache.
        look = self.model.probability if document.content.kind is Kind.PICTURE else self._probability
        for views in pictures_in(document):
            pictures += 1
            if len(scores) + len(views) > MAX_LOOKS:
                raise TooLarge(f"it holds more than {MAX_LOOKS} pictures")
            for view in views:
                scores.append(look(view, quick=len(scores) >= CAREFUL_LOOKS))
        if not scores:
            return self.abstain("no picture larger than an icon")
        return Report(
            self.name,
            scores={PORNOGRAPHY: max(scores)},
            measures={"pictures": float(pictures), "views": float(len(scores))},
            note=self.model.name,
        )

    def _probability(self, view: Pixels, *, quick: bool) -> float:
        if len(self._remembered) >= REMEMBERED_VIEWS:
            self._remembered.clear()
        key = hashlib.sha256(view.tobytes()).digest(), view.shape, quick
        if key not in self._remembered:
            self._remembered[key] = self.model.probability(view, quick=quick)
        return self._remembered[key]
