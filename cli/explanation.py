"""A verdict for the terminal, or for a program."""

from collections.abc import Mapping
from typing import Any

from poesia.core.policy import Policy
from poesia.core.report import Report, Status
from poesia.core.verdict import SIGNALS, Verdict

WORTH_SHOWING = 0.05  # a passage's score


def as_json(target: str, verdict: Verdict, policy: Policy) -> dict[str, Any]:
    return {
        "target": target,
        "action": verdict.action,
        "category": None if verdict.allowed else verdict.category or None,
        "ground": verdict.ground,
        "cleaned": verdict.cleaned,
        "concern": verdict.concern.kind if verdict.concern else None,
        "urgent": bool(verdict.concern and verdict.concern.is_urgent),
        "detail": _detail(verdict),
        "probabilities": verdict.probabilities,
        "thresholds": _thresholds(verdict, policy),
        "reports": {
            name: {"status": report.status, "scores": report.scores, "note": report.note}
            for name, report in verdict.reports.items()
            if name != SIGNALS
        },
        "signals": [signal._asdict() for signal in verdict.signals],
        "passages": [passage._asdict() for passage in verdict.passages],
        "terms": [term._asdict() for term in verdict.terms],
    }


def as_text(target: str, verdict: Verdict, policy: Policy) -> str:
    reason = _detail(verdict) or (f"{verdict.category}, by its {verdict.ground}" if verdict.category else "")
    if verdict.cleaned:
        reason = f"cleaned: {verdict.cleaned} hidden or masked"
    if not (reason or verdict.allowed):
        reason = verdict.ground
    rows = []
    if concern := verdict.concern:
        rows += [("concern", f"{concern.kind}{', urgent' if concern.is_urgent else ''}")]
    if verdict.probabilities:
        rows += [("decision", _scores(verdict.probabilities) or "nothing found")]
        rows += [("blocks above", _scores(_thresholds(verdict, policy)))]
    rows += [(name, _finding(report)) for name, report in verdict.reports.items() if name != SIGNALS]
    rows += [("signal", f"{name}: {category} {weight:+.1f}") for name, category, weight in verdict.signals]
    rows += [
        ("passage", f"{passage.category} {passage.score:.2f}: {passage.text}")
        for passage in verdict.passages
        if passage.score >= WORTH_SHOWING
    ]
    if terms := dict.fromkeys(term.text.lower() for term in verdict.terms):
        rows.append(("terms", ", ".join(terms)))
    heading = f"{target}: {verdict.action}{f' ({reason})' if reason else ''}"
    return "\n".join(map(_printable, [heading, *(f"  {name:12} {value}" for name, value in rows)]))


def _thresholds(verdict: Verdict, policy: Policy) -> dict[str, float]:
    return {category: policy.threshold(category) for category in verdict.probabilities}


def _detail(verdict: Verdict) -> str:
    rule = verdict.rule
    return f"rule for {rule.site}{rule.page}, by {rule.author}" if rule else verdict.detail


def _finding(report: Report) -> str:
    status = "" if report.status is Status.SCORED else report.status
    return "  ".join(filter(None, (status, report.note, _scores(report.scores)))) or "nothing found"


def _scores(scores: Mapping[str, float]) -> str:
    return "  ".join(f"{category} {score:.2f}" for category, score in scores.items() if score >= 0.005)


def _printable(line: str) -> str:
    """A page must not send escape codes to the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
