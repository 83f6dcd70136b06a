"""Where the sentences of streamed text begin and end."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

LONGEST_MESSAGE = 600  # that is also judged whole
SHORTEST_TO_BLAME = 24
SENTENCE_END = re.compile(r"""(?:(?<![.!?…])[.!?…]++["')\]»”]*+(?!\S)|[。\n])\s*""")

type Bounds = tuple[int, int]


def finished_length(text: str) -> int:
    """How much of it is whole sentences."""
    return max((found.end() for found in SENTENCE_END.finditer(text)), default=0)


def is_finished(text: str) -> bool:
    return 0 < finished_length(text) == len(text)


def sentences(text: str, start: int, end: int) -> list[Bounds]:
    """Without the white space after them."""
    ends = (found.end() for found in SENTENCE_END.finditer(text, start, end))
    found = ((low, low + len(text[low:high].rstrip())) for low, high in pairwise([start, *ends, end]))
    return [(low, high) for low, high in found if low < high]


def readings_of_messages(text: str, sent: Bounds, messages: list[Bounds]) -> Iterator[Bounds]:
    """Each message by its sentences and as a whole. Then each run of unfinished ones together, since it may
    be a single sentence. The first run may go on from what was `sent`."""
    for start, end in messages:
        yield from (own := sentences(text, start, end))
        if len(own) > 1 and end - start <= LONGEST_MESSAGE:
            yield start, end
    parts = [(start, end) for start, end in (sent, *messages) if start < end]
    run_numbers = accumulate((is_finished(text[start:end]) for start, end in parts), initial=0)
    for _, numbered in groupby(zip(run_numbers, parts, strict=False), key=lambda each: each[0]):
        if len(run := [part for _, part in numbered]) > 1:
            yield from (each for each in sentences(text, run[0][0], run[-1][1]) if each[1] > sent[1])


def narrowest(harmful: list[Bounds]) -> list[Bounds]:
    """Without those that contain another: a harmful message's neighbours are not to blame."""
    culprits = sorted((start, end) for start, end in harmful if end - start >= SHORTEST_TO_BLAME)

    def contains_another(start: int, end: int) -> bool:
        inside = culprits[bisect_left(culprits, (start, 0)) : bisect_left(culprits, (end, 0))]
        return any(other != (start, end) and other[1] <= end for other in inside)

    return [each for each in harmful if not contains_another(*each)]
