"""Joins the text in a stream's events, says when they can be judged, and edits them in their own shape."""

import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise, takewhile

from poesia.extract.edits import Cut, apply, masks, without_overlaps, word_finder
from poesia.extract.events import PLAIN
from poesia.extract.page import as_lines
from poesia.extract.segments import HIDDEN, Locate, Notice, Segment, rewrite

GATHER, SILENCE = 0.06, 0.2  # seconds for which a whole sentence waits, and an unfinished one
ACTIVE = 2  # seconds for which anything at a path that carried prose is taken to continue it
LONGEST_SENTENCE, LONGEST_MESSAGE, CONTEXT = 300, 600, 800
LONGEST_REPEATED, MOST_PATHS = 2**14, 16
SENTENCE_END = re.compile(r"""(?:[.!?…]++["')\]»”]*+(?!\S)|[。\n])\s*""")
PROSE = re.compile(r"[^\W\d][^\w\s]*\s|\s[^\w\s]*[^\W\d]|[^\W\0-\x7f]")
FIRST_WORD = re.compile(
    r"(?!\[?(?:\d*(?:ping|pong|probe)|ok|done|heartbeat|keep-?alive)\]?$)\W*[^\W\d_]{1,20}\W*", re.I
)
TEXT_KEYS = {PLAIN, "0", "answer", "body", "chunk", "completion", "content", "delta", "message", "output"}
TEXT_KEYS |= {"reply", "response", "thinking", "token", "v"}

type Find = Callable[[list[str], int, bool], Awaitable[tuple[set[int], list[str]]]]


@dataclass(eq=False)
class Thread:
    """The text at one path of the events."""

    context: str = ""  # the end of what has been sent
    last: str = ""  # some chats repeat all that they have said in each event
    last_cuts: list[Cut] = field(default_factory=list)
    recent: deque[bool] = field(default_factory=lambda: deque(maxlen=16))  # whether each was cut mid-sentence
    active_until: float = 0
    is_hiding: bool = False

    @property
    def is_typed_out(self) -> bool:
        """Whether its events are a few letters each, and not whole messages."""
        return sum(self.recent) * 4 >= max(len(self.recent), 1)


@dataclass
class Fragment:
    thread: Thread
    text: str  # what it adds
    repeated: int  # characters before that, which an earlier event had
    when: float
    cuts: list[Cut] = field(default_factory=list)

    @property
    def is_prose(self) -> bool:
        return bool(self.text) and self.when <= self.thread.active_until


