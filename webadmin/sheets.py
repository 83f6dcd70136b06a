"""The rows of a spreadsheet, saved as CSV or as an Excel workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import charset_normalizer

from poesia.core.errors import PoesiaError
from poesia.webadmin.forms import one_line
from poesia.webadmin.i18n import _

MOST_ROWS, MOST_COLUMNS = 21_000, 100  # some rows are titles, or empty
LARGEST_WORKBOOK = 64 * 2**20  # unpacked
MOST_TITLE_ROWS = 20
# The first that fits is taken. Any bytes fit the last ones, so only a reader can tell those apart.
ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "cp1252": "Windows-1252",
    "mac_roman": "Mac Roman",
    "cp850": "DOS (850)",
    "cp1250": "Windows-1250",
}


class Row(NamedTuple):
    line: int
    cells: list[str]
    raw: tuple[str, ...] = ()  # the cells with their line breaks, if it spans several lines of a CSV file
    is_well_quoted: bool = True


class Sheet(NamedTuple):
    rows: list[Row]
    encoding: str = ""  # of a CSV file
    delimiter: str = ""
    name: str = ""  # in a workbook
    names: tuple[str, ...] = ()


def read_sheet(data: bytes, merit: Callable[[list[str]], int], encoding: str = "", name: str = "") -> Sheet:
    """Takes the delimiter or sheet that has the headings of most `merit`, unless a sheet is named."""
    sheets = _workbook(data, name) if data.startswith(b"PK\x03\x04") else _csv(data, encoding)

    def worth(sheet: Sheet) -> tuple[int, int]:
        early = [row.cells for row in sheet.rows[:MOST_TITLE_ROWS]]
        return max(map(merit, early), default=0), max(map(len, early), default=0) * bool(sheet.delimiter)

    best = max(sheets, key=worth)
    if not best.rows and not name:
        raise PoesiaError(_("The file is empty."))
    if len(best.rows) > MOST_ROWS:
        raise PoesiaError(_("A file can have %(most)s rows.", most=MOST_ROWS))
    return best


def _csv(data: bytes, encoding: str) -> list[Sheet]:
    offered = [encoding] if encoding else list(ENCODINGS)[:4]
    # UTF-16 without its mark would fit almost any bytes.
    offered = [each for each in offered if each != "utf_16" or b"\0" in data]
    fitting = charset_normalizer.from_bytes(
        data, threshold=9, cp_isolation=offered or [encoding], enable_fallback=False
    )
    readings = {name: str(each) for each in fitting for name in each.could_be_from_charset}
    chosen = next((each for each in offered if each in readings and "\0" not in readings[each]), "")
    if not chosen and encoding:
        raise PoesiaError(_("The file is not in that encoding."))
    if not chosen or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise _unreadable()
    lines = list(islice(io.StringIO(readings[chosen], newline=""), 4 * MOST_ROWS))
    delimiters = [each for each in ",;\t|" if each in readings[chosen]] or [","]
    return [Sheet(list(_csv_rows(lines, each)), chosen, each) for each in delimiters]


def _csv_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for raw in reader:
            cells = [re.sub(r"""^'|^="(.*)"$""", r"\1", one_line(cell)) for cell in raw[:MOST_COLUMNS]]
            if len(own := lines[start : reader.line_num]) > 1:
                yield Row(start + 1, cells, tuple(raw), _is_well_quoted(own, delimiter))
            elif any(cells):
                yield Row(start + 1, cells)
            start = reader.line_num
    except csv.Error as error:  # a cell of more than 128 KB
        raise unclosed_quote(start + 1) from error


def unclosed_quote(line: int) -> PoesiaError:
    return PoesiaError(
        _("Line %(line)s: %(mistake)s", line=line, mistake=_("A quotation mark is not closed."))
    )


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _workbook(data: bytes, name: str) -> list[Sheet]:
    import openpyxl  # here, as a gateway seldom needs it

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
                raise PoesiaError(_("This workbook is too large. Save the sheet as “CSV UTF-8”."))
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            names = tuple(sheet.title for sheet in book.worksheets)
            wanted = [name] if name in names else names
            sheets = [Sheet(list(_sheet_rows(book[each])), name=each, names=names) for each in wanted]
    except PoesiaError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML readers raise
        raise _unreadable() from error
    if not sheets:
        raise _unreadable()
    return sheets


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for line, row in enumerate(islice(sheet.iter_rows(), 4 * MOST_ROWS), 1):
        if any(cells := list(map(_as_shown, row[:MOST_COLUMNS]))):
            yield Row(line, cells)


def _as_shown(cell: Any) -> str:
    """A number such as a sign-in keeps the noughts that its format puts before it."""
    if isinstance(value := cell.value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return one_line(str(value.date() if isinstance(value, datetime) else value or ""))


def _unreadable() -> PoesiaError:
    return PoesiaError(_("This is neither a CSV file nor an .xlsx workbook. Save it as one of those."))
