"""A baseline: Cavnar and Trenkle's out-of-place classifier, on stems. The gateway does not use it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

import snowballstemmer

from poesia.core.categories import CATEGORIES
from poesia.core.languages import READ, SUPPORTED
from poesia.training.text.corpus import Row, Split
from poesia.training.text.examples import LETTERS
from poesia.training.text.pages import ORDINARY

PROFILE = 300  # stems
# Articles, prepositions and conjunctions. Pronouns and negations stay: they tell a threat from a report.
STOP_WORDS = frozenset(
    """a an and as at by for from in into of on or the to with
    al con de del el en la las los o para por un una unos unas y
    alla che da dei del della delle di e ed gli il lo nel nella per su uno
    à au aux d dans des du et l le les ou par pour sur une""".split()
)


class WordRanks:
    """A text belongs to the class whose commonest stems rank most like its own."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._stem = {code: cache(snowballstemmer.stemmer(READ[code].stemmer).stemWord) for code in SUPPORTED}
        counts: dict[str, dict[str, Counter[str]]] = {code: defaultdict(Counter) for code in SUPPORTED}
        for row in rows:
            if row.split is Split.TRAINING and row.language in counts:
                for kind in _kinds(row):
                    counts[row.language][kind].update(self._stems(row.text, row.language))
        self._profiles = {
            language: {kind: _ranks(stems) for kind, stems in kinds.items()}
            for language, kinds in counts.items()
        }

    def blocks(self, text: str, language: str) -> bool:
        """It is told the language. A tie allows."""
        if not (profiles := self._profiles.get(language)):
            return False
        own = _ranks(Counter(self._stems(text, language)))

        def distance(kind: str) -> tuple[int, bool]:
            ranks = profiles[kind]
            apart = sum(abs(rank - ranks[stem]) if stem in ranks else PROFILE for stem, rank in own.items())
            return apart, kind != ORDINARY

        return min(profiles, key=distance) != ORDINARY

    def _stems(self, text: str, language: str) -> Iterator[str]:
        return (
            self._stem[language](word) for word in LETTERS.findall(text.lower()) if word not in STOP_WORDS
        )


def _kinds(row: Row) -> list[str]:
    return [each for each in CATEGORIES if row.labels.get(each)] if any(row.labels.values()) else [ORDINARY]


def _ranks(stems: Counter[str]) -> dict[str, int]:
    return {stem: rank for rank, (stem, _) in enumerate(stems.most_common(PROFILE))}
