"""Files that staff save."""

import csv
import io
import re
from collections.abc import Iterable

from flask import Response

FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+@-])""")


def download(content: str | bytes, name: str, media_type: str) -> Response:
    return Response(
        content, headers={"Content-Disposition": f'attachment; filename="{name}"'}, mimetype=media_type
    )


def spreadsheet(name: str, headings: Iterable[str], rows: Iterable[Iterable[str]]) -> Response:
    """With a byte order mark, without which Excel misreads accents."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(headings)
    writer.writerows(map(as_text, row) for row in rows)
    return download(f"\N{BYTE ORDER MARK}{file.getvalue()}", name, "text/csv")


def as_text(cell: str) -> str:
    """A spreadsheet would run a formula, even one after a semicolon where that is its delimiter."""
    return FORMULA_START.sub("'", cell)
