"""What a school has learned, applied to one page.

It lowers only what the text filters said, only on a subject that teachers corrected, and only for a page
that looks no worse than those that they cleared.
"""

import math
from collections.abc import Collection, Mapping

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY, SELF_HARM
from poesia.core.learning import Subject, likeness, vector_of
from poesia.core.report import Reports
from poesia.core.verdict import Signal
from poesia.decision.pictures import picture_probability
from poesia.decision.signals import signal, with_signals, with_weights

TEACHERS = "teachers-answers"
# Whatever teachers answer, a page that scores above any of these is neither lifted nor learned from.
# Hate is on the same subjects as the replies to it, so only its score tells them apart.
HIGHEST = dict.fromkeys(CATEGORIES, 0.9) | {PORNOGRAPHY: 0.5, HATE: 0.5, SELF_HARM: 0.5}


def is_open_to_learning(probabilities: Mapping[str, float]) -> bool:
    return all(probabilities.get(category, 0) <= highest for category, highest in HIGHEST.items())


def with_learning(
    probabilities: Mapping[str, float], reports: Reports, learned: Collection[Subject]
) -> tuple[Mapping[str, float], list[Signal]]:
    """The probabilities, and the signals that lowered them."""
    if not (vector := vector_of(reports)) or not is_open_to_learning(probabilities):
        return probabilities, []
    signs = with_signals({}, reports, words=0)
    subjects = [each for each in learned if likeness(vector, each.centre) >= each.reach]
    signals = []
    for category, probability in probabilities.items():
        answers = [each.answers for each in subjects if 0 < probability <= each.ceilings.get(category, 0)]
        if answers and not signs.get(category):
            signals.append(signal(TEACHERS, category, math.log(max(answers))))
    lowered = with_weights(probabilities, signals)
    if PORNOGRAPHY in lowered:
        lowered[PORNOGRAPHY] = max(lowered[PORNOGRAPHY], picture_probability(reports))
    return lowered, [each for each in signals if lowered[each.category] != probabilities[each.category]]
