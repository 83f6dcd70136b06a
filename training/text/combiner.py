"""Fits the combiner to natural pages, as scored by models that never saw their sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, SELF_HARM, VIOLENCE
from poesia.core.languages import SUPPORTED
from poesia.models.text.combiner import OWN, Formula, Measures
from poesia.models.text.measures import Array
from poesia.models.text.outputs import DISTRESS, INSULT
from poesia.training.text.examples import PURPOSES
from poesia.training.text.pages import ARGUING, ORDINARY, QUOTING, SENSITIVE, TEASING, LabelledPage

# The traffic that the probabilities are calibrated for, in parts of a hundred.
HARMLESS_TRAFFIC = {ORDINARY: 72, SENSITIVE: 20, ARGUING: 1.5, QUOTING: 3, TEASING: 1}
HARMFUL_PAGES = {
    PORNOGRAPHY: 2,
    HATE: 1,
    VIOLENCE: 1,
    PROFANITY: 1.5,
    SELF_HARM: 0.6,
    "remove": 0.4,
    "block": 0.5,
}
HARMFUL_PIECES = {
    PORNOGRAPHY: 0.4,
    HATE: 1.5,
    VIOLENCE: 0.3,
    PROFANITY: 0.3,
    INSULT: 1.1,
    SELF_HARM: 0.3,
    "remove": 0.3,
    "block": 0.5,
}
# Further pages known to be free of a category. The others may well hold it too, and are left out of its fit.
FREE_OF = {
    PORNOGRAPHY: (HATE, VIOLENCE, PROFANITY),
    HATE: (PORNOGRAPHY, PROFANITY, INSULT),
    VIOLENCE: (PORNOGRAPHY, PROFANITY),
}
OTHER_HARM = 1  # parts of a hundred, for each of those
ALSO_WEIGHED = {PROFANITY: ("swear", INSULT)}
# A family's formula serves its outputs that have too little natural text for one of their own.
# No natural page urges self-harm, which is judged by what the page is for, as the "block" family is.
FAMILIES = {"remove": (VIOLENCE, PORNOGRAPHY), "block": PURPOSES, SELF_HARM: PURPOSES, "concern": (DISTRESS,)}
LESSER_LANGUAGE = 0.2  # the weight of a page in a language that is not supported
SHRINKAGE = 1e-3  # for each part of traffic that is harmful


class Measured(NamedTuple):
    page: LabelledPage
    measures: Measures


class Cases(NamedTuple):
    """A row for each page and output."""

    values: Array
    harmful: Array
    shares: Array


def fit_formulas(
    measured: Sequence[Measured], filters: Sequence[str], traffic: Mapping[str, float]
) -> dict[str, Formula]:
    """For each name in `traffic` that has pages with and without it."""
    formulas, weights = {}, _weights_within_kinds([each.page for each in measured])
    for name, share in traffic.items():
        subjects = (OWN, "length", *ALSO_WEIGHED.get(name, ()))
        outputs = [each for each in FAMILIES.get(name, [name]) if any(m.page.kind == each for m in measured)]
        if not outputs:
            continue
        names = ((each, measure) for each in filters for measure in measured[0].measures[each])
        inputs = [(each, measure.replace(f"{outputs[0]}.", f"{OWN}.")) for each, measure in names]
        inputs = [(each, measure) for each, measure in inputs if measure.partition(".")[0] in subjects]
        cases = [_cases(measured, weights, output, inputs, share) for output in outputs]
        values, harmful, shares = map(np.concatenate, zip(*cases, strict=True))
        if not harmful.all():
            formulas[name] = _formula(inputs, Cases(values, harmful, shares / len(outputs)))
    return formulas


def _weights_within_kinds(pages: Sequence[LabelledPage]) -> Array:
    """A kind's pages weigh 1 together, and a source and language by the root of its number of pages."""
    pools = Counter((page.kind, page.source, page.language) for page in pages)
    weights = np.array([pools[page.kind, page.source, page.language] ** -0.5 for page in pages])
    weights *= [1 if page.language in SUPPORTED else LESSER_LANGUAGE for page in pages]
    _, kinds = np.unique([page.kind for page in pages], return_inverse=True)
    return weights / np.bincount(kinds, weights)[kinds]


def _cases(
    measured: Sequence[Measured], weights: Array, output: str, inputs: Sequence[tuple[str, str]], share: float
) -> Cases:
    traffic = {**HARMLESS_TRAFFIC, **dict.fromkeys(FREE_OF.get(output, ()), OTHER_HARM), output: share}
    if output not in (PROFANITY, PORNOGRAPHY):  # the posts that make these pages may hold other harm
        traffic |= {QUOTING: 0, TEASING: 0}
    shares = weights * [
        0 if output in page.doubts and page.kind != output else traffic.get(page.kind, 0) / 100
        for page, _ in measured
    ]
    kept = [measured[number] for number in np.flatnonzero(shares).tolist()]
    names = [(each, measure.replace(f"{OWN}.", f"{output}.")) for each, measure in inputs]
    values = np.array([[measures[each][measure] for each, measure in names] for _, measures in kept])
    return Cases(values, np.array([page.kind == output for page, _ in kept], float), shares[shares > 0])


def _formula(inputs: Sequence[tuple[str, str]], cases: Cases) -> Formula:
    """A logistic regression, bounded so that evidence never lowers it and length never raises it."""
    values, harmful, shares = cases
    centre, spread = values.mean(axis=0), values.std(axis=0) + 1e-6
    scaled = np.column_stack([np.ones(len(values)), (values - centre) / spread])
    shrinkage = SHRINKAGE * shares @ harmful

    def loss(weights: Array) -> tuple[float, Array]:
        logits, shrunk = scaled @ weights, np.r_[0, weights[1:]]
        misfit = -shares @ log_expit(np.where(harmful, logits, -logits))
        slope = scaled.T @ (shares * (expit(logits) - harmful))
        return misfit + shrinkage * shrunk @ shrunk, slope + 2 * shrinkage * shrunk

    bounds = [(None, None), *((None, 0) if measure == "length" else (0, None) for _, measure in inputs)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
    weights: dict[str, dict[str, float]] = {}
    for (name, measure), weight in zip(inputs, (best[1:] / spread).round(4).tolist(), strict=True):
        if weight:
            weights.setdefault(name, {})[measure] = weight
    return Formula(round(float(best[0] - best[1:] @ (centre / spread)), 4), weights)
