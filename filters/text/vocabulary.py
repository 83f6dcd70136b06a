"""Applies the light model, working out each word's own part of the logits only when it is first met."""

import struct
from collections.abc import Sequence

import numpy as np

from poesia.filters.text.words import WordReader, written_words
from poesia.models.text.lexicon import LISTS
from poesia.models.text.light import LightModel, parts_of, stems_of, words_and_pairs
from poesia.models.text.measures import PassageScores

LONGEST_REMEMBERED = 40
NUMBER = struct.Struct("i")
LIST_NUMBERS = {name.upper(): NUMBER.pack(number) for number, name in enumerate(LISTS)}


class Vocabulary(dict[str, bytes]):
    """For one language. Maps a word as written to the packed numbers of the words that it reads as."""

    def __init__(self, reader: WordReader, model: LightModel, language: str) -> None:
        self._read, self._model, self._language = reader.read, model, language
        self._new = list(LIST_NUMBERS)  # numbered, but not yet in the arrays
        self._stems, self._logits = np.zeros(0, np.uint32), np.zeros((0, len(model.outputs)), np.float32)
        self.size = 0  # of the arrays, in use

    def __missing__(self, written: str) -> bytes:
        numbers = b""
        for word in self._read(written):
            if word in LIST_NUMBERS:
                numbers += LIST_NUMBERS[word]
            else:
                numbers += NUMBER.pack(self.size + len(self._new))
                self._new.append(word)
        if len(written) <= LONGEST_REMEMBERED:
            self[written] = numbers
        return numbers

    def score(self, passages: Sequence[str]) -> PassageScores:
        packed = [b"".join(map(self.__getitem__, written_words(passage))) for passage in passages]
        numbers = np.frombuffer(b"".join(packed), np.int32)
        sizes = np.fromiter(map(len, packed), np.int32) // NUMBER.size
        if self._new:
            self._add_new_words()
        words, pairs = words_and_pairs(numbers, sizes, self._stems)
        listed, places = np.zeros((len(sizes), len(LISTS)), np.float32), np.flatnonzero(numbers < len(LISTS))
        np.add.at(listed, (sizes.cumsum().searchsorted(places, "right"), numbers[places]), 1)
        logits = words.times(self._logits) + pairs.times(self._model.weights) + self._model.bias
        return PassageScores(logits, listed, sizes.astype(np.float32) - listed.sum(axis=1) / 2)

    def _add_new_words(self) -> None:
        if (end := self.size + len(self._new)) > len(self._stems):
            self._stems.resize(rows := end * 3 // 2, refcheck=False)
            self._logits.resize((rows, self._logits.shape[1]), refcheck=False)
        self._stems[self.size : end] = stems = stems_of(self._new, self._language)
        self._logits[self.size : end] = sum(
            each.times(self._model.weights) for each in parts_of(self._new, stems)
        )
        self.size, self._new = end, []
