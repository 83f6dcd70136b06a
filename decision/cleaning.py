"""Whether to clean a page that its text would block: not if harm is what the page is for."""

from poesia.core.categories import CATEGORIES, PORNOGRAPHY, PROFANITY, SELF_HARM, Remedy
from poesia.core.policy import Policy
from poesia.core.report import Report
from poesia.core.verdict import Ground, Verdict
from poesia.decision.segments import SEGMENTS

SUSPECT = 0.1  # pieces from this score up count towards what a page is for, though they would not be hidden
# Shares of the text. Pornography needs less, since most of such a page is its menus and its pictures.
# So does self-harm, which is mostly urged in words that are mild one by one.
MOST, MUCH, SOME = 0.6, 1 / 3, 0.15
SEVERAL_PIECES = 3
SURE = 0.98  # of pornography; on such a page, half the usual share is enough
MANY_OATHS, MUCH_SWEARING = 5, 0.12


def can_be_cleaned(verdict: Verdict) -> bool:
    """Whether it is allowed, or blocked only for a kind of harm that comes in pieces."""
    category = CATEGORIES.get(verdict.category)
    is_in_pieces = category is not None and category.remedy is not Remedy.BLOCK
    return verdict.allowed or (verdict.ground is Ground.CONTENT and is_in_pieces)


def suspects(report: Report, policy: Policy) -> list[tuple[int, int]]:
    spans = (span for span in report.passages if span.score > SUSPECT and policy.costs.get(span.category))
    return sorted({(span.start, span.end) for span in spans})


def stays_blocked(verdict: Verdict, policy: Policy) -> bool:
    """Whether harm is what a whole page is for. It has more to go on than the last lines of a stream."""
    report = verdict.reports[SEGMENTS]
    pieces = suspects(report, policy)
    is_sure = verdict.category == PORNOGRAPHY and (verdict.probability or 0) > SURE
    return (
        (is_sure and len(pieces) >= SEVERAL_PIECES and _share(pieces, report) >= SOME / 2)
        or (verdict.category == SELF_HARM and _share(pieces, report) >= SOME)
        or (len(pieces) == 2 and _share(pieces, report) >= MUCH)
        or is_what_it_is_for(verdict.category, report, policy)
    )


def is_what_it_is_for(category: str, report: Report, policy: Policy) -> bool:
    """`report` is that of the segments filter, on a page that `category` would block."""
    pieces = suspects(report, policy)
    much = SOME if category == PORNOGRAPHY else MUCH
    if _share(pieces, report) >= (much if len(pieces) >= SEVERAL_PIECES else MOST):
        return True
    oaths = [(span.start, span.end) for span in report.terms]
    return category == PROFANITY and len(oaths) >= MANY_OATHS and _share(oaths, report) >= MUCH_SWEARING


def _share(pieces: list[tuple[int, int]], report: Report) -> float:
    """Of what is shown at first or of all the text, so that neither can dilute the other."""
    lengths = (report.measures["shown"], report.measures["characters"])
    return max(
        sum(end - start for start, end in pieces if end <= length) / max(length, 1) for length in lengths
    )
