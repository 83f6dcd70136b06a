"""Packs tokenised passages side by side into rows, so that a batch mixes lengths and pads little."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ROW = 160  # tokens

type Numbers = NDArray[np.int64]


class Packed(NamedTuple):
    """The first three have a cell for each token."""

    tokens: Numbers
    places: Numbers  # in its own passage
    owners: Numbers  # which of the batch's passages; one past the last for padding
    sizes: Numbers  # of each passage


class Passages:
    def __init__(self, tokenised: Sequence[Sequence[int]]) -> None:
        self._tokens = np.fromiter(chain.from_iterable(tokenised), np.int32)
        self._sizes = np.array(list(map(len, tokenised)))
        self._starts = self._sizes.cumsum() - self._sizes

    def batches(self, numbers: Numbers, tokens: int) -> list[Numbers]:
        """The numbers in their order, cut into runs of about so many tokens."""
        return np.split(numbers, np.flatnonzero(np.diff(self._sizes[numbers].cumsum() // tokens)) + 1)

    def packed(self, numbers: Numbers) -> Packed:
        sizes = self._sizes[numbers]
        owners = np.repeat(np.arange(len(numbers)), sizes)
        places = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
        cells = np.fromiter(_first_cells(sizes.tolist()), np.int64)[owners] + places
        table = np.zeros((3, (cells[-1] // ROW + 1) * ROW), np.int64)
        table[2] = len(numbers)
        table[:, cells] = self._tokens[self._starts[numbers][owners] + places], places, owners
        rows = table.reshape(3, -1, ROW)
        return Packed(rows[0], rows[1], rows[2], sizes)


def _first_cells(sizes: list[int]) -> Iterator[int]:
    cell = 0
    for size in sizes:
        if cell % ROW + size > ROW:
            cell += -cell % ROW
        yield cell
        cell += size
