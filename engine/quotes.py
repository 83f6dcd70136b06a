"""The passages and words that explain a verdict to staff."""

from collections.abc import Mapping
from dataclasses import replace

from poesia.core.report import Span
from poesia.core.verdict import Quote, Verdict
from poesia.decision.segments import SEGMENTS

MOST_PASSAGES = 5
MOST_TERMS = 12
CLEARED_BELOW = 0.2  # words that only looked harmful explain nothing

type Texts = Mapping[tuple[int, int], str]  # by a span's start and end


def with_quotes(verdict: Verdict, texts: Texts) -> Verdict:
    """The last filter's passages, and every filter's terms. Those of the verdict's category come first."""
    latest_first = [report for name, report in verdict.reports.items() if name != SEGMENTS][::-1]
    passages = list(next((report.passages for report in latest_first if report.passages), ()))
    cleared = [passage for passage in passages if passage.score < CLEARED_BELOW]
    terms = [
        term
        for report in latest_first
        for term in report.terms
        if not any(passage.start <= term.start < passage.end for passage in cleared)
    ]
    for spans in (passages, terms):
        spans.sort(key=lambda span: span.category != verdict.category)
    return replace(
        verdict, passages=quoted(passages[:MOST_PASSAGES], texts), terms=quoted(terms[:MOST_TERMS], texts)
    )


def quoted(spans: list[Span], texts: Texts) -> tuple[Quote, ...]:
    return tuple(Quote(texts[span.start, span.end], span.category, span.score) for span in spans)
