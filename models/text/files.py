"""Where the text models' files are, and their version."""

import hashlib
from pathlib import Path

WORDS_FILE = "words.toml"
OUTPUTS = ("pornography", "hate", "violence", "profanity")


def text_folder(models_dir: Path) -> Path:
    return models_dir / "text"


def version_of(*files: Path) -> str:
    """Changes with the content of any of the files."""
    digests = hashlib.sha256()
    for file in filter(Path.exists, files):
        with file.open("rb") as content:
            digests.update(hashlib.file_digest(content, "sha256").digest())
    return digests.hexdigest()[:16]
