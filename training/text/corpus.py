"""Reads labelled rows, and splits them by group into training and validation."""

import gzip
import html
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from poesia.core.categories import PORNOGRAPHY
from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.filters.document import Document
from poesia.filters.language import Language
from poesia.models.text.outputs import INSULT
from poesia.training.text.sources import source_named

# They mark the source, not the meaning.
PLACEHOLDER = re.compile(r"@\w+:?|<\w+>|\[email\]|\bURL\b|\bRT\b|https?:\S*|\S*[Tt]umblr\S*")
PARSED_TABLE = re.compile(r"^\d+ \S+ \S+ [A-Z+]+ [A-Z+]+ ", re.MULTILINE)
HTML_SUFFIX = re.compile("html?$", re.IGNORECASE)
FEWEST_GROUPS = 80  # with fewer, one group is too much to hold out


class Split(StrEnum):
    TRAINING = "training"
    CHECK = "check"  # fits nothing


@dataclass(frozen=True)
class Row:
    text: str
    language: str
    labels: Mapping[str, int]  # a label that is absent was not judged
    source: str
    split: Split
    hard: bool = False  # harmless, but looks harmful


def read_rows(folder: Path) -> list[Row]:
    rows = [row for file in _files(folder) for row in _rows(file, news=False)]
    if not rows:
        raise PoesiaError(f"{folder} holds no rows in .jsonl or .jsonl.gz files")
    return rows


def read_news(folder: Path) -> list[Row]:
    """News is taken to be harmless."""
    return [row for file in _files(folder) for row in _rows(file, news=True)]


def read_saved_pages(folder: Path) -> list[Row]:
    """Taken to be harmless. They bring what articles lack: menus, buttons, captions and comments."""
    language = Language(Settings())
    rows = []
    for file in html_files(folder):
        document, site = Document(saved_page(file)), file.relative_to(folder).parts[0]
        text, written_in = document.page.text, language.report(document).note
        rows.append(Row(text, written_in, {PORNOGRAPHY: 0}, "saved_pages", split_of(site)))
    return rows


def html_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*") if HTML_SUFFIX.search(file.suffix) and file.is_file())
    if not files:
        raise PoesiaError(f"{folder} holds no pages in .html files")
    return files


def saved_page(file: Path) -> Content:
    return Content(Kind.PAGE, "", "text/html", file.read_bytes())


def read_json_lines(file: Path, required: set[str]) -> Iterator[dict[str, Any]]:
    try:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _record(line, required, f"{file}, line {number}")
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise PoesiaError(f"{file}: {error}") from error


def split_of(group: str) -> Split:
    return Split.CHECK if zlib.crc32(group.encode()) % 10 == 1 else Split.TRAINING


def _record(line: str, required: set[str], place: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise PoesiaError(f"{place} is not JSON: {error.msg}") from error
    if not isinstance(record, dict) or required - record.keys():
        raise PoesiaError(f"{place} must be an object with {', '.join(sorted(required))}")
    for key in required:
        if not isinstance(record[key], dict if key == "labels" else str):
            raise PoesiaError(f"{place}: {key} has the wrong type")
    return record


def _files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.jsonl"), *folder.glob("*.jsonl.gz")])


def _rows(file: Path, news: bool) -> Iterator[Row]:
    records = list(read_json_lines(file, {"text", "lang"} if news else {"text", "lang", "labels"}))
    source = file.name.partition(".")[0]
    meanings = {"toxic": INSULT, **source_named(source).rename}
    grouped = len({record.get("group") for record in records}) >= FEWEST_GROUPS
    for record in records:
        if record.get("split") == "test" or PARSED_TABLE.search(record["text"]):
            continue
        text = PLACEHOLDER.sub("", html.unescape(f"{record.get('title') or ''}\n{record['text']}"))
        lines = filter(None, (" ".join(line.split()) for line in text.splitlines()))
        labels = {PORNOGRAPHY: 0} if news else record["labels"]
        yield Row(
            text="\n".join(lines),
            language=record["lang"],
            labels={meanings.get(name, name): label for name, label in labels.items()},
            source=source,
            split=split_of(str(record.get("group")) if grouped else record["text"] or text),
            hard=bool(record.get("hard")),
        )
