"""Looks for skin, for pictures whose colours cannot tell, and quickly for any sign of a torso."""

from itertools import chain

import cv2
import numpy as np

from poesia.core.report import Report
from poesia.core.settings import Settings
from poesia.filters.base import Filter, Stage
from poesia.filters.document import Document
from poesia.filters.pictures import WITH_PICTURES, pictures_in
from poesia.models.picture_gate import WITH_QUICK_LOOK, reaches
from poesia.models.pictures import Pixels
from poesia.models.pictures.detector import shared_detector
from poesia.models.pictures.skin import SkinModel

SIDE = 64
SPECK = np.ones((2, 2), np.uint8)
NEAR_BLACK, NEAR_WHITE = 16, 240  # backgrounds and ink, which say nothing about colour
LEAST_SUBJECT = 0.15  # of the picture: the soft edges of lettering are not a grey photograph
GREY_CHROMA = 12  # the most by which the channels of a grey pixel differ
HUES, TINT_WIDTH = 180, 15  # OpenCV counts hue in steps of two degrees
FLAT_SHADING = 12  # standard deviation of brightness


class LightImage(Filter):
    """Each measure runs from 0 to 1, the highest in any picture of the document."""

    name = "light-image"
    stage = Stage.LIGHT
    kinds = WITH_PICTURES

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.skin = SkinModel(settings.models_dir)
        self.detector = None if settings.picture_model else shared_detector()
        self.version = self.skin.version + (self.detector.version if self.detector else "")

    def report(self, document: Document) -> Report:
        highest: dict[str, float] = {}
        for view in chain.from_iterable(pictures_in(document)):
            measures = self._colours(view)
            # Once the full look is certain, a quick one would be wasted.
            if self.detector and not any(reaches(each, WITH_QUICK_LOOK) for each in (measures, highest)):
                measures["torso"] = self.detector.glance(view)
            highest |= {name: max(value, highest.get(name, 0)) for name, value in measures.items()}
        if not highest:
            return self.abstain("no picture larger than an icon")
        return Report(self.name, measures=highest)

    def _colours(self, view: Pixels) -> dict[str, float]:
        small = np.asarray(cv2.resize(view, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR), np.uint8)
        skin = self.skin.mask(small)
        return _skin_regions(skin) | _lack_of_colour(small, skin)


def _skin_regions(mask: Pixels) -> dict[str, float]:
    _, _, regions, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_OPEN, SPECK))
    shares = regions[1:, cv2.CC_STAT_AREA] / mask.size  # the first region is all that is not skin
    return {"skin": float(shares.sum()), "largest_region": float(shares.max(initial=0))}


def _lack_of_colour(pixels: Pixels, skin: Pixels) -> dict[str, float]:
    """How much of the subject is grey, and how much is shades of one hue that would hide skin."""
    brightness = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    subject = (brightness > NEAR_BLACK) & (brightness < NEAR_WHITE)
    grey = subject & (cv2.multiply(saturation, value, scale=1 / 255) <= GREY_CHROMA)
    coloured = subject & ~grey & (skin == 0)
    commonest = np.bincount(hue[coloured].astype(np.uint8), minlength=HUES).argmax()
    tinted = coloured & ((hue.astype(np.int16) - commonest + TINT_WIDTH) % HUES <= 2 * TINT_WIDTH)
    shaded = tinted.any() and brightness[tinted].std() > FLAT_SHADING
    area = max(subject.sum(), LEAST_SUBJECT * subject.size)
    return {"grey": float(grey.sum() / area), "tint": float((tinted | grey).sum() / area) if shaded else 0.0}
