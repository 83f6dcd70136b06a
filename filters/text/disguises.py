"""Reads words through their disguises: leetspeak, spaced letters, look-alikes and invisible characters."""

import re
import unicodedata
from collections.abc import Iterator

from poesia.models.text.lexicon import OFFENSIVE, Lexicon

INVISIBLE = "\u00ad\u0300-\u036f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
LETTER = r"\w@$\u24b6-\u24e9\U0001f130-\U0001f149"  # with circled and squared ones
WORD = re.compile(
    rf"""[{LETTER}](?:
        (?:[ .*/-][\w@$](?![\w'’])){{2,60}}  # s p a c e d
      | [{LETTER}{INVISIBLE}]*+(?:[*!]++[\w@$]++)*+
    )""",
    re.VERBOSE,
)
HIDDEN = re.compile(f"[{INVISIBLE}]")
SPACED = re.compile(r".(?:[ .*/_-].){2,}")
STRETCHED = re.compile(r"(.)\1{2,}")
LATIN = re.compile("[a-z]")
LEET_INSIDE = re.compile(r"[a-z][013457@$][a-z]")
LOOK_ALIKES = str.maketrans("авсԁеһніјкморԛѕтиухѵԝαβεικνορτυχηıɡɑ", "abcdehhijkmopqstuyxvwabeikvoptuxniga")
LEET = [str.maketrans("013457@$!", letters) for letters in ("oieastasi", "oleastusi")]
LONGEST_LISTED = 20


class Unmasker:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._offensive: dict[tuple[str, int], list[str]] = {}
        for word, name in lexicon.whole_words.items():
            if name in OFFENSIVE:
                self._offensive.setdefault((word[0], len(word)), []).append(word)

    def plain_text(self, text: str) -> str:
        """In lower case, on one line."""
        return " ".join(WORD.sub(lambda word: " ".join(self.plain_words(word[0])), text).lower().split())

    def plain_words(self, written: str) -> list[str]:
        """What one match of `WORD` says: several words if their letters were spaced or joined by signs."""
        if written.isascii() and written.isalpha() and not STRETCHED.search(written):
            return [written.lower()]
        word = HIDDEN.sub("", unicodedata.normalize("NFKC", written).lower())
        if word.isalpha():
            return [self._plain(word)]
        if SPACED.fullmatch(word):
            return self._part(self._plain(word[::2].replace(" ", "")))
        word = self._plain(word)
        return [self._plain(part) for part in re.split(r"[_*!\s]+", word) if part]

    def _plain(self, word: str) -> str:
        if len(word) > 2 * LONGEST_LISTED or word.isdecimal() or self._lexicon.list_of(word):
            return word
        latin = word.translate(LOOK_ALIKES)
        for reading in self._readings(latin):
            if self._lexicon.list_of(reading):
                return reading
        if not latin.isalpha() and LEET_INSIDE.search(latin):
            return latin.translate(LEET[0])
        return latin if LATIN.search(word) else word  # all in another alphabet, it is no disguise

    def _readings(self, word: str) -> Iterator[str]:
        yield word
        if not word.isalpha() and sum(map(str.isdecimal, word)) <= len(word) / 2:  # else a code, as 717s
            yield from (word.translate(leet) for leet in LEET)
        if STRETCHED.search(word):
            yield from (STRETCHED.sub(kept, word) for kept in (r"\1\1", r"\1"))
        if "*" in word:
            for listed in self._offensive.get((word[0], len(word)), ()):
                if all(shown in ("*", letter) for shown, letter in zip(word, listed, strict=True)):
                    yield listed
        if not word.isascii():
            bare = HIDDEN.sub("", unicodedata.normalize("NFD", word))
            if self._lexicon.list_of(bare) in OFFENSIVE:  # milder words would clash: râpe is a grater
                yield bare

    def _part(self, letters: str) -> list[str]:
        """Spacing the letters hides where words end, so look for listed ones among them."""
        for length in range(min(len(letters), LONGEST_LISTED), 3, -1):
            for start in range(len(letters) - length + 1):
                if (word := letters[start : start + length]) in self._lexicon.whole_words:
                    return [*self._part(letters[:start]), word, *self._part(letters[start + length :])]
        return [letters] if letters else []
