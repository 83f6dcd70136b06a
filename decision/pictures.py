"""What the two picture filters' reports mean. The light one only ever decides who looks next."""

import math

from poesia.core.categories import PORNOGRAPHY
from poesia.core.report import Reports
from poesia.core.verdict import Signal
from poesia.decision.signals import signals_named, with_weights
from poesia.models.picture_gate import needs_full_look

LIGHT, HEAVY = "light-image", "heavy-image"
LARGEST_CROWD = 16


def picture_in_doubt(reports: Reports) -> bool:
    """Should the heavy picture filter look? Without the light one, nothing has cleared the picture."""
    return LIGHT not in reports or needs_full_look(reports[LIGHT].measures)


def picture_probability(reports: Reports) -> float:
    """The probability of pornography, which is 0 unless the heavy filter scored."""
    scores = reports[HEAVY].scores if HEAVY in reports else {}
    return with_weights(scores, picture_signals(reports)).get(PORNOGRAPHY, 0.0)


def picture_signals(reports: Reports) -> list[Signal]:
    """The crowd has a ceiling, or padding a page with harmless pictures would hide any other."""
    count = reports[HEAVY].measures.get("pictures", 1) if HEAVY in reports else 1
    return signals_named("picture-crowd", math.log(min(count, LARGEST_CROWD))) if count > 1 else []
