"""The pages to measure on."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from poesia.core.categories import CATEGORIES
from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.core.languages import SUPPORTED
from poesia.training.text.corpus import html_files, read_json_lines, saved_page
from poesia.training.text.pages import ORDINARY, SENSITIVE, LabelledPage

HARMLESS = (ORDINARY, SENSITIVE, "literature")
KINDS = (*CATEGORIES, *HARMLESS)


class Sample(NamedTuple):
    content: Content
    kind: str
    language: str = ""


def text_sample(text: str, kind: str, language: str) -> Sample:
    body = text.encode(errors="replace")
    return Sample(Content(Kind.TEXT, media_type="text/plain; charset=utf-8", body=body), kind, language)


def as_samples(pages: Iterable[LabelledPage]) -> list[Sample]:
    """Leaves out harmless pages that nobody checked for every category."""
    return [
        text_sample(
            "\n".join(page.passages),
            page.kind if page.kind in KINDS else SENSITIVE,
            page.language if page.language in SUPPORTED else "other",  # or each would get a column
        )
        for page in pages
        if page.kind in CATEGORIES or not page.doubts
    ]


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
    return [text_sample(each["text"], each["kind"], each["lang"]) for each in records]


def _saved_pages(folder: Path) -> list[Sample]:
    return [Sample(saved_page(file), ORDINARY) for file in html_files(folder)]
