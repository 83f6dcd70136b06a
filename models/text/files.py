"""Where the text models' files are, and their version."""

import hashlib
from pathlib import Path

from poesia.core.errors import PoesiaError
from poesia.core.settings import SHIPPED_MODELS

WORDS_FILE = "words.toml"


def text_folder(models_dir: Path) -> Path:
    return models_dir / "text"


def made_by_an_earlier_release(folder: Path) -> PoesiaError:
    return PoesiaError(
        f"The text models in {folder} were made by an earlier release. Make them again with `poesia train`, "
        f"or replace that folder with a copy of {text_folder(SHIPPED_MODELS)}"
    )


def version_of(*files: Path) -> str:
    """Changes with the content of any of the files."""
    digests = hashlib.sha256()
    for file in filter(Path.exists, files):
        with file.open("rb") as content:
            digests.update(hashlib.file_digest(content, "sha256").digest())
    return digests.hexdigest()[:16]
