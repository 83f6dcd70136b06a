"""What the two picture filters' reports mean. The light one only ever decides who looks next."""

import math

from poesia.core.categories import PORNOGRAPHY
from poesia.core.report import Reports
from poesia.models.picture_gate import needs_full_look

LIGHT, HEAVY = "light-image", "heavy-image"
MAX_CROWD_DISCOUNT = 4


def picture_in_doubt(reports: Reports) -> bool:
    """Should the heavy picture filter look? Without the light one, nothing has cleared the picture."""
    return LIGHT not in reports or needs_full_look(reports[LIGHT].measures)


def picture_probability(reports: Reports) -> float:
    """The probability of pornography, which is 0 unless the heavy filter scored.

    A page of thumbnails has many chances of a false alarm, so the odds of its worst are divided by the
    root of their number. That has a ceiling, or padding a page with harmless pictures would hide any other.
    """
    if HEAVY not in reports:
        return 0.0
    worst = reports[HEAVY].scores.get(PORNOGRAPHY, 0.0)
    discount = min(math.sqrt(reports[HEAVY].measures.get("pictures", 1)), MAX_CROWD_DISCOUNT)
    return worst / (worst + discount * (1 - worst))
