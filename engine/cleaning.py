"""Takes out only the bad part: judges a visit's content piece by piece, and has it written again."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, Protocol

from poesia.core.categories import PROFANITY, gravest
from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply, Visit
from poesia.core.report import Span
from poesia.core.rule import Action
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.decision.cleaning import (
    MANY_OATHS,
    SEVERAL_PIECES,
    can_be_cleaned,
    is_what_it_is_for,
    stays_blocked,
    suspects,
)
from poesia.decision.segments import SEGMENTS, harmful_spans, masked_spans
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.extract.segments import SHORTEST_NOTICE, Notice
from poesia.filters.unchanged import is_a_pupils_file, must_stay_unchanged

MOST_QUOTED = 10
CLEANED_KINDS = (Kind.PAGE, Kind.DATA, Kind.TEXT)


class Notices(Protocol):
    """What a channel that cleans has to provide."""

    def hidden_notice(self, visit: Visit) -> Notice: ...

    async def log_hidden(self, admission: Admission, verdict: Verdict) -> None: ...


class Unrecorded:
    """For trying what a pupil would get."""

    def hidden_notice(self, visit: Visit) -> Notice:
        return Notice(SHORTEST_NOTICE)

    async def log_hidden(self, admission: Admission, verdict: Verdict) -> None:
        pass


class Findings(NamedTuple):
    verdict: Verdict
    hidden: set[int]  # by their place among the lines
    words: list[str]  # to mask


class Cleaner:
    def __init__(
        self, gate: Gate, admission: Admission, reply: Reply, notices: Notices | None, explain: bool = False
    ) -> None:
        """Without `notices`, content is only allowed or blocked."""
        self._gate, self._admission, self._reply, self._explain = gate, admission, reply, explain
        self._notices = notices

    @property
    def notice(self) -> Notice:
        return self._notices.hidden_notice(self._admission.visit) if self._notices else Notice("")

    async def clean(self, content: Content) -> tuple[Verdict, bytes]:
        """The verdict, and the body to send if it allows."""
        admission = self._admission
        may_change = (
            self._may_change()
            and content.kind in CLEANED_KINDS
            and not is_a_pupils_file(admission.visit, content)
        )
        # Any page's address can be made to look like an editor's, so that must not show what would be hidden.
        by_segment = may_change or bool(self._notices and content.kind is Kind.PAGE)
        verdict = await self._gate.judge(admission, content, self._explain, by_segment)
        hidden, masked = self._spans(verdict)
        only_blocks = not (may_change and admission.group.cleans)
        if not (hidden or masked) or (only_blocks and not (hidden and verdict.allowed)):
            return verdict, content.body
        if not verdict.allowed and stays_blocked(verdict, admission.policy):
            return verdict, content.body
        try:
            cleaned = await self._gate.engine.clean(
                content, hidden, masked, self.notice, admission.filters, admission.visit.client.name
            )
        except PoesiaError as error:
            return Verdict.unjudged(error), content.body
        quotes = [
            Quote(text, span.category, span.score) for text, span in zip(cleaned.hidden, hidden, strict=True)
        ]
        if only_blocks:
            return _blocked_for(verdict, quotes), content.body
        # What could not be taken out, such as a picture or a label, may still block it.
        is_enough = (
            verdict.allowed
            or (await self._gate.judge(admission, replace(content, body=cleaned.body))).allowed
        )
        if not cleaned.count or not is_enough:
            return verdict, content.body
        return await self.note(verdict, quotes, cleaned.count), cleaned.body

    async def find(self, lines: list[str], first_new: int, have_one_author: bool) -> Findings:
        """What to take out of a stream's sentences or messages. Those before `first_new` have gone."""
        text, admission = "\n".join(lines), self._admission
        content = Content(Kind.TEXT, "", "text/plain; charset=utf-8", f"\n{text}".encode(errors="replace"))
        verdict = await self._gate.judge(admission, content, by_segment=bool(self._notices))
        spans, masked = self._spans(verdict)
        only_blocks = not (self._may_change() and admission.group.cleans)
        if only_blocks and verdict.category == PROFANITY and 0 < len(masked) < MANY_OATHS:
            verdict = admission.verdict  # one oath is much of a sentence, but would not block a page
        if not verdict.judged or not self._may_change():
            return Findings(verdict, set(), [])
        ends = list(accumulate(len(line) + 1 for line in lines))
        found = {bisect(ends, span.start): span for span in spans}
        hidden = set(found)
        if not verdict.allowed:
            hidden.update(self._lines_to_blame(verdict, ends, have_one_author))
        hidden = {number for number in hidden if number >= first_new}
        whole = Span(0, 0, verdict.category, verdict.probability or 0)
        quotes = [Quote(lines[number], *found.get(number, whole)[2:]) for number in sorted(hidden)]
        if only_blocks:
            return Findings(_blocked_for(verdict, quotes) if quotes else verdict, set(), [])
        words = [text[span.start : span.end] for span in masked]
        return Findings(await self.note(verdict, quotes, len(quotes) + len(words)), hidden, words)

    async def note(self, verdict: Verdict, hidden: list[Quote], count: int) -> Verdict:
        """A masked word is not recorded: that would make the log a history of ordinary reading."""
        category = gravest(quote.category for quote in hidden)
        verdict = replace(
            verdict,
            action=Action.ALLOW,
            ground=Ground.CLEANED,
            category=category,
            passages=tuple(hidden[:MOST_QUOTED]),
            terms=(),
            cleaned=count,
        )
        if hidden and self._notices:
            await self._notices.log_hidden(self._admission, verdict)
        return verdict

    def _lines_to_blame(self, verdict: Verdict, ends: list[int], have_one_author: bool) -> Iterable[int]:
        """For lines that would be blocked as a page. If harm is what one author's text is for, it is all
        hidden from where that begins, as its page would be blocked whole."""
        policy, report = self._admission.policy, verdict.reports.get(SEGMENTS)
        if not report or not can_be_cleaned(verdict):
            return range(len(ends))
        hidden, masked = self._spans(verdict)
        oaths = masked if verdict.category == PROFANITY else []
        suspect = [bisect(ends, start) for start, _ in suspects(report, policy)]
        is_for_harm = is_what_it_is_for(verdict.category, report, policy)
        if have_one_author and (is_for_harm or len(set(suspect)) >= SEVERAL_PIECES):
            first = min([*suspect, *(bisect(ends, oath.start) for oath in oaths)], default=0)
            return range(first, len(ends))
        if oaths or (hidden and not is_for_harm):
            return ()
        if not suspect:
            return range(len(ends))
        return range(suspect[0], suspect[-1] + 1) if have_one_author else suspect

    def _spans(self, verdict: Verdict) -> tuple[list[Span], list[Span]]:
        if not (report := verdict.reports.get(SEGMENTS)) or not can_be_cleaned(verdict):
            return [], []
        policy = self._admission.policy
        return harmful_spans(report, policy, verdict.allowed), masked_spans(report, policy)

    def _may_change(self) -> bool:
        return bool(self._notices) and not must_stay_unchanged(self._admission.visit, self._reply)


def _blocked_for(verdict: Verdict, quotes: list[Quote]) -> Verdict:
    """Where a harmful piece may not be taken out."""
    category = gravest(quote.category for quote in quotes)
    score = max(quote.score for quote in quotes if quote.category == category)
    return replace(
        verdict,
        action=Action.BLOCK,
        ground=Ground.CONTENT,
        category=category,
        probabilities={**verdict.probabilities, category: score},
        passages=tuple(quotes[:MOST_QUOTED]),
    )
