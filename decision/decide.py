"""The one decision: every filter's evidence, weighed by what each mistake costs."""

from collections.abc import Mapping

from poesia.core.categories import PORNOGRAPHY
from poesia.core.learning import LEARNING, SUBJECT, before_learning
from poesia.core.policy import Policy
from poesia.core.report import Report, Reports, Status
from poesia.core.rule import Action
from poesia.core.verdict import Ground, Verdict
from poesia.decision.learning import is_open_to_learning, with_learning
from poesia.decision.pictures import picture_in_doubt, picture_probability
from poesia.decision.signals import with_signals
from poesia.decision.text import text_in_doubt, text_probabilities
from poesia.models.text.combiner import Combiner


def decide_address(reports: Reports, policy: Policy) -> Verdict:
    probabilities = with_signals({}, reports, words=None)
    category = worst_category(probabilities, policy)
    is_listed = "lists" in reports and category in reports["lists"].scores
    return _verdict(Ground.LIST if is_listed else Ground.ADDRESS, category, probabilities, reports)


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
    probabilities = dict(text_probabilities(reports, combiner))
    if picture := picture_probability(reports):
        probabilities[PORNOGRAPHY] = max(picture, probabilities.get(PORNOGRAPHY, 0))
    words = int(reports["light-text"].measures.get("words", 0)) if "light-text" in reports else None
    return _by_content(with_signals(probabilities, reports, words), reports, policy)


def decide_again(logged: Verdict, policy: Policy) -> Verdict:
    """A block by content, under another policy. It needs no model, so it outlives an upgrade."""
    reports = {name: report for name, report in logged.reports.items() if name != LEARNING}
    return _by_content(before_learning(logged), reports, policy)


def worst_category(probabilities: Mapping[str, float], policy: Policy) -> str:
    """The likeliest of those past their threshold, if any. A probability that is no number is past it."""
    past = [name for name, probability in probabilities.items() if not probability <= policy.threshold(name)]
    return max(past, key=probabilities.__getitem__, default="")


def _by_content(probabilities: Mapping[str, float], reports: Reports, policy: Policy) -> Verdict:
    if (lowered := with_learning(probabilities, reports, policy.learned)) != probabilities:
        reports = {**reports, LEARNING: Report(LEARNING, scores=probabilities, note="lowered from")}
    return _verdict(Ground.CONTENT, worst_category(lowered, policy), lowered, reports)


def _verdict(ground: Ground, category: str, probabilities: Mapping[str, float], reports: Reports) -> Verdict:
    return Verdict(Action.BLOCK if category else Action.ALLOW, ground, category, probabilities, reports)
