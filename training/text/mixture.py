"""How often the teachers see each example, and the further text that the students are taught on."""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from poesia.core.categories import HATE, PORNOGRAPHY
from poesia.models.text.light import Floats
from poesia.models.text.outputs import OUTPUTS
from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.training.text.corpus import Split
from poesia.training.text.examples import PLAIN, TRICKY, Example, Origin
from poesia.training.text.sources import source_named

POOL = 3000  # examples of one source and kind. More count for less than their number, fewer for more
MOST_REPEATS = 3
BY_ORIGIN = {
    Origin.PAGE: 0.8,
    Origin.POST: 1,
    Origin.TYPED: 1.3,
    Origin.TRANSLATED: 0.55,
    Origin.WRITTEN: 0.8,
}
BY_KIND = {HATE: 1.5, PORNOGRAPHY: 1.6}  # of natural text
ROUGH_HARMLESS = 0.6
FRAGMENT_SHARE, FRAGMENT_WORDS = 0.2, (1, 2, 2, 3, 3, 4, 5, 6, 8)


def label_table(examples: Sequence[Example]) -> Floats:
    """Examples by outputs, with NaN where not judged."""
    table = [[example.labels.get(output, np.nan) for output in OUTPUTS] for example in examples]
    return np.array(table, np.float32)


def draws(examples: Sequence[Example]) -> Floats:
    """How often each is drawn in one pass."""
    pools = [(each.source, each.origin, each.kind) if each.labels else None for each in examples]
    by_pool = {pool: _draws(*pool, size) if pool else 0 for pool, size in Counter(pools).items()}
    return np.array([by_pool[pool] for pool in pools], np.float32)


def _draws(name: str, origin: Origin, kind: str, size: int) -> float:
    source = source_named(name)
    if kind in (PLAIN, TRICKY):
        trust = ROUGH_HARMLESS if source.rough else max(source.trust, 1)
    else:
        trust = source.trust * (1 if origin is Origin.WRITTEN else BY_KIND.get(kind, 1))
    return float(min((POOL / size) ** 0.5, MOST_REPEATS) * trust * BY_ORIGIN[origin])


def with_further_text(examples: Sequence[Example], folder: Path, seed: int) -> list[Example]:
    """With fragments of them, and the words of the tokenizer in `folder`."""
    vocabulary = json.loads((folder / TOKENIZER_FILE).read_bytes())["model"]["vocab"]
    return distinct(
        [*examples, *_fragments(examples, seed), *_single_words([piece for piece, _ in vocabulary])]
    )


def distinct(examples: Sequence[Example]) -> list[Example]:
    """Boilerplate counts once."""
    return list({each.text: each for each in reversed(examples)}.values())


def _fragments(examples: Sequence[Example], seed: int) -> Iterator[Example]:
    """A few words of a passage, unlabelled. Searches, titles and menus are as short as these."""
    chance = random.Random(seed)
    for example in examples:
        if example.kind != PLAIN and chance.random() < FRAGMENT_SHARE:
            words, size = example.text.split(), chance.choice(FRAGMENT_WORDS)
            if len(words) > size:
                start = chance.randint(0, len(words) - size)
                yield example._replace(text=" ".join(words[start : start + size]), labels={}, row=-1)


def _single_words(pieces: Sequence[str]) -> Iterator[Example]:
    """The encoder's whole words, unlabelled: they teach the light model a little of every language."""
    for piece in pieces:
        if piece.startswith("▁") and piece[1:].isalpha() and len(piece.encode()) > 6:
            yield Example(piece[1:], "", {}, "vocabulary", Split.TRAINING, Origin.WRITTEN, tricky=False)
