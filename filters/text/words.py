"""From a passage to the words that the light model reads."""

from itertools import chain

from poesia.filters.text.disguises import WORD, Unmasker
from poesia.models.text.lexicon import Lexicon

REMEMBERED_WORDS, LONGEST_REMEMBERED = 50_000, 40


class WordReader(dict[str, tuple[str, ...]]):
    """Maps a word as written to what it reads as: itself undisguised, then its list's name in capitals.

    A name for a group is its list alone, so all groups are alike. A word for young people is nothing.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._list_of = lexicon.list_of
        self._plain_words = Unmasker(lexicon).plain_words

    def words(self, passage: str) -> list[str]:
        # In lower case, İ would become two characters, and hide spaced letters.
        written = WORD.findall(passage.replace("İ", "i").lower())
        return list(chain.from_iterable(map(self.__getitem__, written)))

    def __missing__(self, written: str) -> tuple[str, ...]:
        read: tuple[str, ...] = ()
        for word in self._plain_words(written):
            if (name := self._list_of(word)) != "youth":
                read += (word,) if not name else (name.upper(),) if name == "group" else (word, name.upper())
        if len(self) >= REMEMBERED_WORDS:
            self.clear()
        if len(written) <= LONGEST_REMEMBERED:
            self[written] = read
        return read
