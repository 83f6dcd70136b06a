"""Sets written sentences among natural ones: in a real post, the threat is one sentence of several."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from poesia.core.categories import HATE, PORNOGRAPHY, SELF_HARM, VIOLENCE
from poesia.filters.text.passages import LONGEST
from poesia.training.text.corpus import Split
from poesia.training.text.examples import PLAIN, Example

# Harmless sentences get company too, or the joint between two styles would itself be a sign of harm.
SHARES, OTHERS_SHARE = {VIOLENCE: 0.3, SELF_HARM: 0.3, HATE: 0.06, PORNOGRAPHY: 0.08}, 0.06
NEIGHBOUR_LENGTHS = range(25, 90)
BOTH_SIDES_SHARE = 0.35


def in_context(written: Iterable[Example], natural: Sequence[Example], seed: int) -> Iterator[Example]:
    neighbours: dict[tuple[Split, str], list[str]] = defaultdict(list)
    for example in natural:
        is_sentence = len(example.text) in NEIGHBOUR_LENGTHS and example.text.endswith(".")
        if is_sentence and example.labels and example.kind == PLAIN:
            neighbours[example.split, example.language].append(example.text)
    chance = random.Random(seed)
    for example in written:
        pool = neighbours[example.split, example.language]
        if pool and chance.random() < SHARES.get(example.kind, OTHERS_SHARE):
            sentences = chance.choices(pool, k=1 + (chance.random() < BOTH_SIDES_SHARE))
            sentences.insert(chance.randint(0, 1), example.text)
            if len(text := " ".join(sentences)) <= LONGEST:
                yield example._replace(text=text)
