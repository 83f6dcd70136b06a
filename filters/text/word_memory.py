"""From passages to the light model's rows. Working a word out costs fifty times more than looking it up."""

from collections.abc import Iterable
from itertools import chain

from poesia.filters.text.disguises import WORD, Unmasker
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import Features

REMEMBERED_WORDS, LONGEST_REMEMBERED = 100_000, 40


class WordMemory:
    def __init__(self, lexicon: Lexicon, features: Features) -> None:
        self._plain_words = Unmasker(lexicon).plain_words
        self._features = features
        self._known: dict[str, bytes] = {}

    def rows(self, passages: Iterable[str]) -> list[bytes]:
        known = self._known
        if len(known) >= REMEMBERED_WORDS:
            known.clear()
        # In lower case, İ would become two characters, and hide spaced letters.
        words = [WORD.findall(passage.replace("İ", "i").lower()) for passage in passages]
        new = {written: self._plain_words(written) for written in set().union(*words).difference(known)}
        worked_out = self._features.rows(chain.from_iterable(new.values())).__getitem__
        known |= {written: b"".join(map(worked_out, plain)) for written, plain in new.items()}
        rows = [b"".join(map(known.__getitem__, each)) for each in words]
        for written in new:
            if len(written) > LONGEST_REMEMBERED:
                del known[written]
        return rows
