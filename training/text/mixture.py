"""How much of each kind of example the models see."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.training.text.corpus import Split
from poesia.training.text.examples import ADVERSARIAL, TOXIC, Example, Origin

# Sources whose hate labels are known to be unreliable, or to mark dialect, or to need the whole thread.
NOISY = frozenset({"davidson", "latent_hatred", "fox_news", "toxic_spans", "cad"})
# Parts in a hundred, in English and in the other languages.
SHARES: dict[tuple[Origin, str], tuple[float, float]] = {
    (Origin.POST, HATE): (10.5, 0.6),
    (Origin.POST, VIOLENCE): (2, 0.1),
    (Origin.POST, PROFANITY): (1.3, 1),
    (Origin.POST, TOXIC): (0.6, 0.4),
    (Origin.POST, "tricky"): (10.8, 1.3),
    (Origin.POST, "plain"): (1.3, 1.3),
    (Origin.PAGE, PORNOGRAPHY): (3, 0.9),
    (Origin.PAGE, "tricky"): (4, 3.5),
    (Origin.PAGE, "plain"): (6.5, 4.5),
    (Origin.TRANSLATED, HATE): (0, 4.3),
    (Origin.TRANSLATED, VIOLENCE): (0, 0.6),
    (Origin.TRANSLATED, "tricky"): (0, 4.3),
    (Origin.WRITTEN, ""): (14.2, 23),
}
MOST_REPEATS = 2


def mixture(
    examples: Sequence[Example],
    size: int,
    seed: int,
    *,
    more_prose: int = 0,
    emphasis: Mapping[str, float] = {},
    split: Split = Split.TRAINING,
) -> list[Example]:
    """About `size` examples of a split, fewer when a kind runs out, and `more_prose` from ordinary pages.

    A text in `emphasis` is drawn in proportion to its figure.
    """
    pools: dict[tuple[Origin, str, bool], list[Example]] = defaultdict(list)
    for example in {example.text: example for example in examples}.values():  # boilerplate counts once
        if example.split is split and any(category in example.labels for category in CATEGORIES):
            kind = "" if example.origin is Origin.WRITTEN else example.kind
            pools[example.origin, kind, example.language != "en"].append(example)
    chance = random.Random(seed)
    chosen = []
    for (origin, kind, foreign), pool in pools.items():
        wanted = round(size * SHARES.get((origin, kind), (0.3, 0.3))[foreign] / 100)
        if origin is Origin.PAGE and kind in ("plain", "tricky"):
            wanted = max(wanted, min(len(pool), wanted + more_prose // 4))
        # A weighted shuffle.
        pool.sort(key=lambda example: chance.expovariate(_worth(example) * emphasis.get(example.text, 1)))
        chosen += (pool * MOST_REPEATS)[:wanted]
    chance.shuffle(chosen)
    return chosen


def _worth(example: Example) -> float:
    """Training is paid for by the token, so short texts come first."""
    trust = 0.25 if example.source in NOISY and example.kind == HATE else 1
    trust *= 3 if example.source in ADVERSARIAL else 1
    return trust if example.origin is Origin.WRITTEN else trust / max(len(example.text), 80)
