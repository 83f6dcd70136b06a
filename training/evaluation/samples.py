"""The pages to measure on."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from poesia.core.categories import CATEGORIES
from poesia.core.content import Content
from poesia.core.errors import PoesiaError
from poesia.training.text.corpus import html_files, read_json_lines, saved_page
from poesia.training.text.pages import ORDINARY, SENSITIVE, LabelledPage

HARMLESS = (ORDINARY, SENSITIVE)
KINDS = (*CATEGORIES, *HARMLESS)


class Sample(NamedTuple):
    content: Content
    kind: str
    language: str = ""


def as_samples(pages: Iterable[LabelledPage]) -> list[Sample]:
    return [Sample(page.content(), page.kind, page.language) for page in pages]


def read_samples(path: Path) -> list[Sample]:
    """From a file of labelled texts, or a folder of saved pages that are all harmless."""
    samples = _saved_pages(path) if path.is_dir() else _labelled_texts(path)
    if not samples:
        raise PoesiaError(f"{path} holds no pages")
    if unknown := {sample.kind for sample in samples} - set(KINDS):
        raise PoesiaError(f"{path}: kind cannot be {unknown.pop()!r}: choose from {', '.join(KINDS)}")
    return samples


def _labelled_texts(file: Path) -> list[Sample]:
    records = read_json_lines(file, {"text", "lang", "kind"})
    return as_samples(LabelledPage(each["text"], each["lang"], each["kind"]) for each in records)


def _saved_pages(folder: Path) -> list[Sample]:
    return [Sample(saved_page(file), ORDINARY) for file in html_files(folder)]
