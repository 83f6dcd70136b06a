"""Weighs the text filters' measures into a calibrated probability for each category."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from poesia.core.categories import CATEGORIES
from poesia.core.errors import PoesiaError
from poesia.models.text.files import text_folder

COMBINER_FILE = "combiner.json"
LANGUAGE, LIGHT, HEAVY = "language", "light-text", "heavy-text"
OWN = "own"  # in a measure's name, stands for the output that is being weighed
LONG = 30  # passages of a page; reading fewer costs little
SUREST = 0.999  # text alone is never certain, as a list is

type Measures = Mapping[str, Mapping[str, float]]  # by filter, then by measure


@dataclass(frozen=True)
class Formula:
    """A logistic regression."""

    bias: float
    weights: Measures

    def probability(self, output: str, measures: Measures) -> float:
        logit = self.bias + sum(
            weight * measures[name][measure.replace(f"{OWN}.", f"{output}.")]
            for name, weights in self.weights.items()
            for measure, weight in weights.items()
        )
        return min((1 + math.tanh(logit / 2)) / 2, SUREST)


type Formulas = Mapping[str, Formula]  # by output, or by the family that stands in for outputs without one


def family_of(output: str) -> str:
    """Outputs that are calibrated alike: categories with one remedy, and the concerns."""
    return CATEGORIES[output].remedy.value if output in CATEGORIES else output.partition(":")[0]


def weigh(formulas: Formulas, output: str, measures: Measures) -> float:
    formula = formulas.get(output) or formulas.get(family_of(output))
    return formula.probability(output, measures) if formula else 0.0


@dataclass(frozen=True)
class Combiner:
    light: Formulas  # for a page, from the light filter alone
    both: Formulas  # for a page; empty if no heavy model was trained
    piece: Formulas = field(default_factory=dict)  # for one passage: a search, a comment, a sentence

    @classmethod
    def load(cls, models_dir: Path) -> Self:
        file = text_folder(models_dir) / COMBINER_FILE
        try:
            saved = json.loads(file.read_text("utf-8")).items()
            return cls(
                **{stage: {name: Formula(**each) for name, each in its.items()} for stage, its in saved}
            )
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise PoesiaError(f"{file} cannot be loaded: {error}") from error

    def save(self, models_dir: Path) -> None:
        (text_folder(models_dir) / COMBINER_FILE).write_text(
            json.dumps(asdict(self), indent=1) + "\n", "utf-8"
        )
