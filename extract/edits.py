"""Hides passages and masks words, wherever in a document they recur: in its title, a teaser, its data."""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

from poesia.extract.segments import HIDDEN, Segment

SHORTEST_TO_FIND = 25  # a shorter passage is hidden only where it is a whole block
LONGEST_COMMENT, LONGEST_BYLINE = 600, 50
IGNORED = r"\s\ufffd\udc80-\udcff"  # white space, and bytes that the charset lacks
NOT_IGNORED = re.compile(f"[^{IGNORED}]")
SQUEEZE = re.compile(f"[{IGNORED}]+")

type Cut = tuple[int, int, str]  # start, end, and what takes its place


class Edits:
    def __init__(self, passages: Iterable[str], words: Collection[str]) -> None:
        self.count = 0  # of the changes made
        self._passages = {SQUEEZE.sub("", passage) for passage in passages}
        self._long = [passage for passage in self._passages if len(passage) >= SHORTEST_TO_FIND]
        self._words, self._finder = tuple(words), word_finder(words)
        self._shortest = min(SHORTEST_TO_FIND, *map(len, self._passages)) if self._passages else math.inf
        self._hidden_blocks: set[str] = set()
        self._hidden_in_data: set[str] = set()

    def follow_the_data(self) -> None:
        """Called between a page's data and its markup. A script that hydrates the page expects the two to
        agree, so a comment's author and date stay where the data has kept them."""
        self._hidden_in_data = set(self._hidden_blocks)

    def touches(self, text: str) -> bool:
        return bool(self._cuts(unicodedata.normalize("NFC", text))[0])

    def __call__(self, segment: Segment) -> Sequence[str]:
        texts = [unicodedata.normalize("NFC", run.text) for run in segment.runs]
        cuts, block = self._cuts("".join(texts))
        if not cuts:
            return segment.texts
        if block:
            self._hidden_blocks.add(block)
        edited = [
            run.text if new == old or run.start == run.end else new
            for run, old, new in zip(segment.runs, texts, apply(cuts, texts), strict=True)
        ]
        if edited != segment.texts:
            self.count += len(cuts)
        return edited

    def _cuts(self, text: str) -> tuple[list[Cut], str]:
        """What to cut from it. Second comes the text itself, squeezed, if all of it is hidden, or nothing."""
        hidden, block = self._hidden(text) if len(text) >= self._shortest else ([], "")
        masked = masks(self._finder, text) if any(map(text.__contains__, self._words)) else []
        return without_overlaps(hidden + masked) if hidden or masked else [], block

    def _hidden(self, text: str) -> tuple[list[Cut], str]:
        squeezed = SQUEEZE.sub("", text)
        # A block may also be most of a passage: a comment's text in the data, without its author.
        is_part = len(squeezed) >= SHORTEST_TO_FIND and any(
            len(each) < 2 * len(squeezed) and squeezed in each for each in self._long
        )
        block = squeezed if is_part or squeezed in self._passages else ""
        if not block and len(squeezed) < SHORTEST_TO_FIND:
            return [], ""
        found = [(0, len(block))] if block else []
        found += _spans_of(self._long, squeezed)
        found = [narrower for span in found for narrower in self._as_in_the_data(squeezed, *span)]
        places = [each.start() for each in NOT_IGNORED.finditer(text)] if found else []
        return [(places[start], places[end - 1] + 1, HIDDEN) for start, end in found], block

    def _as_in_the_data(self, squeezed: str, start: int, end: int) -> list[tuple[int, int]]:
        spans = _spans_of(self._hidden_in_data, squeezed[start:end])
        wide = [
            (start + low, start + high) for low, high in spans if end - start - high + low <= LONGEST_BYLINE
        ]
        return wide or [(start, end)]


def _spans_of(passages: Iterable[str], text: str) -> list[tuple[int, int]]:
    return [found.span() for each in passages if each in text for found in re.finditer(re.escape(each), text)]


def whole_block(text: str, start: int, end: int) -> str:
    """The line that holds a passage, if it is no longer than a comment is."""
    line = text[text.rfind("\n", 0, start) + 1 : text.find("\n", end)]
    return line if len(line) <= LONGEST_COMMENT else text[start:end]


def word_finder(words: Collection[str]) -> re.Pattern[str] | None:
    """It passes over a word that is part of an address or an identifier."""
    choices = "|".join(map(re.escape, sorted(set(words), key=len, reverse=True)))
    return re.compile(rf"(?:\w://|\bwww\.)\S+|(?<![\w/])({choices})(?![\w/])") if words else None


def masks(words: re.Pattern[str] | None, text: str) -> list[Cut]:
    return (
        [(*found.span(), "*" * len(found[1])) for found in words.finditer(text) if found[1]] if words else []
    )


def without_overlaps(cuts: Iterable[Cut]) -> list[Cut]:
    """In order. Hidden passages that touch become one."""
    kept: list[Cut] = []
    for start, end, new in sorted(cuts, key=lambda cut: (cut[0], cut[2] != HIDDEN)):
        if kept and (start < kept[-1][1] or (new == kept[-1][2] == HIDDEN and start <= kept[-1][1] + 1)):
            kept[-1] = kept[-1][0], max(end, kept[-1][1]), HIDDEN if new == HIDDEN else kept[-1][2]
        else:
            kept.append((start, end, new))
    return kept


def apply(cuts: Sequence[Cut], texts: Sequence[str]) -> list[str]:
    """The cuts are in order, and in the texts joined. A notice goes into the text where its cut begins."""
    if not cuts:
        return list(texts)
    edited, whole, bounds = [], "".join(texts), bounds_of(texts)
    for (low, high), touching in zip(bounds, cuts_touching(cuts, bounds), strict=True):
        pieces, done = [], low
        for start, end, new in touching:
            first, last = max(start, low), min(end, high)
            pieces += [whole[done:first], "*" * (last - first) if "*" in new else new * (start >= low)]
            done = last
        edited.append("".join([*pieces, whole[done:high]]))
    return edited


def bounds_of(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Where each stands when they are joined."""
    return list(pairwise(accumulate(map(len, texts), initial=0)))


def cuts_touching(cuts: Iterable[Cut], bounds: Sequence[tuple[int, int]]) -> list[list[Cut]]:
    """For each of the bounds, which follow one another, the cuts that overlap it."""
    found: list[list[Cut]] = [[] for _ in bounds]
    for cut in cuts:
        first = bisect_right(bounds, cut[0], key=itemgetter(1))
        for number in range(first, bisect_left(bounds, cut[1], key=itemgetter(0))):
            if bounds[number][0] < bounds[number][1]:
                found[number].append(cut)
    return found
