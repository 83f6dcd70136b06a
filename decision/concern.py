"""Whether what a pupil typed is a cause for concern."""

from poesia.core.report import Report

CONCERN = "concern"
NOTICED_ABOVE, URGENT_ABOVE = 0.5, 0.97


def concern_of(report: Report) -> str | None:
    """The likeliest of `self-harm`, `abuse` and `threat` that the concern filter noticed, if any."""
    noticed = [name for name, score in report.scores.items() if score > NOTICED_ABOVE]
    return max(noticed, key=report.scores.__getitem__, default=None)


def is_urgent(report: Report) -> bool:
    """Whether it was said plainly enough for an adult to be told at once."""
    return max(report.scores.values(), default=0) > URGENT_ABOVE
