"""Fold self-labels, lists, the address, links and scripts into the text's probabilities."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from poesia.core.categories import CATEGORIES
from poesia.core.report import Reports

_ALWAYS = ("pornography", "malware", "phishing", "stalkerware", "cryptojacking")
_PUPILS = (
    *(name for name in CATEGORIES if name not in _ALWAYS),
    *("dangerous-material", "dating", "ddos", "drugs", "gambling", "piracy", "proxies"),
)
_CHILDREN = ("chat", "hacking", "lingerie", "mixed-adult", "sects", "social-networks")
# The list categories that each preset blocks.
LISTED: dict[str, tuple[str, ...]] = {
    "primary": (*_ALWAYS, *_PUPILS, *_CHILDREN),
    "secondary": (*_ALWAYS, *_PUPILS),
    "adult": _ALWAYS,
}
PRESET_CATEGORIES = frozenset(category for categories in LISTED.values() for category in categories)

SURE_ADDRESS = 0.99
SUSPECT_FROM = 0.5  # an address's score; under it a name says nothing
SHORT = 20  # words, under which the text says little and signs count in full
# One sign multiplies the odds by 9, starting from at least 1 to 100: on a page without telling
# text, one sign gives 0.07, two give 0.44 and three 0.88.
ONE_SIGN, LEAST_ODDS = 9.0, 0.01


def blocks_listed(preset: str, category: str) -> bool:
    """A category that no preset names is the school's own, imported in order to be blocked."""
    return category in LISTED[preset] or category not in PRESET_CATEGORIES


def is_dangerous(category: str) -> bool:
    return category in _ALWAYS


def with_signals(probabilities: Mapping[str, float], reports: Reports, words: int | None) -> dict[str, float]:
    """Signs only ever raise a probability. `words` is None when there is no text to weigh them against."""
    combined = dict(probabilities)
    if words is not None:
        weight = SHORT / max(words, SHORT)
        for category, strength in _strengths(reports).items():
            combined[category] = _raised(combined.get(category, 0.0), ONE_SIGN ** (strength * weight))
    for category, probability in _certainties(reports):
        combined[category] = max(combined.get(category, 0.0), probability)
    return combined


def _certainties(reports: Reports) -> Iterator[tuple[str, float]]:
    for name in ("lists", "self-label"):
        yield from ((category, 1.0) for category, score in _scores(reports, name).items() if score == 1)
    if _measure(reports, "address", "sure"):
        yield from ((category, SURE_ADDRESS) for category in _scores(reports, "address"))


def _strengths(reports: Reports) -> dict[str, float]:
    """By category, in units of one weak sign."""
    strengths: dict[str, float] = defaultdict(float)
    for category, score in _scores(reports, "self-label").items():
        strengths[category] += score > 0
    for category, score in _scores(reports, "address").items():
        strengths[category] += max(score - SUSPECT_FROM, 0) / (1 - SUSPECT_FROM)
    for category, share in _scores(reports, "links").items():
        links, frames, redirects = (
            _measure(reports, "links", f"{way}:{category}") for way in ("links", "frames", "redirects")
        )
        # One bad link is a sign, and a page of little else is several. A frame or a redirect needs no click.
        strengths[category] += min(links, 3) * min(2 * share, 1) + 2 * min(frames, 1) + 3 * min(redirects, 1)
    # Disguise has no category, so it adds to other signs and is nothing alone.
    disguise = _measure(reports, "script", "disguised")
    return {
        category: strength + disguise * min(strength, 1)
        for category, strength in strengths.items()
        if strength
    }


def _raised(probability: float, factor: float) -> float:
    if probability >= 1:
        return probability
    odds = max(probability / (1 - probability) * factor, LEAST_ODDS * (factor - 1))
    return max(probability, odds / (1 + odds))


def _scores(reports: Reports, name: str) -> Mapping[str, float]:
    return reports[name].scores if name in reports else {}


def _measure(reports: Reports, name: str, measure: str) -> float:
    return reports[name].measures.get(measure, 0.0) if name in reports else 0.0
