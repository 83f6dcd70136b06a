"""A stream's events while they wait: says when they can leave, and edits them in their own shape."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence, Sized
from itertools import chain, islice, takewhile
from typing import NamedTuple

from poesia.engine.text_thread import Find, Fragment, TextThread, unfinished
from poesia.extract.edits import apply
from poesia.extract.events import PLAIN, RUNNING
from poesia.extract.segments import Locate, Notice, Segment, rewrite

GATHER, SILENCE = 0.06, 0.2  # seconds for which a whole sentence waits, and an unfinished one
MOST_PATHS = 16
EVENT_SIZE = 32  # counted for each, so that empty ones cannot pile up
PROSE = re.compile(r"[^\W\d][^\w\s]*+\s|\s[^\w\s]*+[^\W\d]|[^\W\0-\x7f]")
ONE_WORD = re.compile(
    r"(?!\[?(?:\d*(?:ping|pong|probe)|ok|done|heartbeat|keep-?alive)\]?$)\W*+[^\W\d_]{1,20}\W*+", re.I
)
END_MARK = "[DONE]"  # of OpenAI's streams, and of those that copy them
# Paths at which even one word is prose. The numbers are places in a list, as socket.io's arguments are.
TEXT_PATHS = {
    PLAIN,
    RUNNING,
    *"""0 1 answer body chunk comment completion content delta message msg output reply response text
    thinking token v""".split(),
}


class Waiting[Other: Sized](NamedTuple):
    event: str | Other
    fragments: list[Fragment]


class Transcript[Other: Sized]:
    """Events are text. Anything else, such as a binary message, only keeps its place among them."""

    def __init__(self, locate: Locate, find: Find, notice: Callable[[], Notice]) -> None:
        self._locate, self._find, self._notice = locate, find, notice
        self._threads: dict[str, TextThread] = {}
        self._waiting: deque[Waiting[Other]] = deque()
        self.size = 0  # of what waits

    def add(self, event: str | Other, now: float) -> None:
        fragments: list[Fragment] = []

        def note(segment: Segment) -> Sequence[str]:
            fragments.append(self._fragment(segment.path, "".join(segment.texts), now))
            return segment.texts

        if isinstance(event, str):
            rewrite(event, self._locate, note, Notice(""))
        self.size += EVENT_SIZE + len(event)
        self._waiting.append(Waiting(event, fragments))

    def due(self) -> float | None:
        """When `release` will give more, if nothing else comes."""
        if not self._waiting:
            return None
        times = self._leaving_times()
        return max((times.get(each, 0) for each in self._waiting[0].fragments), default=0)

    async def release(self, now: float) -> list[str | Other]:
        """The events that need wait no longer, in order and edited."""
        count = self._count_while(lambda fragment: not fragment.is_prose)
        if not count and self._waiting and (due := self.due()) is not None and now >= due:
            times = self._leaving_times(gather=0)  # one job judges all the sentences that are whole by now
            count = self._count_while(lambda fragment: times.get(fragment, 0) <= now)
            waiting = self._prose(len(self._waiting))
            for thread, going in self._prose(count).items():
                await thread.judge(waiting[thread], len(going), self._find)
        return [self._edited(*self._waiting.popleft()) for _ in range(count)]

    def _fragment(self, path: str, text: str, now: float) -> Fragment:
        is_word, is_known = bool(ONE_WORD.fullmatch(text)), path in self._threads
        is_prose = bool(PROSE.search(text)) or (is_word and path in TEXT_PATHS) or (is_known and text == " ")
        if text == END_MARK or not (is_known or is_prose or is_word):
            return Fragment(TextThread(), text, 0, now)
        if not is_known and len(self._threads) >= MOST_PATHS:
            del self._threads[min(self._threads, key=lambda each: self._threads[each].active_until)]
        return self._threads.setdefault(path, TextThread(path == RUNNING)).add(text, is_prose, now)

    def _prose(self, count: int) -> dict[TextThread, list[Fragment]]:
        """In the first `count` events."""
        found = defaultdict(list)
        for fragment in chain.from_iterable(each.fragments for each in islice(self._waiting, count)):
            if fragment.is_prose:
                found[fragment.thread].append(fragment)
        return found

    def _leaving_times(self, gather: float = GATHER) -> dict[Fragment, float]:
        """Typed text waits for as long as its own sentence grows. A message does not wait for the next."""
        times = {}
        for thread, fragments in self._prose(len(self._waiting)).items():
            times.update({each: each.arrived + gather for each in fragments})
            if rest := unfinished(fragments):
                times.update(dict.fromkeys(rest, rest[-1 if thread.is_typed_out else 0].arrived + SILENCE))
        return times

    def _count_while(self, may_leave: Callable[[Fragment], bool]) -> int:
        return sum(1 for _ in takewhile(lambda each: all(map(may_leave, each.fragments)), self._waiting))

    def _edited(self, event: str | Other, fragments: list[Fragment]) -> str | Other:
        self.size -= EVENT_SIZE + len(event)
        cuts = deque(fragment.thread.send(fragment) for fragment in fragments)
        if not isinstance(event, str) or not any(cuts):
            return event
        return rewrite(
            event, self._locate, lambda segment: apply(cuts.popleft(), segment.texts), self._notice()
        )
