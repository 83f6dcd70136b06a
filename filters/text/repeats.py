"""A headline recurs as title, heading, descriptions and teasers, and is no worse for it."""

from collections import Counter
from collections.abc import Iterator, Mapping

from poesia.filters.text.passages import Bounds

HEADLINE_COPIES = 4  # more than these count again
SHORTEST_HEADLINE = 20


def without_copies(text: str, bounds: Bounds) -> Bounds:
    copies: Counter[int] = Counter()
    kept = []
    for start, end in bounds:
        passage = hash(text[start:end])
        if copies[passage] % HEADLINE_COPIES == 0:
            kept.append((start, end))
        copies[passage] += 1
    return kept


def echoes(passages: Mapping[int, str]) -> dict[int, str]:
    """The line that each shares with an earlier one, where that is most of it: a title and a site's name."""
    earlier: list[str] = []
    echoed = {}
    for number, passage in passages.items():
        lines = (line for other in earlier for line in _shared_lines(passage, other))
        if passage not in earlier and (line := next(lines, None)):
            echoed[number] = line
        else:
            earlier.append(passage)
    return echoed


def around(line: str, text: str, start: int, end: int) -> Bounds:
    """The bounds of what a passage says before and after the line."""
    place = text.index(line, start, end)
    sides = (start, place), (place + len(line), end)
    return [side for side in sides if any(map(str.isalpha, text[slice(*side)]))]


def _shared_lines(passage: str, other: str) -> Iterator[str]:
    least = max(SHORTEST_HEADLINE, len(passage) / 2)
    lines = [*passage.splitlines(), *other.splitlines()]
    return (line for line in lines if len(line) >= least and line in passage and line in other)
