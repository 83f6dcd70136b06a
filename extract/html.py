"""HTML, with the data that its scripts would put into it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from poesia.extract import json, markup_segments
from poesia.extract.edits import Edits
from poesia.extract.markup import add_markup, blocks_in
from poesia.extract.page import Page, as_lines
from poesia.extract.segments import Notice, Run, Segment, rewrite

SCRIPT = re.compile(r"<script\b[^>]*+>(.*?)</script", re.IGNORECASE | re.DOTALL)
# JSON, alone or as a value in code, and the forms in which frameworks hand a page's data to its scripts.
ALL_DATA = re.compile(r"\s*+[\[{]")
DATA_START = re.compile(r"""[=(,]\s*+["']?\[?\{\\?"|__next_f\.push|__NUXT__|\.enqueue\(|__sveltekit""")
SIGNS_OF_DATA = ('{"', '{\\"', "__", ".enqueue(")  # one is in every such start, and is far quicker to find
DATA_ATTRIBUTE = re.compile(r"""\s(?!value\s*+=)[\w:-]++\s*+=\s*+["'][\[{]""", re.IGNORECASE)
DATA_WITHIN = 2000  # characters from the script's start


def read(page: Page) -> None:
    add_markup(page, page.source)
    data = (script[start:] for script in page.scripts if (start := _data_start(script)) is not None)
    if prose := json.prose_in(*data):
        shown = page.text
        page.data_start = len(shown)
        known = set(shown.split("\n"))
        page.add_text(line for line in dict.fromkeys(as_lines(blocks_in(Page(), prose))) if line not in known)


def cleaned(source: str, edits: Edits, notice: Notice) -> str:
    """Where the data changes too, notices are plain text, which is what its script will expect to find."""

    @cache
    def fields() -> tuple[set[str], bool]:
        values, lines = markup_segments.field_text(source)
        return values, any(map(edits.touches, lines))

    def unless_in_a_field(segment: Segment) -> Sequence[str]:
        """Or the script would put the change into the field, and the pupil would save that."""
        if not edits.touches(text := "".join(segment.texts)):
            return segment.texts
        values, is_in_an_editor = fields()
        return segment.texts if is_in_an_editor or text in values else edits(segment)

    edited = rewrite(source, _data, unless_in_a_field, notice)
    edits.follow_the_data()
    return rewrite(edited, markup_segments.segments, edits, Notice(notice.text) if edits.count else notice)


def _data(source: str) -> Iterator[Segment]:
    for run in markup_segments.attributes(source, DATA_ATTRIBUTE):
        yield Segment([run], markup_segments.escape, inner=json.segments)
    for script in SCRIPT.finditer(source):
        if (start := _data_start(script[1])) is not None:
            inner = partial(json.segments, is_flight="__next_f" in script[1][:DATA_WITHIN])
            yield Segment([Run(script.start(1) + start, script.end(1), script[1][start:])], inner=inner)


def _data_start(script: str) -> int | None:
    if ALL_DATA.match(start := script[:DATA_WITHIN]):
        return 0
    found = any(map(start.__contains__, SIGNS_OF_DATA)) and DATA_START.search(start)
    return found.start() if found else None
