"""Plain text."""

import re
from collections.abc import Iterator

from poesia.core.errors import TooLarge
from poesia.extract.page import Page
from poesia.extract.segments import Run, Segment

MAX_LINES = 1_000_000
LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


def read(page: Page) -> None:
    if max(page.source.count("\n"), page.source.count("\r")) > MAX_LINES:
        raise TooLarge(f"it has more than {MAX_LINES:,} lines")
    page.add_text(page.source.splitlines())


def segments(source: str) -> Iterator[Segment]:
    return (Segment([Run(*line.span(), line[0])]) for line in LINE.finditer(source))
