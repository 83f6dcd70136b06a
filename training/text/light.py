"""Fits the light model to probabilities, a teacher's or the labels, by Adagrad."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import batched, chain, count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from poesia.core.languages import READ
from poesia.filters.text.words import WordReader
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import BUCKETS, Bags, Floats, LightModel, parts_of, stems_of, words_and_pairs
from poesia.models.text.outputs import CONCERNS, OUTPUTS
from poesia.training.text.examples import Example
from poesia.training.text.work import in_chunks

LIGHT_OUTPUTS = OUTPUTS[: -len(CONCERNS)]  # what is typed is short, and always gets the encoder
BATCH, PASSES = 4000, 4
RATE, BIAS_RATE, CAUTION = 0.5, 0.2, 0.5  # caution keeps a feature that is seen once from a whole step
EXPERIENCE = 8
WRONG_STEMMER = 0.15  # a page may mix languages, or be too short to tell


class Features(NamedTuple):
    """Kept as factors, so that a word is worked out once however often it comes."""

    words: sparse.csr_array  # passages by distinct words
    parts: sparse.csr_array  # distinct words by buckets
    pairs: sparse.csr_array  # passages by buckets

    @classmethod
    def of(cls, passages: Sequence[Sequence[str]], language: str) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        flat = np.fromiter(map(numbers.__getitem__, chain.from_iterable(passages)), np.int32)
        stems = stems_of(list(numbers), language)
        words, pairs = words_and_pairs(flat, np.array(list(map(len, passages)), np.int32), stems)
        parts = sum(_matrix(each, BUCKETS) for each in parts_of(list(numbers), stems))
        return cls(_matrix(words, len(stems)), parts, _matrix(pairs, BUCKETS))

    def logits(self, model: LightModel) -> Floats:
        logits: Floats = self.words @ (self.parts @ model.weights) + self.pairs @ model.weights + model.bias
        return logits


def _matrix(bags: Bags, columns: int) -> sparse.csr_array:
    ends = np.cumulative_sum(bags.sizes, dtype=np.int32, include_initial=True)
    return sparse.csr_array((bags.weights.repeat(bags.sizes), bags.items, ends), (len(bags.sizes), columns))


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
        words, parts, pairs = zip(
            *(Features.of(list(passages.values()), language) for language, passages in by_language.items()),
            strict=True,
        )
        joined = sparse.block_diag(words, "csr"), sparse.vstack(parts), sparse.vstack(pairs)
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
            np.nan_to_num(expit(features.logits(model)) - targets[numbers, :size]) * weights[numbers, None]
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
    return np.vstack([batch.features.logits(model) for batch in batches])[np.argsort(numbers)]
