"""Fits the light model to probabilities, a teacher's or the labels, by Adagrad."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from poesia.core.languages import READ
from poesia.filters.text.words import WordReader
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import BUCKETS, Features, Floats, LightModel
from poesia.models.text.outputs import CONCERNS, OUTPUTS
from poesia.training.text.examples import Example
from poesia.training.text.work import in_chunks

LIGHT_OUTPUTS = OUTPUTS[: -len(CONCERNS)]  # what is typed is short, and always gets the encoder
BATCH, PASSES = 4000, 4
RATE, BIAS_RATE, CAUTION = 0.5, 0.2, 0.5  # caution keeps a feature that is seen once from a whole step
EXPERIENCE = 8
WRONG_STEMMER = 0.15  # a page may mix languages, or be too short to tell


class Batch(NamedTuple):
    numbers: NDArray[np.intp]  # of its examples
    features: Features


def light_batches(examples: Sequence[Example], lexicon: Lexicon, seed: int) -> list[Batch]:
    chance = random.Random(seed)
    items = [
        (number, each.text, chance.choice(list(READ)) if chance.random() < WRONG_STEMMER else each.language)
        for number, each in enumerate(examples)
    ]
    chance.shuffle(items)
    return list(chain.from_iterable(in_chunks(partial(_batches, lexicon), items)))


def _batches(lexicon: Lexicon, items: Sequence[tuple[int, str, str]]) -> list[Batch]:
    reader, made = WordReader(lexicon), []
    for batch in batched(items, BATCH):
        by_language: dict[str, dict[int, list[str]]] = defaultdict(dict)
        for number, text, language in batch:
            by_language[language if language in READ else "en"][number] = reader.words(text)
        words, parts, pairs, listed = zip(
            *(Features.of(list(passages.values()), language) for language, passages in by_language.items()),
            strict=True,
        )
        joined = (
            sparse.block_diag(words, "csr"),
            sparse.vstack(parts),
            sparse.vstack(pairs),
            np.vstack(listed),
        )
        made.append(Batch(np.array(list(chain(*by_language.values()))), Features(*joined)))
    return made


def train_light(
    batches: Sequence[Batch], targets: Floats, weights: Floats, start: LightModel | None = None
) -> LightModel:
    """`targets` has a row for each example, with NaN where there is nothing to learn."""
    size = len(LIGHT_OUTPUTS)
    model = start or LightModel(
        LIGHT_OUTPUTS, np.zeros((BUCKETS, size), np.float32), np.full(size, -4, np.float32)
    )
    squares, bias_squares = np.full_like(model.weights, CAUTION), np.full_like(model.bias, CAUTION)
    if start:  # it has seen much already, so it moves less
        squares, bias_squares = squares * EXPERIENCE, bias_squares + 1e6
    for numbers, features in chain.from_iterable([batches] * PASSES):
        errors = (
            np.nan_to_num(expit(model.logits(features)) - targets[numbers, :size]) * weights[numbers, None]
        )
        slopes = features.parts.T @ (features.words.T @ errors) + features.pairs.T @ errors
        for values, slope, seen, rate in (
            (model.weights, slopes, squares, RATE),
            (model.bias, errors.sum(axis=0), bias_squares, BIAS_RATE),
        ):
            seen += slope**2
            values -= rate * slope / np.sqrt(seen)
    return model


def light_logits(model: LightModel, batches: Sequence[Batch]) -> Floats:
    """Of every example, in their order."""
    numbers = np.concatenate([batch.numbers for batch in batches])
    return np.vstack([model.logits(batch.features) for batch in batches])[np.argsort(numbers)]
