"""Every example that there is to learn from: natural, translated and written."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from poesia.models.text.lexicon import Lexicon
from poesia.training.text.context import in_context
from poesia.training.text.corpus import Row
from poesia.training.text.examples import Example, Labeller, Origin
from poesia.training.text.sentences import sentences
from poesia.training.text.translation import translated
from poesia.training.text.work import in_chunks
from poesia.training.text.written import Writer


def natural_examples(rows: Sequence[Row], lexicon: Lexicon) -> list[Example]:
    return list(chain.from_iterable(in_chunks(partial(_labelled, lexicon), list(enumerate(rows)))))


def gather(rows: Sequence[Row], lexicon: Lexicon, work: Path, translate: bool, seed: int) -> list[Example]:
    natural, variants = natural_examples(rows, lexicon), list(sentences(seed))
    written = Writer(lexicon, seed).examples([variant for variant, _ in variants])
    examples = [*natural, *written, *in_context(written, natural, seed)]
    if translate:
        examples += translated(natural, work / "translated-rows.json.gz", seed)
        lines = [variant for variant, is_first in variants if is_first]
        examples += (
            each._replace(origin=Origin.WRITTEN)
            for each in translated(lines, work / "translated-sentences.json.gz", seed)
        )
    return examples


def _labelled(lexicon: Lexicon, rows: Sequence[tuple[int, Row]]) -> list[Example]:
    labeller = Labeller(lexicon)
    return [example for number, row in rows for example in labeller.examples(row, number)]
