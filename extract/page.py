"""All that a pupil would read in a document, and where it leads."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Page:
    """Addresses are as the page wrote them, so they may be relative."""

    text: str = ""  # NFC, a block to a line, with single spaces
    source: str = ""
    metas: list[tuple[str, str]] = field(default_factory=list)  # lower-case name or http-equiv, content
    links: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    redirects: list[str] = field(default_factory=list)  # where its scripts send the browser
    scripts: list[str] = field(default_factory=list)  # inline ones
    pictures: list[bytes] = field(default_factory=list)  # files from inside a PDF or an office file
    data_start: int | None = None  # where the text goes on with what only the scripts' data holds

    def add_text(self, blocks: Iterable[str]) -> None:
        self.text += "\n".join([*as_lines(blocks), ""])


def as_lines(blocks: Iterable[str]) -> list[str]:
    lines = "\n".join(map(" ".join, filter(None, map(str.split, blocks))))
    return unicodedata.normalize("NFC", lines).split("\n") if lines else []
