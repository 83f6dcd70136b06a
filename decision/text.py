"""What the text filters' reports add up to, and when the light one is not enough."""

from poesia.core.categories import CATEGORIES, PORNOGRAPHY
from poesia.core.policy import Policy
from poesia.core.report import Reports, Status
from poesia.core.verdict import Signal
from poesia.decision.concern import NOTICED_ABOVE
from poesia.decision.signals import signals_named
from poesia.models.text.combiner import HEAVY, LANGUAGE, LIGHT, LONG, Combiner, Formulas, Measures, weigh
from poesia.models.text.outputs import ABUSED, DISTRESS

# Below this fraction of the threshold, a second opinion too seldom changes the verdict to be worth its time.
DOUBT_BEGINS, DOUBT_IN_LONG_PAGE = 0.05, 0.12
SURE = 0.99  # of pornography, which words alone can prove, and which no other category outranks
SHORT = 6  # passages; so few cost the encoder little, and give the light model little to go on
TYPED = 3  # passages, at most, of someone seeking help


def text_probabilities(reports: Reports, combiner: Combiner) -> dict[str, float]:
    if not _scored(reports, LIGHT):
        return {}
    if not _scored(reports, HEAVY) or not combiner.both:
        return _apply(combiner.light, reports)
    return _apply(combiner.piece if _passages(reports) == 1 else combiner.both, reports)


def text_signals(reports: Reports, combiner: Combiner) -> list[Signal]:
    is_short = _scored(reports, HEAVY) and _passages(reports) <= TYPED
    if is_short and any(
        weigh(combiner.piece, concern, _measures(reports)) > NOTICED_ABOVE for concern in (DISTRESS, ABUSED)
    ):
        return signals_named("seeking-help")
    return []


def text_in_doubt(reports: Reports, policy: Policy, combiner: Combiner) -> bool:
    if not combiner.both or not _scored(reports, LIGHT):
        return False
    at_stake = {
        name: each for name, each in _apply(combiner.light, reports).items() if policy.costs.get(name)
    }
    if not at_stake:
        return False
    if _passages(reports) <= SHORT or is_in_another_language(reports):
        return True
    if at_stake.get(PORNOGRAPHY, 0) > max(SURE, policy.threshold(PORNOGRAPHY)):
        return False
    doubt = DOUBT_IN_LONG_PAGE if _passages(reports) > LONG else DOUBT_BEGINS
    return any(probability > doubt * policy.threshold(name) for name, probability in at_stake.items())


def is_in_another_language(reports: Reports) -> bool:
    """In one that the light model was not taught."""
    return _scored(reports, LANGUAGE) and not reports[LANGUAGE].measures.get("modelled")


def _scored(reports: Reports, name: str) -> bool:
    return name in reports and reports[name].status is Status.SCORED


def _passages(reports: Reports) -> float:
    return reports[LIGHT].measures["passages"]


def _measures(reports: Reports) -> Measures:
    return {name: report.measures for name, report in reports.items()}


def _apply(formulas: Formulas, reports: Reports) -> dict[str, float]:
    measures = _measures(reports)
    return {category: weigh(formulas, category, measures) for category in CATEGORIES}
