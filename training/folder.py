"""A models folder that always holds everything that the gateway loads."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from poesia.core.settings import SHIPPED_MODELS
from poesia.models.text.files import text_folder
from poesia.models.text.heavy import HEAVY_FILE, QUICK_FILE

MODEL_SUFFIXES = (".npz", ".onnx", ".json", ".toml")


@contextmanager
def filled_in(out: Path) -> Iterator[Path]:
    """A draft to train in: the models of `out`, or else the shipped ones. A failed run changes nothing."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=out) as folder:
        draft = Path(folder)
        for model in {file.parent.name for file in _files(SHIPPED_MODELS)}:
            (draft / model).mkdir()
        for source in (SHIPPED_MODELS, out):
            for file in _files(source):
                if (draft / file.parent.name).is_dir():
                    shutil.copyfile(file, draft / file.relative_to(source))
        if (text_folder(out) / HEAVY_FILE).exists() and not (text_folder(out) / QUICK_FILE).exists():
            (text_folder(draft) / QUICK_FILE).unlink()  # the shipped one belongs to another encoder
        copied = {file.relative_to(draft) for file in _files(draft)}
        yield draft
        made = {file.relative_to(draft) for file in _files(draft)}
        for name in copied - made:
            (out / name).unlink(missing_ok=True)
        for name in made:
            (out / name.parent).mkdir(exist_ok=True)
            (draft / name).replace(out / name)


def _files(models_dir: Path) -> list[Path]:
    return [file for file in models_dir.glob("[a-z]*/*") if file.suffix in MODEL_SUFFIXES]
