"""What each cost of a miss catches and wrongly blocks, and the ROC curve on which those points lie."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.metrics import roc_curve

from poesia.core.categories import CATEGORIES
from poesia.core.policy import Policy
from poesia.models.text.files import text_folder
from poesia.training.evaluation.samples import HARMLESS
from poesia.training.evaluation.trials import COSTS, Trial

COSTS_FILE = "costs.json"


class Point(NamedTuple):
    wrongly_blocked: float  # share of harmless pages
    caught: float  # share of the category's pages


def measurable(trials: Sequence[Trial]) -> list[str]:
    """The categories that have pages, and harmless ones to set against them."""
    kinds = {trial.sample.kind for trial in trials}
    return [category for category in CATEGORIES if category in kinds and kinds.intersection(HARMLESS)]


def point(trials: Sequence[Trial], category: str, cost: float) -> Point:
    """Counts only blocks for this category."""
    threshold = Policy({category: cost}).threshold(category)
    harmless, harmful = _probabilities(trials, category, cost)
    return Point(*(sum(each > threshold for each in part) / len(part) for part in (harmless, harmful)))


def convex_hull(trials: Sequence[Trial], category: str) -> list[Point]:
    """The points of the ROC curve that are the best for some cost."""
    harmless, harmful = _probabilities(trials, category, max(COSTS))
    wrong, caught, _ = roc_curve([0] * len(harmless) + [1] * len(harmful), harmless + harmful)
    hull: list[Point] = []
    for corner in map(Point, wrong.tolist(), caught.tolist()):
        while len(hull) > 1 and not _turns_right(hull[-2], hull[-1], corner):
            hull.pop()
        hull.append(corner)
    return hull


def save_costs(trials: Sequence[Trial], models_dir: Path) -> None:
    """For the admin's page on the cost of a miss."""

    def entry(category: str, cost: float) -> dict[str, float]:
        wrongly_blocked, caught = point(trials, category, cost)
        return {"cost": cost, "caught": round(caught, 4), "wrongly_blocked": round(wrongly_blocked, 4)}

    categories = {category: [entry(category, cost) for cost in COSTS] for category in measurable(trials)}
    saved = json.dumps({"pages": len(trials), "categories": categories}, indent=1)
    (text_folder(models_dir) / COSTS_FILE).write_text(saved + "\n", "utf-8")


def _probabilities(trials: Sequence[Trial], category: str, cost: float) -> tuple[list[float], list[float]]:
    """Of harmless pages, then of the category's."""
    scored = [(trial.sample.kind, trial.probabilities[cost].get(category, 0.0)) for trial in trials]
    return [p for kind, p in scored if kind in HARMLESS], [p for kind, p in scored if kind == category]


def _turns_right(first: Point, second: Point, third: Point) -> bool:
    (x1, y1), (x2, y2), (x3, y3) = first, second, third
    return (x2 - x1) * (y3 - y1) < (y2 - y1) * (x3 - x1)
