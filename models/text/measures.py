"""From the scores of passages to the few numbers about a page that the combiner weighs."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from poesia.models.text.files import OUTPUTS
from poesia.models.text.lexicon import LISTS
from poesia.models.text.light import Floats, PassageScores

SECTION = 4  # passages
SUREST = 6.0  # logit; beyond it a passage is no more telling
TELLING_LISTS = ("explicit", "sexual", "swear", "slur")


def probabilities(logits: Floats) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30, dtype=np.float64)))


def light_measures(reading: PassageScores, words: float) -> dict[str, float]:
    """`reading` leaves repeated passages out; `words` counts them all."""
    chances = probabilities(reading.logits)
    running = np.cumsum(np.vstack([np.zeros((SECTION, len(OUTPUTS))), chances]), axis=0)
    section = (running[SECTION:] - running[:-SECTION]).max(axis=0) / min(SECTION, len(chances))
    measures = _by_category(
        {
            **_extremes(reading.logits),
            "section": _logit(section),
            "share": _logit((chances * reading.words[:, None]).sum(axis=0) / reading.words.sum()),
        }
    )
    listed = reading.listed.sum(axis=0)
    for name in TELLING_LISTS:
        count = float(listed[LISTS.index(name)])
        measures[f"{name}.count"] = math.log1p(min(count, 30))
        measures[f"{name}.several"] = min(max(count - 1, 0), 2)
        measures[f"{name}.density"] = math.log1p(min(200 * count / words, 20))
    # A long page has many chances to look bad, and a few words are too few to be sure of.
    lengths = {"length": math.log(min(words, 5000)), "length.first": math.log(min(words, 20))}
    return measures | lengths | {"words": words}


def heavy_measures(
    logits: Floats, suspicions: NDArray[np.float64], shares: NDArray[np.float64]
) -> dict[str, float]:
    """For each passage read: its logits, how much the light model suspected it, and its share of the page."""
    chances, bounded = probabilities(logits), np.clip(logits, -SUREST, SUREST, dtype=np.float64)
    return _by_category(
        {
            **_extremes(logits),
            "mean": chances.mean(axis=0),
            "confirmed": np.average(chances, axis=0, weights=suspicions**3 + 0.002),
            "balance": np.average(bounded, axis=0, weights=suspicions**2 + 0.01),
            # A few misread lines among many that only looked harmful are a debate, not abuse.
            "cleared": -np.log1p(((1 - chances) * suspicions[:, None]).sum(axis=0)),
            "share": np.log((chances * shares[:, None]).sum(axis=0) + 0.002),
        }
    )


def _extremes(logits: Floats) -> dict[str, NDArray[np.float64]]:
    """The worst passage, and how far the next ones bear it out."""
    ranked = np.sort(probabilities(logits), axis=0)[::-1]
    return {
        "worst": np.clip(logits.max(axis=0), -SUREST, SUREST, dtype=np.float64),
        "second": (ranked[1:2] ** 2).sum(axis=0),
        "others": np.log1p((ranked[2:12] ** 2).sum(axis=0)),
    }


def _logit(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log((chances + 0.002) / (1.002 - chances))


def _by_category(measures: Mapping[str, NDArray[np.float64]]) -> dict[str, float]:
    return {
        f"{category}.{name}": value
        for name, values in measures.items()
        for category, value in zip(OUTPUTS, values.tolist(), strict=True)
    }
