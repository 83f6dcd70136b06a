"""Finds the subjects in teachers' corrections, and how far each may be trusted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from poesia.core.categories import CATEGORIES
from poesia.core.learning import VECTOR_SIZE, WORDING_SIZE, Correction, Subject, likeness
from poesia.decision.learning import is_open_to_learning

FEWEST_ANSWERS = 5  # so four careless ones make no subject, and vouch for no score
ALIKE = 0.02  # the mean likeness at which two sets of pages are one subject
ALIKE_IN_MEANING = 0.1  # the same by meaning alone, in which unrelated pages of one style reach 0.07
FEW = 10  # pages, whose likeness may be chance
LEAST_REACH = 0.11  # unrelated pages seldom come so near
REACH = 0.5  # of a typical member's likeness, so that a narrow subject stays narrow
RIGHT_OUTWEIGHS = 5  # answers of "wrong": a miss costs more than a wrong block
SITES_NAMED = 5


def learn(corrections: Sequence[Correction]) -> list[Subject]:
    """The largest subject first."""
    wrong = [each for each in corrections if not each.was_right and is_open_to_learning(each.probabilities)]
    right = [each for each in corrections if each.was_right]
    if len(wrong) < FEWEST_ANSWERS:
        return []
    vectors = np.zeros((len(wrong), VECTOR_SIZE))
    for row, correction in zip(vectors, wrong, strict=True):
        row[list(map(int, correction.vector))] = list(correction.vector.values())
    subjects = [
        _subject([wrong[number] for number in members], vectors[members], right)
        for members in _clusters(vectors)
        if len(members) >= FEWEST_ANSWERS and _is_one_subject(vectors[members])
    ]
    return sorted((each for each in subjects if each.ceilings), key=lambda each: -each.answers)


def _clusters(vectors: NDArray[np.float64]) -> list[NDArray[np.intp]]:
    from scipy.cluster.hierarchy import fclusterdata  # here, as a gateway seldom needs it

    labels = fclusterdata(vectors, 1 - ALIKE, "distance", "cosine", method="average")
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _is_one_subject(vectors: NDArray[np.float64]) -> bool:
    """Not if all that the pages share is one word, such as "part" in their titles, or a few share nothing."""
    count = len(vectors)
    # What each position adds to the mean likeness of two of the pages.
    shared = (vectors.sum(axis=0) ** 2 - (vectors**2).sum(axis=0)) / (count * (count - 1))
    one_word = shared[:WORDING_SIZE].max()
    other_words, meaning = shared[:WORDING_SIZE].sum() - one_word, shared[WORDING_SIZE:].sum()
    return bool(
        meaning >= ALIKE_IN_MEANING or other_words >= (ALIKE if count < FEW else min(ALIKE, one_word))
    )


def _subject(members: list[Correction], vectors: NDArray[np.float64], right: list[Correction]) -> Subject:
    total = vectors.sum(axis=0)
    centre = {str(at): round(value, 4) for at, value in enumerate(_unit(total).tolist()) if value}
    # Each member against the others, as an unseen page will be.
    typical = float(np.median((_unit(total - vectors) * vectors).sum(axis=1)))
    reach = round(max(LEAST_REACH, REACH * typical), 4)
    confirmed = [each for each in right if likeness(each.vector, centre) >= reach]
    ceilings = {name: ceiling for name in CATEGORIES if (ceiling := _ceiling(name, members, confirmed))}
    sites = [site for site, _ in Counter(each.site for each in members).most_common(SITES_NAMED)]
    return Subject(centre, reach, ceilings, len(members), sites)


def _ceiling(category: str, members: list[Correction], confirmed: list[Correction]) -> float:
    """The score up to which lifting does the most good. The few highest may be careless, and are left out."""
    cleared = sorted(each.probabilities.get(category, 0.0) for each in members)
    harmful = [each.probabilities[category] for each in confirmed if each.category == category]
    trusted = cleared[: len(cleared) + 1 - max(FEWEST_ANSWERS, len(cleared) // 10)]
    gains = [
        (count - RIGHT_OUTWEIGHS * sum(score <= ceiling for score in harmful), ceiling)
        for count, ceiling in enumerate(trusted, 1)
    ]
    gain, ceiling = max(gains)
    return ceiling if gain > 0 else 0


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
