"""From a passage to the words that the light model reads."""

from functools import cache
from itertools import chain

from poesia.filters.text.disguises import WORD, Unmasker
from poesia.models.text.lexicon import Lexicon


def written_words(passage: str) -> list[str]:
    # In lower case, İ would become two characters, and hide spaced letters.
    return WORD.findall(passage.replace("İ", "i").lower())


class WordReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._list_of = lexicon.list_of
        self._plain_words = Unmasker(lexicon).plain_words
        self._remembered = cache(self.read)

    def words(self, passage: str) -> list[str]:
        """For training, since it remembers every word."""
        return list(chain.from_iterable(map(self._remembered, written_words(passage))))

    def read(self, written: str) -> tuple[str, ...]:
        """What a word reads as: itself undisguised, then its list's name in capitals.

        A name for a group is its list alone, so all groups are alike. A word for young people is nothing.
        """
        read: tuple[str, ...] = ()
        for word in self._plain_words(written):
            if (name := self._list_of(word)) != "youth":
                read += (word,) if not name else (name.upper(),) if name == "group" else (word, name.upper())
        return read
