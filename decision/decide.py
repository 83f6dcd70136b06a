"""The one decision: every filter's evidence, weighed by what each mistake costs."""

from collections.abc import Mapping, Sequence

from poesia.core.categories import PORNOGRAPHY, gravest
from poesia.core.learning import LEARNING, SUBJECT, before_learning
from poesia.core.policy import Policy
from poesia.core.report import Report, Reports, Status
from poesia.core.rule import Action
from poesia.core.verdict import SIGNALS, Ground, Signal, Verdict
from poesia.decision.learning import TEACHERS, is_open_to_learning, with_learning
from poesia.decision.listed import is_dangerous
from poesia.decision.pictures import picture_in_doubt, picture_probability, picture_signals
from poesia.decision.signals import with_signs, with_weights
from poesia.decision.text import text_in_doubt, text_probabilities, text_signals
from poesia.models.text.combiner import Combiner

WORTH_A_SIGNAL = 0.001  # a lower probability is left alone, so that a verdict lists only what matters


def decide_address(reports: Reports, policy: Policy) -> Verdict:
    probabilities, signals = with_signs({}, reports, words=None)
    category = worst_category(probabilities, policy)
    is_listed = "lists" in reports and category in reports["lists"].scores
    return _verdict(Ground.LIST if is_listed else Ground.ADDRESS, category, probabilities, reports, signals)


def second_opinions(reports: Reports, policy: Policy, combiner: Combiner) -> list[str]:
    """The heavy filters whose word could change the verdict, in the order in which to ask them."""
    text = text_probabilities(reports, combiner)
    doubts = {
        "heavy-text": text_in_doubt(reports, policy, combiner),
        "heavy-image": picture_in_doubt(reports),
        # Even while nothing is learned: it is logged with the block, for a teacher's answer to teach.
        SUBJECT: bool(worst_category(text, policy)) and is_open_to_learning(text),
    }
    return [name for name, is_in_doubt in doubts.items() if is_in_doubt]


def decide(reports: Reports, policy: Policy, combiner: Combiner) -> Verdict:
    for report in reports.values():
        if (
            report.status is Status.FAILED and report.filter != SUBJECT
        ):  # which could only have lifted a block
            return Verdict(
                Action.BLOCK, Ground.FAILURE, reports=reports, detail=f"the {report.filter} filter failed"
            )
    probabilities = text_probabilities(reports, combiner)
    signals = [*text_signals(reports, combiner), *policy.signals]
    signals = [each for each in signals if probabilities.get(each.category, 0) > WORTH_A_SIGNAL]
    probabilities = with_weights(probabilities, signals)
    if (picture := picture_probability(reports)) > probabilities.get(PORNOGRAPHY, 0):
        probabilities[PORNOGRAPHY] = picture
        signals += picture_signals(reports)
    words = int(reports["light-text"].measures.get("words", 0)) if "light-text" in reports else None
    probabilities, signs = with_signs(probabilities, reports, words)
    return _by_content(probabilities, reports, policy, [*signals, *signs])


def decide_again(logged: Verdict, policy: Policy) -> Verdict:
    """A block by content, under another policy. It needs no model, so it outlives an upgrade."""
    reports = {name: report for name, report in logged.reports.items() if name not in (LEARNING, SIGNALS)}
    signals = [each for each in logged.signals if each.name != TEACHERS]
    return _by_content(before_learning(logged), reports, policy, signals)


def worst_category(probabilities: Mapping[str, float], policy: Policy) -> str:
    """The gravest of those past their threshold, if any. A probability that is no number is past it."""
    past = [name for name, probability in probabilities.items() if not probability <= policy.threshold(name)]
    return gravest(list(filter(is_dangerous, past)) or past)


def _by_content(
    probabilities: Mapping[str, float], reports: Reports, policy: Policy, signals: Sequence[Signal]
) -> Verdict:
    lowered, answers = with_learning(probabilities, reports, policy.learned)
    if answers:
        reports = {**reports, LEARNING: Report(LEARNING, scores=probabilities, note="lowered from")}
    return _verdict(Ground.CONTENT, worst_category(lowered, policy), lowered, reports, [*signals, *answers])


def _verdict(
    ground: Ground,
    category: str,
    probabilities: Mapping[str, float],
    reports: Reports,
    signals: Sequence[Signal],
) -> Verdict:
    if weights := {f"{each.name}:{each.category}": round(each.weight, 2) for each in signals}:
        reports = {**reports, SIGNALS: Report(SIGNALS, measures=weights)}
    return Verdict(Action.BLOCK if category else Action.ALLOW, ground, category, probabilities, reports)
