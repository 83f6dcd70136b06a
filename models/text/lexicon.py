"""Word lists: which of them, if any, a word is on."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from poesia.core.languages import READ

# A word on several lists belongs to the first.
LISTS = ("explicit", "slur", "swear", "sexual", "coarse", "violent", "contempt", "group", "youth")
OFFENSIVE = frozenset({"explicit", "slur", "swear"})
INNOCENT = "innocent"  # no list, but listed words that have another sense, by the language in which they do
SCHOOL = "school"  # no list either: subjects, which must excuse no explicit word
ENTRY = re.compile(r"([^(]+)(?:\((.*)\)(.*))?")


class Lexicon:
    def __init__(self, file: Path) -> None:
        self._entries: dict[str, dict[str, str]] = tomllib.loads(file.read_text("utf-8"))
        listed = {
            word: name
            for name in reversed(LISTS)
            for language in self._entries[name]
            for word in self.words(name, language)
        }
        self.whole_words = {word.removesuffix("*"): name for word, name in listed.items()}
        self._beginning = re.compile("|".join(word[:-1] for word in listed if word.endswith("*")) or "$^")
        self.school_words = {
            word for each in self._entries.get(SCHOOL, ()) for word in self.words(SCHOOL, each)
        }
        self._innocent = {
            (word, language)
            for language in self._entries.get(INNOCENT, ())
            for word in self.words(INNOCENT, language)
        }
        self._english = tuple(word.removesuffix("*") for name in OFFENSIVE for word in self.words(name, "en"))

    def is_plainly_rude(self, word: str, language: str) -> bool:
        """Whether a listed word has no innocent sense. In a language without lists, only English ones."""
        if language and language not in READ and not word.startswith(self._english):
            return False
        return (word, language) not in self._innocent and (word, "all") not in self._innocent

    def words(self, name: str, language: str) -> Iterator[str]:
        for entry in self._entries[name].get(language, "").split():
            start, endings, end = ENTRY.findall(entry)[0]
            yield from (start + ending + end for ending in endings.split("|"))

    def list_of(self, word: str) -> str | None:
        """`word` is in lower case."""
        if name := self.whole_words.get(word):
            return name
        beginning = self._beginning.match(word)
        return self.whole_words[beginning[0]] if beginning else None
