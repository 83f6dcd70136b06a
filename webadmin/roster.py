"""Reading a list of pupils and devices as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator

import charset_normalizer

from poesia.core.address import is_ip
from poesia.core.errors import PoesiaError
from poesia.core.people import Person
from poesia.webadmin.forms import client_from, one_line, shortened, within_length
from poesia.webadmin.i18n import _

MOST_MEMBERS = 20_000
MOST_TITLE_ROWS = 20
MOST_MISTAKES = 5
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")
NO_VALUE = re.compile(r"#\D.*|n/[ad]|[\W_]*", re.IGNORECASE)  # such as #N/A or a dash
CALENDAR_YEAR = re.compile(r"\b(19|20)\d\d\b")
# Without accents, spaces or punctuation.
HEADINGS = {
    "user": "user username login signin signinname usuario nombredeusuario utente nomeutente identifiant "
    "utilisateur nomdutilisateur",
    "ip": "ip ipaddress deviceip direccionip indirizzoip adresseip",
    "group": "group groupname class grupo clase gruppo classe groupe",
    "year": "year yeargroup grade gradelevel curso nivel etapa grado anno annocorso annodicorso annee niveau",
    "section": "section seccion letra sezione division",
    "name": "name fullname firstname givenname lastname surname familyname pupil student device devicename "
    "nombre apellido apellidos alumno dispositivo nome cognome alunno studente nom prenom eleve appareil",
}
COLUMNS = {heading: column for column, headings in HEADINGS.items() for heading in headings.split()}

type Row = tuple[int, list[str]]  # with its line number


def read_roster(data: bytes, default_group: str | None = None) -> list[Person]:
    """All of it, or an error that names the lines at fault."""
    header, rows = _table(_text(data))
    columns = list(map(_column, header))
    if max(map(columns.count, ("user", "ip", "group"))) > 1:
        raise PoesiaError(_("Two columns have the same meaning: %(headings)s", headings=_listed(header)))
    if "group" not in columns and {"year", "section"} <= set(columns):
        columns[columns.index("section")] = "group"
    if "group" not in columns and default_group is None:
        raise PoesiaError(_("There is no column “group”. Add one, or choose a group for the whole file."))
    members: dict[str, Person] = {}
    mistakes = []
    for line, cells in rows:
        if not any(cells) or cells == header:
            continue
        try:
            person = _person(columns, cells, default_group)
            for client in person.clients:
                if str(members.setdefault(client, person).group).casefold() != str(person.group).casefold():
                    raise PoesiaError(_("%(client)s is in two groups.", client=client))
        except PoesiaError as error:
            mistakes.append(_("Line %(line)s: %(mistake)s", line=line, mistake=error))
    if mistakes:
        raise PoesiaError("\n".join([_("Nothing was imported."), *mistakes[:MOST_MISTAKES]]))
    if not 0 < len(members) <= MOST_MEMBERS:
        raise PoesiaError(_("A file must list from 1 to %(most)s sign-ins and devices.", most=MOST_MEMBERS))
    return list(dict.fromkeys(members.values()))


def _text(data: bytes) -> str:
    text = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if data.startswith(WORKBOOKS) or text is None:
        raise PoesiaError(_("This is not a CSV file. In the spreadsheet, save it as “CSV UTF-8”."))
    return str(text)


def _table(text: str) -> tuple[list[str], Iterator[Row]]:
    """The delimiter is the one under which a row of headings appears."""
    tables = []
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        if header := next(rows, None):
            tables.append((header[1], rows))
    if not tables:
        raise PoesiaError(
            _("No column is headed “user” or “ip”. Put headings in the first row: name, user, ip, group.")
        )
    return max(tables, key=lambda table: len(table[0]))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """From the headings on."""
    lines, start = list(io.StringIO(text, newline="")), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    columns: list[str] = []
    try:
        for count, raw in enumerate(reader, 1):
            cells = [re.sub(r"""^'|^="(.*)"$""", r"\1", one_line(cell)) for cell in raw]
            if not columns and {"user", "ip"} & set(map(_column, cells)):
                columns = list(map(_column, cells))
            if columns:
                if _swallows_rows(columns, raw, lines[start : reader.line_num], delimiter):
                    raise csv.Error(_("A quotation mark is not closed."))
                yield reader.line_num, cells
            elif count == MOST_TITLE_ROWS:
                return
            start = reader.line_num
    except csv.Error as error:
        raise PoesiaError(_("Line %(line)s: %(mistake)s", line=reader.line_num, mistake=error)) from error


def _swallows_rows(columns: list[str], cells: list[str], lines: list[str], delimiter: str) -> bool:
    """Only a well quoted cell of an ignored column, such as a postal address, may look like several rows."""
    if not (suspects := [at for at, cell in enumerate(cells) if delimiter in cell.partition("\n")[2]]):
        return False
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return any(column for at, column in enumerate(columns) if at in suspects)


def _column(heading: str) -> str:
    return COLUMNS.get(re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", heading.lower())), "")


def _person(columns: list[str], cells: list[str], default_group: str | None) -> Person:
    if any(cells[len(columns) :]):
        raise PoesiaError(_("It has more cells than there are headings."))

    def cell(column: str) -> str:
        return within_length(
            " ".join(c for each, c in zip(columns, cells, strict=False) if each == column).strip()
        )

    if ROUNDED.fullmatch(cell("user")):
        raise PoesiaError(
            _("“%(text)s” was rounded by the spreadsheet. Format the column as text.", text=cell("user"))
        )
    user = "" if NO_VALUE.fullmatch(cell("user")) else cell("user")
    if _is_title(user, columns, cells):  # not skipped, as the rows under it may be another group's
        raise PoesiaError(_("“%(text)s” looks like a title. Name each row's group in a column.", text=user))
    if not (clients := [client_from(text) for text in (user, cell("ip")) if text]):
        raise PoesiaError(_("Give a sign-in name or a device's IP address."))
    if cell("ip") and not is_ip(clients[-1]):
        raise PoesiaError(_("“%(text)s” is not the IP address of one device.", text=cell("ip")))
    if (group := _group(cell("group"), columns, cells) or default_group) is None:
        raise PoesiaError(_("It has no group."))
    return Person(cell("name"), group, tuple(clients))


def _is_title(user: str, columns: list[str], cells: list[str]) -> bool:
    """Several words alone in their row. In a bare list of sign-ins, they must start like “Class 5B”."""
    first, space, _rest = user.partition(" ")
    is_alone = sum(map(bool, cells)) == 1
    return bool(space) and is_alone and (len(columns) > 1 or _column(first) in ("group", "year", "section"))


def _group(name: str, columns: list[str], cells: list[str]) -> str:
    """With its year and section, unless the name has them already, as 5A has."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\d+|[^\W\d]+", text.casefold()))

    def parts(column: str) -> list[str]:
        found = (cell for each, cell in zip(columns, cells, strict=False) if each == column)
        return [cell for cell in found if words(cell) - words(name) and not CALENDAR_YEAR.search(cell)]

    return name and within_length(" ".join([*parts("year"), name, *parts("section")]))


def _listed(headings: list[str]) -> str:
    return shortened(", ".join(headings), 200)
