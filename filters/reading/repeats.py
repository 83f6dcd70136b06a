"""A headline recurs as title, heading, descriptions and teasers, and is no worse for it."""

from collections import Counter
from collections.abc import Iterator, Mapping

HEADLINE_COPIES = 4  # more than these count again
SHORTEST_HEADLINE = 20


def without_copies(text: str, bounds: list[tuple[int, int]]) -> list[tuple[int, int]]:
    copies: Counter[int] = Counter()
    kept = []
    for start, end in bounds:
        passage = hash(text[start:end])
        if copies[passage] % HEADLINE_COPIES == 0:
            kept.append((start, end))
        copies[passage] += 1
    return kept


def echoes(passages: Mapping[int, str]) -> Iterator[int]:
    """The numbers of those that mostly repeat an earlier one, as a title with the site's name added does."""
    earlier: list[str] = []
    for number, passage in passages.items():
        if passage not in earlier and any(_is_echo(passage, other) for other in earlier):
            yield number
        else:
            earlier.append(passage)


def _is_echo(passage: str, other: str) -> bool:
    least = max(SHORTEST_HEADLINE, len(passage) / 2)
    lines = [*passage.splitlines(), *other.splitlines()]
    return any(len(line) >= least and line in passage and line in other for line in lines)