class Transcript[Other]:
    """Events are text. Anything else, such as a binary message, only keeps its place among them."""

    def __init__(self, locate: Locate, find: Find, notice: Callable[[], Notice]) -> None:
        self._locate, self._find, self._notice = locate, find, notice
        self._threads: dict[str, Thread] = {}
        self._waiting: deque[tuple[str | Other, list[Fragment]]] = deque()
        self.size = 0  # of the text that waits

    def add(self, event: str | Other, now: float) -> None:
        fragments: list[Fragment] = []

        def note(segment: Segment) -> Sequence[str]:
            texts = [run.text for run in segment.runs]
            fragments.append(self._fragment(segment.path, "".join(texts), now))
            return texts

        if isinstance(event, str):
            rewrite(event, self._locate, note, Notice(""))
            self.size += len(event)
        self._waiting.append((event, fragments))

    def due(self) -> float | None:
        """When `release` will give more, if nothing else comes."""
        if not (prose := self._prose()):
            return None
        if self._whole_sentences() > self._without_prose():
            return prose[0].when + GATHER
        return (prose[-1] if prose[0].thread.is_typed_out else prose[0]).when + SILENCE

    async def release(self, now: float) -> list[str | Other]:
        """The events that need wait no longer, in order and edited."""
        count = self._without_prose()
        if not count and (due := self.due()) is not None and now >= due:
            count = self._whole_sentences() if now < float("inf") else 0
            count = count or len(self._waiting)
            prose = self._prose()
            going = {id(fragment) for _, fragments in list(self._waiting)[:count] for fragment in fragments}
            for thread in dict.fromkeys(each.thread for each in prose if id(each) in going):
                own = [each for each in prose if each.thread is thread]
                await self._judge(thread, own, sum(id(each) in going for each in own))
        return [self._edited(*self._waiting.popleft()) for _ in range(count)]

    def _fragment(self, path: str, text: str, now: float) -> Fragment:
        is_text = bool(PROSE.search(text) or (path in TEXT_KEYS and FIRST_WORD.fullmatch(text)))
        if not (thread := self._threads.pop(path, None)) and not is_text and not FIRST_WORD.fullmatch(text):
            return Fragment(Thread(), text, 0, now)
        is_text |= bool(thread) and text == " "
        self._threads[path] = thread = thread or Thread()
        if len(self._threads) > MOST_PATHS:
            del self._threads[min(self._threads, key=lambda each: self._threads[each].active_until)]
        repeated = len(thread.last) if len(thread.last) > 3 and text.startswith(thread.last) else 0
        is_cut_by_size = len(text) == len(thread.last) and not _is_finished(thread.last)
        thread.last, new = text if len(text) <= LONGEST_REPEATED else "", text[repeated:]
        if is_text or now <= thread.active_until:
            thread.active_until = now + ACTIVE
        if new:
            thread.recent.append(bool(repeated) or is_cut_by_size or len(new) <= 4 or new != new.strip())
        return Fragment(thread, new, repeated, now)

    def _prose(self) -> list[Fragment]:
        return [fragment for _, fragments in self._waiting for fragment in fragments if fragment.is_prose]

    def _without_prose(self) -> int:
        return len(list(takewhile(lambda event: not any(each.is_prose for each in event[1]), self._waiting)))

    def _whole_sentences(self) -> int:
        """How many of the waiting events hold no part of a sentence that is still going on."""
        prose, unfinished = self._prose(), set()
        for thread in {each.thread for each in prose}:
            own = [each for each in prose if each.thread is thread]
            text = "".join(each.text for each in own)
            finished = max((found.end() for found in SENTENCE_END.finditer(text)), default=0)
            if len(text) - finished < LONGEST_SENTENCE:
                ends = accumulate(len(each.text) for each in own)
                unfinished |= {id(each) for each, end in zip(own, ends, strict=True) if end > finished}
        return len(list(takewhile(lambda event: unfinished.isdisjoint(map(id, event[1])), self._waiting)))

    async def _judge(self, thread: Thread, fragments: list[Fragment], going: int) -> None:
        """Gives the first `going` fragments their cuts. The others are read with them."""
        texts = [thread.context, *(each.text for each in fragments)]
        text, bounds = "".join(texts), list(pairwise(accumulate(map(len, texts), initial=0)))
        start, end = bounds[1][0], bounds[going][1]
        spans = list(_sentences(text, 0, len(text))) if thread.is_typed_out else _messages(text, bounds)
        spans = [span for span in spans if span[0] < end and text[slice(*span)].strip()]
        lines = [line for span in spans for line in as_lines([text[slice(*span)]])]
        first_new = sum(span[1] <= start for span in spans)
        numbers, words = (
            await self._find(lines, first_new, thread.is_typed_out) if lines[first_new:] else (set(), [])
        )
        hidden = _narrowest([spans[number] for number in numbers])
        finder = word_finder(words)
        cuts = [*((*span, HIDDEN) for span in hidden), *masks(finder, text)]
        for low, high in bounds[1:] if not thread.is_typed_out else ():
            cuts += [(low + first, low + last, new) for first, last, new in masks(finder, text[low:high])]
        cuts = without_overlaps(cuts) if thread.is_typed_out else cuts
        for fragment, (low, high) in zip(fragments[:going], bounds[1:], strict=False):
            thread.is_hiding &= thread.is_typed_out or any(first < low < last for first, last in hidden)
            within = ((max(first, low), min(last, high), new) for first, last, new in cuts)
            for first, last, new in without_overlaps(cut for cut in within if cut[0] < cut[1]):
                goes_on = thread.is_hiding and not text[low:first].strip()
                shift = fragment.repeated - low
                fragment.cuts.append((first + shift, last + shift, "" if new == HIDDEN and goes_on else new))
            if shown := text[low:high].rstrip():
                thread.is_hiding = any(first < low + len(shown) <= last for first, last in hidden)
        if thread.is_typed_out:
            thread.context = text[:end][-CONTEXT:]
        else:
            last_sent = texts[going][-LONGEST_SENTENCE:]
            thread.context = "" if thread.is_hiding or _is_finished(last_sent) else last_sent

    def _edited(self, event: str | Other, fragments: list[Fragment]) -> str | Other:
        if not isinstance(event, str):
            return event
        self.size -= len(event)
        for fragment in fragments:
            thread = fragment.thread
            fragment.cuts = thread.last_cuts = (thread.last_cuts if fragment.repeated else []) + fragment.cuts
            if fragment.when > thread.active_until:  # perhaps the first letters of prose
                thread.context = (
                    fragment.text[:LONGEST_SENTENCE]
                    if thread.active_until
                    else (thread.context + fragment.text)[-20:]
                )
        if not any(fragment.cuts for fragment in fragments):
            return event
        cuts = (fragment.cuts for fragment in fragments)
        return rewrite(
            event,
            self._locate,
            lambda segment: apply(next(cuts), [run.text for run in segment.runs]),
            self._notice(),
        )


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Without the white space after them."""
    for low, high in pairwise(
        [start, *(found.end() for found in SENTENCE_END.finditer(text, start, end)), end]
    ):
        yield low, low + len(text[low:high].rstrip())


def _messages(text: str, bounds: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Each by its sentences and as a whole, and those that may be parts of one sentence together too."""
    spans: list[tuple[int, int]] = []
    for start, end in bounds[1:]:
        sentences = [span for span in _sentences(text, start, end) if span[0] < span[1]]
        spans += sentences + ([(start, end)] if len(sentences) > 1 and end - start <= LONGEST_MESSAGE else [])
    sentence_numbers = accumulate((_is_finished(text[start:end]) for start, end in bounds), initial=0)
    for _, group in groupby(zip(sentence_numbers, bounds, strict=False), key=lambda each: each[0]):
        if len(parts := [part for _, part in group if part[0] < part[1]]) > 1:
            spans += (span for span in _sentences(text, parts[0][0], parts[-1][1]) if span[1] > bounds[0][1])
    return spans


def _narrowest(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where a whole message is harmful by itself, its neighbours are not to blame."""
    messages = [(start, end) for start, end in spans if end - start >= 24]
    return [
        span
        for span in spans
        if not any(other != span and span[0] <= other[0] and other[1] <= span[1] for other in messages)
    ]


def _is_finished(text: str) -> bool:
    return any(found.end() == len(text) for found in SENTENCE_END.finditer(text))
