"""The light model: linear, on hashed runs of letters, Snowball stems and pairs of stems."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import snowballstemmer
from numpy.typing import NDArray
from scipy.sparse import csr_array

from poesia.core.languages import READ
from poesia.models.text.files import made_by_an_earlier_release
from poesia.models.text.lexicon import LISTS

LIGHT_FILE = "light.npz"
BITS = 18
BUCKETS = 2**BITS
RUNS = (3, 4, 6)  # bytes
RUN_WEIGHT, PAIR_WEIGHT = 0.35, 0.7  # against a stem's
LONGEST_WORD = 20  # bytes; a longer one, such as a line of Chinese, counts for no more
PRIME, SCRAMBLE = np.uint32(16777619), np.uint32(2654435761)

type Floats = NDArray[np.float32]


class Features(NamedTuple):
    """Kept as factors, so that a word is worked out once however often it comes."""

    words: csr_array  # passages by distinct words
    parts: csr_array  # distinct words by buckets
    pairs: csr_array  # passages by buckets
    listed: Floats  # passages by word lists: counts

    @classmethod
    def of(cls, passages: Sequence[Sequence[str]], language: str) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        flat = np.fromiter(map(numbers.__getitem__, chain.from_iterable(passages)), np.int32)
        sizes = np.array(list(map(len, passages)), np.int32)
        ends, owners = np.append(0, sizes.cumsum()), np.repeat(np.arange(len(sizes)), sizes)
        damping = (1 / np.sqrt(sizes + 2, dtype=np.float32))[owners]
        stemmed = _stemmer(language if language in READ else "en").stemWords(list(numbers))
        stems = np.fromiter(map(crc32, map(str.encode, stemmed)), np.uint32)
        before = np.roll(stems[flat], 1)
        before[ends[:-1][sizes > 0]] = 0
        listed = [
            np.bincount(owners[flat == numbers.get(name.upper(), -1)], None, len(sizes)) for name in LISTS
        ]
        return cls(
            csr_array((damping, flat, ends), (len(sizes), len(stems))),
            _parts(list(numbers), stems),
            csr_array(
                (PAIR_WEIGHT * damping, _bucket(before * PRIME + stems[flat] + 1), ends),
                (len(sizes), BUCKETS),
            ),
            np.array(listed, np.float32).T,
        )

    def times(self, weights: Floats) -> Floats:
        product: Floats = self.words @ (self.parts @ weights) + self.pairs @ weights
        return product


@cache
def _stemmer(language: str) -> Any:
    stemmer = snowballstemmer.stemmer(READ[language].stemmer)
    stemmer.maxCacheSize = 0  # PyStemmer's cache costs ten times what it saves
    return stemmer


def _bucket(hashes: NDArray[np.uint32]) -> NDArray[np.int32]:
    return ((hashes * SCRAMBLE) >> (32 - BITS)).astype(np.int32)


def _parts(words: list[str], stems: NDArray[np.uint32]) -> csr_array:
    """Each word's stem, and its runs of bytes, which may take in the space at either end."""
    text = np.frombuffer(" ".join(["", *words, " " * max(RUNS)]).encode(), np.uint8)
    size = len(text) - max(RUNS) - 1  # the places at which a run may start
    is_space = text == ord(" ")
    hashes, is_inside = text[:size].astype(np.uint32), np.ones(size, bool)
    columns, kept = [np.zeros(size, np.uint32)], [is_space[:size]]
    columns[0][kept[0]] = stems
    for length in range(2, max(RUNS) + 1):
        hashes = hashes * PRIME + text[length - 1 : size + length - 1]
        if length in RUNS:
            columns.append(hashes)
            kept.append(is_inside)
        is_inside = is_inside & ~is_space[length - 1 : size + length - 1]
    is_kept = np.column_stack(kept)
    spaces = np.flatnonzero(is_space[: size + 1])
    lengths = np.diff(spaces)
    scales = np.repeat(np.minimum(LONGEST_WORD / lengths, 1), lengths)[:, None]
    values = (scales * [1, *[RUN_WEIGHT] * len(RUNS)]).astype(np.float32)
    starts = np.append(0, is_kept.cumsum())[spaces * is_kept.shape[1]]
    return csr_array(
        (values[is_kept], _bucket(np.column_stack(columns)[is_kept]), starts), (len(words), BUCKETS)
    )


class LightModel(NamedTuple):
    outputs: Sequence[str]
    weights: Floats  # buckets by outputs
    bias: Floats

    def logits(self, features: Features) -> Floats:
        return features.times(self.weights) + self.bias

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
