"""Fits the combiner to what the real filters report on validation pages."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from tqdm import tqdm

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.core.errors import PoesiaError
from poesia.core.report import Reports, Status
from poesia.core.settings import Settings
from poesia.decision.presets import PRESETS
from poesia.decision.text import text_in_doubt
from poesia.filters.document import Document
from poesia.filters.heavy_text import HeavyText
from poesia.filters.language import Language
from poesia.filters.light_text import LightText
from poesia.models.text.combiner import HEAVY, LIGHT, Combiner, Formula
from poesia.models.text.files import text_folder
from poesia.models.text.heavy import HEAVY_FILE
from poesia.training.text.pages import ORDINARY, QUOTING, SENSITIVE, TEASING, LabelledPage

# How much each kind of page weighs in the fit, against the others.
TRAFFIC = {
    ORDINARY: 72,
    SENSITIVE: 16,
    QUOTING: 3,
    TEASING: 2,
    PORNOGRAPHY: 3,
    HATE: 3,
    VIOLENCE: 3,
    PROFANITY: 3,
}
# The fitted odds are divided by these: harm is rarer in a school than a steady fit needs it to be.
RARITY = {PORNOGRAPHY: 1, HATE: 8, VIOLENCE: 2, PROFANITY: 2}
# Further pages known to be free of a category. The others may well hold it too, and are left out of its fit.
FREE_OF = {
    PORNOGRAPHY: (HATE, VIOLENCE, PROFANITY, TEASING),
    HATE: (PORNOGRAPHY,),
    VIOLENCE: (PORNOGRAPHY, PROFANITY),
    PROFANITY: (QUOTING,),
}
WORD_LISTS = {PORNOGRAPHY: ("explicit", "sexual"), HATE: ("slur",), VIOLENCE: (), PROFANITY: ("swear",)}
SHRINKAGE = 1e-4

type Array = NDArray[np.float64]
type Judged = tuple[LabelledPage, Reports]


def train_combiner(pages: Iterable[LabelledPage], models_dir: Path) -> None:
    settings = Settings(models_dir=models_dir)
    filters = Language(settings), LightText(settings)
    pages = (page._replace(kind=page.shape) if page.shape in TRAFFIC else page for page in pages)
    documents = []
    for page in tqdm(list(pages), "Light reading", unit="page"):
        document = Document(page.content())
        document.reports |= {each.name: each.report(document) for each in filters}
        if document.reports[LIGHT].status is Status.SCORED:
            documents.append((page, document))
    judged = [(page, document.reports) for page, document in documents]
    sizes = Counter(page.kind for page, _ in judged)
    light = fit_formulas(judged, sizes, (LIGHT,))
    both = {}
    if (text_folder(models_dir) / HEAVY_FILE).exists():
        heavy, draft = HeavyText(settings), Combiner(light, light)
        # It will only ever be asked about pages in doubt; primary pupils' doubts include everyone else's.
        doubtful = [
            (page, document)
            for page, document in documents
            if page.kind in CATEGORIES or text_in_doubt(document.reports, PRESETS["primary"], draft)
        ]
        for _, document in tqdm(doubtful, "Heavy reading", unit="page"):
            document.reports[HEAVY] = heavy.report(document)
        both = fit_formulas([(page, document.reports) for page, document in doubtful], sizes, (LIGHT, HEAVY))
    Combiner(light, both).save(models_dir)


def fit_formulas(
    judged: Sequence[Judged], sizes: Counter[str], filters: tuple[str, ...]
) -> dict[str, Formula]:
    return {category: _formula(category, judged, sizes, filters) for category in CATEGORIES}


def _formula(
    category: str, judged: Sequence[Judged], sizes: Counter[str], filters: tuple[str, ...]
) -> Formula:
    kinds = (category, ORDINARY, SENSITIVE, *FREE_OF[category])
    judged = [(page, reports) for page, reports in judged if page.kind in kinds]
    harmful = np.array([page.kind == category for page, _ in judged], float)
    if len(set(harmful)) < 2:
        raise PoesiaError(f"There are too few validation pages of {category}, or too few without it")
    subjects = ("length", category, *WORD_LISTS[category])
    inputs = [
        (name, measure)
        for name in filters
        for measure in judged[0][1][name].measures
        if measure.partition(".")[0] in subjects
    ]
    values = np.array(
        [[reports[name].measures[measure] for name, measure in inputs] for _, reports in judged]
    )
    shares = np.array([TRAFFIC[page.kind] / 100 / sizes[page.kind] for page, _ in judged])
    bias, *fitted = _monotonic_regression(
        values, harmful, shares, [measure != "length" for _, measure in inputs]
    )
    weights: dict[str, dict[str, float]] = {name: {} for name in filters}
    for (name, measure), weight in zip(inputs, fitted, strict=True):
        if round(weight, 4):
            weights[name][measure] = round(weight, 4)
    return Formula(round(bias - math.log(RARITY[category]), 4), weights)


def _monotonic_regression(values: Array, harmful: Array, shares: Array, rising: list[bool]) -> list[float]:
    """Logistic, and bounded so that each input only raises, or only lowers. The bias comes first."""
    centre, spread = values.mean(axis=0), values.std(axis=0) + 1e-6
    inputs = np.column_stack([np.ones(len(values)), (values - centre) / spread])

    def loss(weights: Array) -> tuple[float, Array]:
        logits, shrunk = inputs @ weights, np.r_[0, weights[1:]]
        misfit = -shares @ log_expit(np.where(harmful, logits, -logits))
        return misfit + SHRINKAGE * shrunk @ shrunk, inputs.T @ (
            shares * (expit(logits) - harmful)
        ) + 2 * SHRINKAGE * shrunk

    bounds = [(None, None), *((0, None) if each else (None, 0) for each in rising)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
    return [float(best[0] - best[1:] @ (centre / spread)), *(best[1:] / spread).tolist()]
