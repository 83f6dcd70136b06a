"""The light model: linear, on hashed runs of letters, Snowball stems and pairs of stems."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import snowballstemmer
from numpy.typing import NDArray

from poesia.core.languages import READ
from poesia.models.text.files import made_by_an_earlier_release

LIGHT_FILE = "light.npz"
BITS = 18
BUCKETS = 2**BITS
RUNS = (3, 4, 6)  # bytes
RUN_WEIGHT, PAIR_WEIGHT = 0.35, 0.7  # against a stem's
LONGEST_WORD = 20  # bytes; a longer one, such as a line of Chinese, counts for no more
PRIME, SCRAMBLE = np.uint32(16777619), np.uint32(2654435761)

type Floats = NDArray[np.float32]
type Hashes = NDArray[np.uint32]
type Numbers = NDArray[np.int32]


class Bags(NamedTuple):
    """A sparse matrix with a row for each passage or word, in which all of a row's items weigh the same."""

    items: Numbers  # the columns of every row, one row after another
    sizes: Numbers
    weights: Floats

    def times(self, matrix: Floats) -> Floats:
        sums, filled = np.zeros((len(self.sizes), matrix.shape[1]), np.float32), self.sizes > 0
        sums[filled] = np.add.reduceat(matrix.take(self.items, axis=0), _starts(self.sizes))
        return sums * self.weights[:, None]


def words_and_pairs(numbers: Numbers, sizes: Numbers, stems: Hashes) -> tuple[Bags, Bags]:
    """Of passages with so many words each. A word's number is its place in `stems`."""
    damping, own = 1 / np.sqrt(sizes + 2, dtype=np.float32), stems.take(numbers)
    before = np.concatenate([own[-1:], own[:-1]])
    before[_starts(sizes)] = 0
    return Bags(numbers, sizes, damping), Bags(
        _bucket(before * PRIME + own + 1), sizes, PAIR_WEIGHT * damping
    )


def stems_of(words: list[str], language: str) -> Hashes:
    stemmed = _stemmer(language if language in READ else "en").stemWords(words)
    return np.fromiter(map(crc32, map(str.encode, stemmed)), np.uint32)


def parts_of(words: list[str], stems: Hashes) -> Iterator[Bags]:
    """The words' stems, then their runs of bytes of each length. A run may take in a space at either end."""
    text = np.frombuffer(" ".join(["", *words, " " * max(RUNS)]).encode(), np.uint8)
    size = len(text) - max(RUNS) - 1  # the places at which a run may start
    is_letter = text != ord(" ")
    lengths = np.diff(np.flatnonzero(~is_letter[: size + 1]).astype(np.int32))  # with one space
    weights = np.minimum(LONGEST_WORD / lengths, 1, dtype=np.float32)
    yield Bags(_bucket(stems), np.ones_like(lengths), weights)
    hashes, is_inside = text[:size].astype(np.uint32), np.ones(size, bool)
    for run in range(2, max(RUNS) + 1):
        hashes = hashes * PRIME + text[run - 1 : size + run - 1]
        if run in RUNS:
            yield Bags(_bucket(hashes[is_inside]), np.maximum(lengths + 2 - run, 0), RUN_WEIGHT * weights)
        is_inside &= is_letter[run - 1 : size + run - 1]


@cache
def _stemmer(language: str) -> Any:
    stemmer = snowballstemmer.stemmer(READ[language].stemmer)
    stemmer.maxCacheSize = 0  # PyStemmer's cache costs ten times what it saves
    return stemmer


def _bucket(hashes: Hashes) -> Numbers:
    return ((hashes * SCRAMBLE) >> (32 - BITS)).view(np.int32)


def _starts(sizes: Numbers) -> NDArray[np.int64]:
    """Where each row begins among the items, leaving out empty rows."""
    return (sizes.cumsum() - sizes)[sizes > 0]


class LightModel(NamedTuple):
    outputs: Sequence[str]
    weights: Floats  # buckets by outputs
    bias: Floats

    def save(self, folder: Path) -> None:
        step = np.abs(self.weights).max(axis=0) / 127 + np.float32(1e-9)
        steps = np.round(self.weights / step).astype(np.int8)
        np.savez_compressed(folder / LIGHT_FILE, outputs=self.outputs, steps=steps, step=step, bias=self.bias)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / LIGHT_FILE, allow_pickle=False) as saved:
            if "outputs" not in saved:
                raise made_by_an_earlier_release(folder)
            return cls(saved["outputs"].tolist(), saved["steps"] * saved["step"], saved["bias"])
