"""Which pieces of a page to take out, and which words to mask."""

import math

from poesia.core.categories import CLEANABLE, PROFANITY
from poesia.core.policy import Policy
from poesia.core.report import Report, Reports, Span
from poesia.decision.signals import shifted
from poesia.models.text.combiner import HEAVY, LIGHT, LONG
from poesia.models.text.outputs import INSULT

SEGMENTS = "segments"
# The score of a page's worst passage. Most long pages have one above the first figure, by chance.
WORTH_A_LOOK, WORTH_A_LOOK_IN_LONG_PAGE = 0.2, 0.45
# Hiding one piece wrongly costs less than blocking a page wrongly, so a miss costs more of them.
PIECES_A_PAGE = 2
HIGHEST_COST = 8  # past it, little more is caught, and stories and rhymes lose lines


def worth_a_look(reports: Reports, policy: Policy) -> bool:
    """Whether the light reports leave a chance of a piece to remove or a word to mask."""
    if LIGHT not in reports or not (measures := reports[LIGHT].measures):
        return False
    scores = {**reports[LIGHT].scores}
    if policy.costs.get(PROFANITY):
        if measures["swear.count"] or measures["slur.count"]:
            return True
        scores[PROFANITY] = 1 / (1 + math.exp(1 - measures[f"{INSULT}.worst"]))
    closer = reports[HEAVY].scores if HEAVY in reports else {}
    least = WORTH_A_LOOK_IN_LONG_PAGE if measures["passages"] > LONG else WORTH_A_LOOK
    at_stake = (name for name in CLEANABLE if policy.costs.get(name))
    return any(max(scores[name], closer.get(name, 0)) > least for name in at_stake)


def harmful_spans(report: Report, policy: Policy, is_allowed: bool = True) -> list[Span]:
    """The pieces to remove, in the order of the text, each under the gravest category that removes it.

    Where harm is rare, a piece must be plainer, unless the page would otherwise be blocked.
    """
    past: dict[tuple[int, int], Span] = {}
    rarity = report.measures.get("rarity", 0) if is_allowed else 0
    for span in sorted(report.passages, key=lambda span: CLEANABLE.index(span.category)):
        cost = min(PIECES_A_PAGE * policy.costs.get(span.category, 0), HIGHEST_COST)
        if shifted(span.score, rarity) > 1 / (1 + cost):
            past.setdefault((span.start, span.end), span)
    return sorted(past.values())


def masked_spans(report: Report, policy: Policy) -> list[Span]:
    """The swear words and slurs to mask, in the order of the text: none for a group that may read oaths."""
    return sorted(report.terms) if policy.costs.get(PROFANITY) else []
