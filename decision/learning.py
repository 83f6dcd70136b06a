"""What a school has learned, applied to one page.

It lowers only what the text filters said, only on a subject that teachers corrected, and only for a page
that looks no worse than those that they cleared.
"""

from collections.abc import Collection, Mapping

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY
from poesia.core.learning import Subject, likeness, vector_of
from poesia.core.report import Reports
from poesia.decision.pictures import picture_probability
from poesia.decision.signals import with_signals

# Whatever teachers answer, a page that scores above any of these is neither lifted nor learned from.
# Hate is on the same subjects as the replies to it, so only its score tells them apart.
HIGHEST = dict.fromkeys(CATEGORIES, 0.9) | {PORNOGRAPHY: 0.5, HATE: 0.5}


def is_open_to_learning(probabilities: Mapping[str, float]) -> bool:
    return all(probabilities.get(category, 0) <= highest for category, highest in HIGHEST.items())


def with_learning(
    probabilities: Mapping[str, float], reports: Reports, learned: Collection[Subject]
) -> Mapping[str, float]:
    if not (vector := vector_of(reports)) or not is_open_to_learning(probabilities):
        return probabilities
    signs = with_signals({}, reports, words=0)
    lowered = dict(probabilities)
    for subject in (each for each in learned if likeness(vector, each.centre) >= each.reach):
        for category, probability in probabilities.items():
            if probability <= subject.ceilings.get(category, 0) and not signs.get(category):
                # The odds are divided by the number of answers, so a few move little.
                doubted = probability / (probability + subject.answers * (1 - probability))
                lowered[category] = min(lowered[category], doubted)
    if PORNOGRAPHY in lowered:
        lowered[PORNOGRAPHY] = max(lowered[PORNOGRAPHY], picture_probability(reports))
    return lowered
