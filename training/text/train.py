"""Makes the text models, each in turn: heavy, light, combiner."""

from collections.abc import Sequence
from enum import StrEnum, auto
from pathlib import Path

from tqdm import tqdm

from poesia.core.errors import PoesiaError
from poesia.models.text.files import WORDS_FILE, text_folder
from poesia.models.text.heavy import HEAVY_FILE
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.training.text.combiner import train_combiner
from poesia.training.text.context import in_context
from poesia.training.text.corpus import Row, Split
from poesia.training.text.examples import Example, Labeller
from poesia.training.text.languages import save_languages
from poesia.training.text.light import false_alarms, train_light
from poesia.training.text.mixture import NOISY, mixture
from poesia.training.text.pages import Assembler, LabelledPage
from poesia.training.text.translation import translated
from poesia.training.text.written import Writer

HEAVY_EXAMPLES, LIGHT_EXAMPLES, LIGHT_PROSE = 260_000, 180_000, 160_000


class Heavy(StrEnum):
    """What to do about the heavy model."""

    TRAIN = auto()
    KEEP = auto()
    NONE = auto()


def train_text(
    rows: Sequence[Row], models_dir: Path, *, heavy: Heavy, translate: bool = False, seed: int = 0
) -> list[LabelledPage]:
    """Uses the word lists in `models_dir`. Returns labelled pages that nothing was fitted to."""
    folder = text_folder(models_dir)
    lexicon = Lexicon(folder / WORDS_FILE)
    examples = gather(rows, lexicon, translate, seed)
    if heavy is not Heavy.KEEP:
        for name in (HEAVY_FILE, TOKENIZER_FILE):
            (folder / name).unlink(missing_ok=True)
    if heavy is Heavy.TRAIN:
        _train_both(examples, lexicon, folder, seed)
    else:
        train_light(light_mixture(examples, seed), lexicon, folder, seed)
    save_languages(folder)
    labeller = Labeller(lexicon)
    train_combiner(Assembler(rows, examples, labeller, Split.CALIBRATION, seed).pages(), models_dir)
    return list(Assembler(rows, examples, labeller, Split.CHECK, seed).pages())


def gather(rows: Sequence[Row], lexicon: Lexicon, translate: bool, seed: int) -> list[Example]:
    labeller = Labeller(lexicon)
    examples = [example for row in tqdm(rows, "Labelling", unit="row") for example in labeller.examples(row)]
    translations = translated(examples, NOISY, seed) if translate else ()
    written = Writer(lexicon, seed).examples()
    return [*examples, *translations, *written, *in_context(written, examples, seed)]


def light_mixture(examples: Sequence[Example], seed: int) -> list[Example]:
    return [
        *mixture(examples, LIGHT_EXAMPLES, seed, more_prose=LIGHT_PROSE),
        *mixture(examples, LIGHT_EXAMPLES // 8, seed, more_prose=LIGHT_PROSE // 8, split=Split.CALIBRATION),
    ]


def _train_both(examples: Sequence[Example], lexicon: Lexicon, folder: Path, seed: int) -> None:
    """Each helps the other: the light model finds hard prose for the heavy, which lends it token meanings."""
    try:
        from poesia.training.text.fine_tuning import fine_tune
    except ImportError as error:
        raise PoesiaError(f"{error}: install the `train` extra, or use --heavy keep") from error
    for_light = light_mixture(examples, seed)
    train_light(for_light, lexicon, folder, seed)
    alarms = false_alarms(examples, lexicon, folder)
    fine_tune(mixture(examples, HEAVY_EXAMPLES, seed, emphasis=alarms), lexicon, folder, seed)
    train_light(for_light, lexicon, folder, seed)
