"""The light model: a passage's score is a sum over its words' stems, word lists and subword tokens."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import snowballstemmer
from numpy.typing import NDArray

from poesia.models.text.files import OUTPUTS
from poesia.models.text.lexicon import LISTS, OFFENSIVE, Lexicon
from poesia.models.text.tokens import TOKENIZER_FILE, load_tokenizer

LIGHT_FILE = "light.npz"
STEMMERS = {"en": "english", "es": "spanish", "it": "italian", "fr": "french"}
LANGUAGES = tuple(STEMMERS)
# Articles, prepositions and conjunctions. Pronouns and negations stay: they tell a threat from a report.
STOP_WORDS = frozenset(
    """a an and as at by for from in into of on or the to with
    al con de del el en la las los o para por un una unos unas y
    alla che da dei del della delle di e ed gli il lo nel nella per su uno
    à au aux d dans des du et l le les ou par pour sur une""".split()
)
# A word on one of these counts only as its list: all groups are alike, and so are all languages' oaths.
ANONYMOUS = OFFENSIVE | {"group", "youth"}
LONGEST_WORD = 30
LAST_LATIN = "œ"
# The rows of the weights: the count of words, the lists, then stems, then tokens.
WORD_ROW, FIRST_LIST_ROW, FIRST_STEM_ROW = 0, 1, 1 + len(LISTS)

type Floats = NDArray[np.float32]


class Features:
    """Which rows of the weights a word adds up. Words come in batches, which the libraries do far quicker."""

    def __init__(self, lexicon: Lexicon, stems: Iterable[str], tokenizer: Path | None) -> None:
        self._lexicon = lexicon
        self._stemmers = [snowballstemmer.stemmer(name) for name in STEMMERS.values()]
        for stemmer in self._stemmers:
            stemmer.maxCacheSize = 0  # PyStemmer's cache costs ten times what it saves
        self._list_rows = {name: _packed([WORD_ROW, row]) for row, name in enumerate(LISTS, FIRST_LIST_ROW)}
        self._list_rows["youth"] = b""
        self._stem_rows = {stem: row for row, stem in enumerate(stems, FIRST_STEM_ROW)}
        self._tokenizer = load_tokenizer(tokenizer) if tokenizer else None
        self.first_token_row = FIRST_STEM_ROW + len(self._stem_rows)
        self.size = self.first_token_row + (self._tokenizer.get_vocab_size() if self._tokenizer else 0)

    def stems(self, words: Iterable[str]) -> dict[str, tuple[str, ...]]:
        return self._stems(_telling({word: self._lexicon.list_of(word) for word in words}))

    def rows(self, words: Iterable[str]) -> dict[str, bytes]:
        """Packed, so that a passage's rows are its words' rows joined."""
        lists = {word: self._lexicon.list_of(word) for word in words}
        unlisted, telling = _packed([WORD_ROW]), _telling(lists)
        rows = {word: self._list_rows[name] if name else unlisted for word, name in lists.items()}
        for word, stems in self._stems(telling).items():
            if known := self._stem_rows.keys() & stems:
                rows[word] += _packed(sorted([self._stem_rows[stem] for stem in known]))
        if self._tokenizer:
            encodings = self._tokenizer.encode_batch(list(telling), add_special_tokens=False)
            for word, encoding in zip(telling, encodings, strict=True):
                # Each once: in a script without spaces, a whole line is one word.
                rows[word] += _packed([self.first_token_row + token for token in dict.fromkeys(encoding.ids)])
        return rows

    def _stems(self, words: list[str]) -> dict[str, tuple[str, ...]]:
        """In every language at once, so a page may mix them, or be too short to tell."""
        latin = [word for word in words if word[0] <= LAST_LATIN]
        by_language = [stemmer.stemWords(latin) for stemmer in self._stemmers]
        return dict(zip(latin, zip(*by_language, strict=True), strict=True))


def _telling(lists: Mapping[str, str | None]) -> list[str]:
    """Of words and the list that each is on, those that count as more than their list."""
    return [
        word
        for word, name in lists.items()
        if word.isalpha()
        and (len(word) <= LONGEST_WORD or not word.isascii())
        and word not in STOP_WORDS
        and name not in ANONYMOUS
    ]


def _packed(rows: list[int]) -> bytes:
    return array("i", rows).tobytes()


class Weights(NamedTuple):
    """Each has a column for each category."""

    stems: Sequence[str]
    rows: Floats
    presence: Floats  # a row for each column of `presence()`
    bias: Floats

    def save(self, file: Path) -> None:
        stems = np.frombuffer("\n".join(self.stems).encode(), np.uint8)
        np.savez_compressed(
            file, stems=stems, rows=self.rows.astype(np.float16), presence=self.presence, bias=self.bias
        )

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file, allow_pickle=False) as saved:
            stems = saved["stems"].tobytes().decode().split()
            return cls(stems, saved["rows"].astype(np.float32), saved["presence"], saved["bias"])


def presence(listed: Floats) -> Floats:
    """From counts by list: whether each is met once, twice, and beside a name for a group."""
    group = listed[:, [LISTS.index("group")]] >= 1
    return np.hstack([listed >= 1, listed >= 2, (listed >= 1) & group]).astype(np.float32)


def damping(words: Floats) -> Floats:
    """What a passage's sum is divided by."""
    return np.sqrt(words + np.float32(2))


class PassageScores(NamedTuple):
    """A row for each passage."""

    logits: Floats  # by category
    listed: Floats  # words, by list
    words: Floats


class LightModel:
    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        self._weights = Weights.load(folder / LIGHT_FILE)
        has_tokens = len(self._weights.rows) > FIRST_STEM_ROW + len(self._weights.stems)
        self.features = Features(
            lexicon, self._weights.stems, folder / TOKENIZER_FILE if has_tokens else None
        )
        if self.features.size != len(self._weights.rows):
            raise ValueError(f"{LIGHT_FILE} was not trained with this {TOKENIZER_FILE}")

    def read(self, passages: Sequence[bytes]) -> PassageScores:
        """Takes each passage as its `Features.rows`."""
        rows = np.frombuffer(b"".join(passages), np.intc)
        owners = np.repeat(np.arange(len(passages)), [len(passage) // rows.itemsize for passage in passages])
        counted = rows < FIRST_STEM_ROW
        cells = np.bincount(
            owners[counted] * FIRST_STEM_ROW + rows[counted], minlength=len(passages) * FIRST_STEM_ROW
        )
        counts = cells.reshape(len(passages), FIRST_STEM_ROW).astype(np.float32)
        words, listed = counts[:, WORD_ROW], counts[:, FIRST_LIST_ROW:]
        added = self._weights.rows.take(rows, axis=0)
        sums = np.column_stack([np.bincount(owners, added[:, n], len(passages)) for n in range(len(OUTPUTS))])
        # Not `@`: BLAS would start threads.
        lists = np.einsum("pl,lc->pc", presence(listed), self._weights.presence)
        logits = sums / damping(words)[:, None] + lists + self._weights.bias
        return PassageScores(logits.astype(np.float32), listed, words)
