"""The text at one path of a stream's events: joins its fragments, has them judged, and says what to cut.

A thread is either typed out, a few letters an event, as an AI chat's answer is; or it is whole messages,
which may be by different people.
"""

import re
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import accumulate

from poesia.extract.edits import Cut, bounds_of, cuts_touching, masks, without_overlaps, word_finder
from poesia.extract.page import as_lines
from poesia.extract.segments import HIDDEN
from poesia.extract.sentences import (
    Bounds,
    finished_length,
    is_finished,
    narrowest,
    readings_of_messages,
    sentences,
)

ACTIVE = 2  # seconds for which anything at a path that carried prose is taken to continue it
LONGEST_SENTENCE, CONTEXT, LONGEST_WORD = 300, 800, 20
LONGEST_REPEATED = 2**14

# From lines, the number of the first that is new, and whether they have one author:
# the numbers of the lines to hide, and the words to mask.
type Find = Callable[[list[str], int, bool], Awaitable[tuple[set[int], list[str]]]]


@dataclass(eq=False)
class Fragment:
    """One string of one event."""

    thread: "TextThread"
    text: str  # what it adds
    repeated: int  # characters before that, which an earlier event had
    arrived: float
    cuts: list[Cut] = field(default_factory=list)

    @property
    def is_prose(self) -> bool:
        return bool(self.text) and self.arrived <= self.thread.active_until


class TextThread:
    def __init__(self, is_one_text: bool = False) -> None:
        self.active_until = 0.0
        self._is_one_text = is_one_text
        self._context = ""  # the end of what has been sent
        self._last = ""  # some chats repeat all that they have said in each event
        self._last_cuts: list[Cut] = []
        self._looked_typed: deque[bool] = deque(maxlen=16)  # for each recent fragment
        self._is_hiding = False  # what has been sent ends in a hidden sentence, which has had its notice

    @property
    def is_typed_out(self) -> bool:
        return self._is_one_text or sum(self._looked_typed) * 4 >= max(len(self._looked_typed), 1)

    def add(self, text: str, is_prose: bool, now: float) -> Fragment:
        last, self._last = self._last, text if len(text) <= LONGEST_REPEATED else ""
        repeated = len(last) if len(last) > 3 and text.startswith(last) else 0
        if is_prose or now <= self.active_until:
            self.active_until = now + ACTIVE
        if new := text[repeated:]:
            is_cut_by_size = len(text) == len(last) and not is_finished(last)
            self._looked_typed.append(bool(repeated) or is_cut_by_size or len(new) <= 4 or new != new.strip())
        return Fragment(self, new, repeated, now)

    async def judge(self, waiting: list[Fragment], count: int, find: Find) -> None:
        """Gives the first `count` fragments their cuts. The others are only read with them."""
        texts = [self._context, *(each.text for each in waiting)]
        text, (sent, *bounds) = "".join(texts), bounds_of(texts)
        going = bounds[:count]
        readings = (
            sentences(text, 0, len(text)) if self.is_typed_out else readings_of_messages(text, sent, bounds)
        )
        readings = [(start, end) for start, end in readings if start < going[-1][1]]
        lines, first_new = (
            as_lines(text[start:end] for start, end in readings),
            sum(end <= sent[1] for _, end in readings),
        )
        numbers, words = await find(lines, first_new, self.is_typed_out) if lines[first_new:] else ((), ())
        cuts = self._cuts(
            text, going, narrowest([readings[number] for number in numbers]), word_finder(words)
        )
        for fragment, place, touching in zip(waiting, going, cuts_touching(cuts, going), strict=False):
            self._give_cuts(fragment, place, touching)
        if self.is_typed_out:
            self._context = text[: going[-1][1]][-CONTEXT:]
        else:
            last = texts[count][-LONGEST_SENTENCE:]
            self._context = "" if self._is_hiding or is_finished(last) else last

    def send(self, fragment: Fragment) -> list[Cut]:
        """Notes that it leaves, and gives the cuts for its whole string, with the part that is repeated."""
        self._last_cuts = (self._last_cuts if fragment.repeated else []) + fragment.cuts
        if fragment.arrived > self.active_until:  # it was not judged, but may be the first letters of prose
            text = fragment.text
            self._context = (
                text[:LONGEST_SENTENCE] if self.active_until else (self._context + text)[-LONGEST_WORD:]
            )
        return self._last_cuts

    def _cuts(
        self, text: str, messages: list[Bounds], hidden: list[Bounds], words: re.Pattern[str] | None
    ) -> list[Cut]:
        cuts = [*((start, end, HIDDEN) for start, end in hidden), *masks(words, text)]
        if self.is_typed_out:
            return without_overlaps(cuts)
        for low, high in messages:  # in the joined text, a message's first and last words run into others
            cuts += [(low + start, low + end, new) for start, end, new in masks(words, text[low:high])]
        return cuts

    def _give_cuts(self, fragment: Fragment, place: Bounds, touching: list[Cut]) -> None:
        """A hidden sentence gets one notice, in the fragment where it begins."""
        low, high = place
        hidden = [(start, end) for start, end, new in touching if new == HIDDEN]
        goes_on = self._is_hiding and (self.is_typed_out or any(start < low for start, _ in hidden))
        within = ((max(start, low) - low, min(end, high) - low, new) for start, end, new in touching)
        indent = len(fragment.text) - len(fragment.text.lstrip())
        for start, end, new in without_overlaps(within):
            has_notice = goes_on and new == HIDDEN and start <= indent
            fragment.cuts.append(
                (fragment.repeated + start, fragment.repeated + end, "" if has_notice else new)
            )
        if shown := len(fragment.text.rstrip()):
            self._is_hiding = any(start < low + shown <= end for start, end in hidden)
        else:
            self._is_hiding = goes_on


def unfinished(fragments: list[Fragment]) -> list[Fragment]:
    """Those of one thread that hold a part of a sentence that is still going on."""
    text = "".join(each.text for each in fragments)
    if len(text) - (finished := finished_length(text)) >= LONGEST_SENTENCE:
        return []
    ends = accumulate(len(each.text) for each in fragments)
    return [each for each, end in zip(fragments, ends, strict=True) if end > finished]
