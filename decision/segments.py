"""Which pieces of a page to take out, and which words to mask."""

from poesia.core.categories import CLEANABLE, PROFANITY
from poesia.core.policy import Policy
from poesia.core.report import Report, Reports, Span
from poesia.models.text.combiner import LIGHT

SEGMENTS = "segments"
WORTH_A_LOOK = 0.3  # the light model's score for a page's worst passage
# Hiding one piece wrongly costs less than blocking a page wrongly, so a miss costs more of them.
PIECES_A_PAGE = 2


def worth_a_look(reports: Reports, policy: Policy) -> bool:
    """Whether the light reports leave a chance of a piece to remove or a word to mask."""
    if LIGHT not in reports:
        return False
    light = reports[LIGHT]
    at_stake = [name for name in CLEANABLE if policy.costs.get(name)]
    has_words = any(light.measures.get(f"{words}.count") for words in ("swear", "slur"))
    return (has_words and PROFANITY in at_stake) or any(
        light.scores.get(name, 0) > WORTH_A_LOOK for name in at_stake
    )


def harmful_spans(report: Report, policy: Policy) -> list[Span]:
    """The pieces to remove, in the order of the text, each under the gravest category that removes it."""
    past: dict[tuple[int, int], Span] = {}
    for span in sorted(report.passages, key=lambda span: CLEANABLE.index(span.category)):
        if span.score > 1 / (1 + PIECES_A_PAGE * policy.costs.get(span.category, 0)):
            past.setdefault((span.start, span.end), span)
    return sorted(past.values())


def masked_spans(report: Report, policy: Policy) -> list[Span]:
    """The swear words and slurs to mask, in the order of the text: none for a group that may read oaths."""
    return sorted(report.terms) if policy.costs.get(PROFANITY) else []
