"""Makes the text models: gathers the examples, fits the models, then calibrates them."""

import random
import shutil
from collections.abc import Sequence
from enum import StrEnum, auto
from pathlib import Path

from poesia.core.errors import PoesiaError
from poesia.filters.text.words import WordReader
from poesia.models.text.combiner import Combiner
from poesia.models.text.files import WORDS_FILE, text_folder
from poesia.models.text.heavy import HEAVY_FILE, QUICK_FILE
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import LIGHT_FILE
from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.training.text.calibration import calibrated, validation
from poesia.training.text.corpus import Row, Split
from poesia.training.text.fitting import fit_models, unseen_scores
from poesia.training.text.gathering import gather
from poesia.training.text.languages import save_languages
from poesia.training.text.mixture import draws
from poesia.training.text.pages import Assembler, LabelledPage
from poesia.training.text.sentences import sentences

MOST_CHECKED = 5000  # pages


class Heavy(StrEnum):
    """What to do about the heavy model."""

    TRAIN = auto()
    KEEP = auto()
    NONE = auto()


def train_text(
    rows: Sequence[Row], models_dir: Path, work: Path, *, heavy: Heavy, translate: bool = False, seed: int = 0
) -> list[LabelledPage]:
    """Uses the word lists in `models_dir`. Returns labelled pages of rows that no model was trained on."""
    folder, encoder = text_folder(models_dir), heavy is Heavy.TRAIN
    lexicon, earlier = Lexicon(folder / WORDS_FILE), Combiner.load(models_dir)
    examples = gather(rows, lexicon, work, translate, seed)
    fit_models(examples, lexicon, work, encoder, seed)
    for name in (LIGHT_FILE, HEAVY_FILE, TOKENIZER_FILE) if encoder else (LIGHT_FILE,):
        shutil.copyfile(work / name, folder / name)
    if encoder:
        from poesia.training.text.quick import train_quick

        train_quick(examples, lexicon, folder, seed)
    if heavy is Heavy.NONE:
        earlier = Combiner(earlier.light, {}, earlier.piece)
        for name in (HEAVY_FILE, QUICK_FILE, TOKENIZER_FILE):
            (folder / name).unlink(missing_ok=True)
    save_languages(folder)
    natural = [example for example in examples if example.row >= 0]
    calibrated(validation(rows, natural, unseen_scores(work), lexicon, seed), earlier, encoder).save(
        models_dir
    )
    unseen = [example for example in natural if example.split is Split.CHECK]
    pages = list(Assembler(rows, unseen, WordReader(lexicon), seed).pages())
    return random.Random(seed).sample(pages, min(len(pages), MOST_CHECKED))


def extend_text(rows: Sequence[Row], files: Sequence[Path], models_dir: Path, seed: int = 0) -> None:
    """Teaches the models in `models_dir` the lines of these files of sentences."""
    try:
        from poesia.training.text.extending import HELD_LIGHTLY, extend
    except ImportError as error:
        raise PoesiaError(f"{error}: install the `train` extra") from error
    folder, chance = text_folder(models_dir), random.Random(seed)
    if not (folder / HEAVY_FILE).exists():
        raise PoesiaError(f"{folder} has no encoder to teach")
    lexicon, new = Lexicon(folder / WORDS_FILE), [variant for variant, _ in sentences(seed, files)]
    names = {file.stem for file in files}
    examples = gather(rows, lexicon, folder, translate=False, seed=seed)
    others = [each for each in examples if each.split is Split.TRAINING and each.source not in names]
    extend(new, chance.choices(others, draws(others).tolist(), k=HELD_LIGHTLY), lexicon, folder, seed)
