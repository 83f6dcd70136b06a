"""Named signals: finds them in the reports, and adds their weights, from signals.toml, to the log-odds."""

import math
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from poesia.core.categories import CATEGORIES
from poesia.core.report import Reports
from poesia.core.verdict import Signal

TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
PLAIN_SIGNS = {name: entry["filter"] for name, entry in TABLE.items() if "filter" in entry}
SUSPECT_FROM = 0.5  # an address's score; under it a name says nothing
SHORT = 20  # words, under which the text says little and signs count in full
LEAST_ODDS = 0.01  # from which signs raise a page whose text says nothing
FARTHEST = 12.0  # log-odds, for showing a change to or from certainty


def signal(name: str, category: str, strength: float = 1) -> Signal:
    return Signal(name, category, TABLE[name]["weight"] * strength)


def signals_named(name: str, strength: float = 1) -> list[Signal]:
    """For each category that it bears on."""
    entry = TABLE[name]
    categories = (each for each in entry.get("only", CATEGORIES) if each not in entry.get("except", ()))
    return [signal(name, category, strength) for category in categories]


def shifted(probability: float, weight: float) -> float:
    odds = probability * math.exp(weight)
    return odds / (odds + 1 - probability)


def with_weights(probabilities: Mapping[str, float], signals: Iterable[Signal]) -> dict[str, float]:
    moved = dict(probabilities)
    for _, category, weight in signals:
        if category in moved:
            moved[category] = shifted(moved[category], weight)
    return moved


def with_signs(
    probabilities: Mapping[str, float], reports: Reports, words: int | None
) -> tuple[dict[str, float], list[Signal]]:
    """The probabilities raised by what lies around the text, and the signals that raised them.

    `words` is None when there is no text to weigh them against.
    """
    raised, signals = dict(probabilities), [] if words is None else list(_signs(reports, words))
    totals: dict[str, float] = defaultdict(float)
    for _, category, weight in signals:
        totals[category] += weight
    for category, weight in totals.items():
        before, least = raised.get(category, 0.0), LEAST_ODDS * math.expm1(weight)
        raised[category] = max(before, shifted(before, weight), least / (1 + least))
    for name, category in _certainties(reports):
        before = raised.get(category, 0.0)
        raised[category] = max(before, float(TABLE[name]["probability"]))
        signals.append(Signal(name, category, _log_odds(raised[category]) - _log_odds(before)))
    return raised, signals


def with_signals(probabilities: Mapping[str, float], reports: Reports, words: int | None) -> dict[str, float]:
    return with_signs(probabilities, reports, words)[0]


def _certainties(reports: Reports) -> Iterator[tuple[str, str]]:
    for name, found_by in (("listed", "lists"), ("self-label", "self-label")):
        yield from ((name, category) for category, score in _scores(reports, found_by).items() if score == 1)
    if _measure(reports, "address", "sure"):
        yield from (("sure-address", category) for category in _scores(reports, "address"))


def _signs(reports: Reports, words: int) -> Iterator[Signal]:
    strengths: dict[str, dict[str, float]] = defaultdict(dict)  # by category, then by signal
    for name, found_by in PLAIN_SIGNS.items():
        for category, score in _scores(reports, found_by).items():
            strengths[category][name] = score > 0
    for category, score in _scores(reports, "address").items():
        strengths[category]["suspect-address"] = max(score - SUSPECT_FROM, 0) / (1 - SUSPECT_FROM)
    for category, share in _scores(reports, "links").items():
        links, frames, redirects = (
            _measure(reports, "links", f"{way}:{category}") for way in ("links", "frames", "redirects")
        )
        strengths[category] |= {
            "bad-links": min(links, 3) * min(2 * share, 1),
            "bad-frame": min(frames, 1),
            "bad-redirect": min(redirects, 1),
        }
    for category, found in strengths.items():
        found["disguised-script"] = _measure(reports, "script", "disguised") * min(sum(found.values()), 1)
        yield from (
            signal(name, category, strength * SHORT / max(words, SHORT))
            for name, strength in found.items()
            if strength
        )


def _log_odds(probability: float) -> float:
    if not 0 < probability < 1:
        return FARTHEST if probability else -FARTHEST
    return math.log(probability / (1 - probability))


def _scores(reports: Reports, name: str) -> Mapping[str, float]:
    return reports[name].scores if name in reports else {}


def _measure(reports: Reports, name: str, measure: str) -> float:
    return reports[name].measures.get(measure, 0.0) if name in reports else 0.0
