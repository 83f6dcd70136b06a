"""How much of a long document is looked at."""

from collections.abc import Sequence

MOST_PICTURES = 8


def spread[T](items: Sequence[T], most: int) -> list[T]:
    """All of them or, if there are too many, `most` at even steps from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]
