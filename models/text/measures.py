"""From the scores of passages to the few numbers about a page that the combiner weighs."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poesia.core.categories import CATEGORIES, Remedy
from poesia.models.text.lexicon import LISTS
from poesia.models.text.light import Floats

SECTION = 4  # passages
SUREST = 6.0  # logit; beyond it a passage is no more telling
TELLING_LISTS = ("swear", "slur")
SUSPECTS = 10
# In logits. What needs a second reading less must not crowd out the rest.
HANDICAPS = {Remedy.REMOVE: 0, Remedy.BLOCK: 1, Remedy.MASK: 2}
FEWEST_READ, MOST_READ = (
    250,
    1700,
)  # characters that the encoder reads; the passage that passes them is the last

type Array = NDArray[np.float64]


class PassageScores(NamedTuple):
    """The light model's reading, with a row for each passage."""

    logits: Floats  # by output
    listed: Floats  # words, by list
    words: Floats


class Suspect(NamedTuple):
    number: int
    category: str
    score: float


def probabilities(logits: Floats) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30, dtype=np.float64)))


def suspects(outputs: Sequence[str], logits: Floats) -> list[Suspect]:
    """The most suspect first. Harm comes in sections, so a passage among suspects is more suspect itself."""
    handicaps = [HANDICAPS[CATEGORIES[name].remedy] if name in CATEGORIES else np.inf for name in outputs]
    ranking = logits - np.array(handicaps, np.float32)
    own = probabilities(ranking.max(axis=1))
    beside = np.pad(own, 1)
    order = np.argsort(-own * (1 + beside[:-2] + beside[2:]), kind="stable")[:SUSPECTS]
    columns = ranking[order].argmax(axis=1)
    scores = probabilities(logits[order, columns])
    return [Suspect(int(n), outputs[c], float(p)) for n, c, p in zip(order, columns, scores, strict=True)]


def read_closely(
    suspicions: Sequence[float], sizes: Sequence[int], logits_of: Callable[[int], Floats]
) -> Floats:
    """The encoder's logits for the first suspects. It reads on while either model gives it reason."""
    rows, worst = [], 0.0
    for number, suspicion in enumerate(suspicions):
        if sum(sizes[:number]) > FEWEST_READ + (MOST_READ - FEWEST_READ) * max(suspicion, worst):
            break
        rows.append(logits_of(number))
        worst = max(worst, float(probabilities(rows[-1]).max()))
    return np.array(rows)


def light_measures(outputs: Sequence[str], reading: PassageScores, words: float) -> dict[str, float]:
    """`reading` leaves repeated passages out; `words` counts them all."""
    chances = probabilities(reading.logits)
    running = np.cumsum(np.vstack([np.zeros((SECTION, len(outputs))), chances]), axis=0)
    section = (running[SECTION:] - running[:-SECTION]).max(axis=0) / min(SECTION, len(chances))
    share = np.average(chances, axis=0, weights=reading.words + 0.01)
    measures = _by_output(
        outputs, {**_extremes(reading.logits), "section": _logit(section), "share": _logit(share)}
    )
    listed = reading.listed.sum(axis=0)
    for name in TELLING_LISTS:
        count = float(listed[LISTS.index(name)])
        measures[f"{name}.count"] = math.log1p(min(count, 30))
        measures[f"{name}.several"] = min(max(count - 1, 0), 2)
        measures[f"{name}.density"] = math.log1p(min(200 * count / words, 20))
    # A long page has many chances to look bad.
    return measures | {
        "length": math.log(min(max(words, 20), 5000)),
        "words": words,
        "passages": len(chances),
    }


def heavy_measures(
    outputs: Sequence[str], logits: Floats, suspicions: Array, shares: Array
) -> dict[str, float]:
    """For each passage read: its logits, how much the light model suspected it, and its share of the page."""
    chances, bounded = probabilities(logits), np.clip(logits, -SUREST, SUREST, dtype=np.float64)
    return _by_output(
        outputs,
        {
            **_extremes(logits),
            "mean": _logit(chances.mean(axis=0)),
            "balance": np.average(bounded, axis=0, weights=suspicions + 0.01),
            # A few misread lines among many that only looked harmful are a debate, not abuse.
            "cleared": -np.log1p(((1 - chances) * suspicions[:, None]).sum(axis=0)),
            "share": np.log((chances * shares[:, None]).sum(axis=0) + 0.002),
        },
    )


def piece_measures(outputs: Sequence[str], logits: Floats) -> dict[str, float]:
    """Of one passage, as a page of only that passage would have them."""
    return _by_output(outputs, {"worst": np.clip(logits, -SUREST, SUREST, dtype=np.float64)})


def _extremes(logits: Floats) -> dict[str, Array]:
    """The worst passage, and how far the next ones bear it out."""
    ranked = np.sort(probabilities(logits), axis=0)[::-1]
    return {
        "worst": np.clip(logits.max(axis=0), -SUREST, SUREST, dtype=np.float64),
        "second": ranked[1:2].sum(axis=0),
        "others": np.log1p((ranked[2:12] ** 2).sum(axis=0)),
    }


def _logit(chances: Array) -> Array:
    return np.log((chances + 0.002) / (1.002 - chances))


def _by_output(outputs: Sequence[str], measures: Mapping[str, Array]) -> dict[str, float]:
    return {
        f"{output}.{name}": value
        for name, values in measures.items()
        for output, value in zip(outputs, values.round(3).tolist(), strict=True)
    }
