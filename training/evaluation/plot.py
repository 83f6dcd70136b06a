"""Draws each category's ROC convex hull, with the point that each cost picks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from poesia.training.evaluation.costs import convex_hull, measurable, point
from poesia.training.evaluation.trials import COSTS, Trial

LABELLED_COSTS = (0.5, 2, 6, 19)
COLUMNS = 4


def draw(trials: Sequence[Trial], file: Path) -> None:
    categories = measurable(trials)
    columns, rows = min(len(categories), COLUMNS), -(-len(categories) // COLUMNS)
    figure = Figure((3.2 * columns, 3.4 * rows), dpi=110, layout="constrained")
    for number, category in enumerate(categories, 1):
        axes = figure.add_subplot(rows, columns, number)
        points = 100 * np.array([point(trials, category, cost) for cost in COSTS])
        axes.plot(*100 * np.array(convex_hull(trials, category)).T, label="ROC convex hull")
        axes.plot(*points.T, "o", markersize=4, label="cost of a miss", clip_on=False)
        for cost in LABELLED_COSTS:
            axes.annotate(f"{cost:g}", points[COSTS.index(cost)], (5, -10), textcoords="offset points")
        axes.set(
            title=category,
            xlabel="harmless pages blocked, %",
            xlim=(0, max(1, 1.3 * points[:, 0].max())),
            ylim=(max(0, points[:, 1].min() - 10), 100),
        )
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("harmful pages caught, %")
    figure.axes[0].legend(loc="lower right")
    figure.savefig(file)
