"""Finding pupils and devices in a spreadsheet's rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from poesia.core.address import is_ip
from poesia.core.errors import PoesiaError
from poesia.core.people import Person, bare_name, folded
from poesia.webadmin.forms import client_from, shortened, within_length
from poesia.webadmin.i18n import _
from poesia.webadmin.sheets import MOST_TITLE_ROWS, Row, Sheet, unclosed_quote

ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")
NO_VALUE = re.compile(r"#\D.*|n/[ad]|[\W_]*", re.IGNORECASE)  # such as #N/A or a dash
CALENDAR_YEAR = re.compile(r"\b(19|20)\d\d\b")
# Without accents, spaces, punctuation or `FILLERS`.
HEADINGS = {
    "name": "name fullname displayname devicename device nombreapellidos apellidosnombre nombrecompleto "
    "dispositivo nomecognome cognomenome nominativo nomecompleto nomprenom prenomnom nomcomplet appareil",
    "first": "firstname givenname forename forenames first nombre nombres nome prenom prenoms",
    "last": "lastname surname familyname last apellido apellidos apellido1 apellido2 primerapellido "
    "segundoapellido cognome nom nomfamille nomusage",
    "user": "user username login signin signinname userid samaccountname userprincipalname usuario "
    "nombreusuario utente nomeutente identifiant utilisateur nomutilisateur",
    "mail": "email mail emailaddress correo correoelectronico indirizzoemail courriel "
    "adresseemail adressemail",
    "ip": "ipaddress",
    "group": "group groupname class classname form reg reggroup registrationgroup tutorgroup homeroom "
    "grupo clase unidad gruppo classe groupe",
    "year": "year yeargroup ncyear grade gradelevel curso nivel etapa grado anno annocorso annee niveau",
    "section": "section seccion letra sezione division",
}
MEANINGS = {heading: meaning for meaning, headings in HEADINGS.items() for heading in headings.split()}
PUPIL = set("pupil student alumno alumna alumnado estudiante alunno alunna studente eleve".split())
FILLERS = PUPIL | set("s a legal preferred school and y e et d de del dell dello di l required".split())
REPEATED = ("last", "mail", "ip")  # of any other meaning, only the first column is taken unless chosen


class Roster(NamedTuple):
    people: list[Person]
    ignored: list[tuple[int, str]]  # a line, and why


def meaning_of(heading: str) -> str:
    words = re.findall("[a-z0-9]+", folded(heading).replace("e-mail", "email").replace("e mail", "email"))
    if "ip" in words:
        return "ip"
    rest = "".join(word for word in words if word not in FILLERS)
    return MEANINGS.get(rest, "") if rest else "name" if PUPIL.intersection(words) else ""


def merit(cells: list[str]) -> int:
    """How well a row would do as headings."""
    meanings = set(map(meaning_of, cells)) - {""}
    return len(meanings) + 2 * bool(meanings & {"user", "ip", "mail"})


def heading_line(sheet: Sheet) -> int:
    """0 if no row looks like headings."""
    best = max(sheet.rows[:MOST_TITLE_ROWS], key=lambda row: merit(row.cells), default=None)
    return best.line if best and merit(best.cells) else 0


def meanings_for(headings: Sequence[str]) -> list[str]:
    meanings: list[str] = []
    for meaning in map(meaning_of, headings):
        meanings.append(meaning if meaning in REPEATED or meaning not in meanings else "")
    return meanings


def read_roster(sheet: Sheet, line: int, meanings: Sequence[str], default_group: str | None = None) -> Roster:
    """The rows under the headings on that `line`. A pupil for whom no group is named has None."""
    headings = next((row.cells for row in sheet.rows if row.line == line), [])
    found, ignored, title = dict[int, Person](), list[tuple[int, str]](), ""
    for row in (row for row in sheet.rows if row.line > line and row.cells != headings):
        if _swallows_rows(row, meanings, sheet.delimiter):
            raise unclosed_quote(row.line)
        try:
            if _is_title(row.cells, meanings):
                title = shortened("".join(row.cells))
                raise PoesiaError(
                    _("“%(text)s” looks like a title. Name each row's group in a column.", text=title)
                )
            person = _person(row.cells, meanings, default_group)
            if title and not _group(row.cells, meanings):
                raise PoesiaError(_("It has no group, and stands under the title “%(text)s”.", text=title))
            found[row.line] = person
        except PoesiaError as error:
            ignored.append((row.line, str(error)))
    clashes = _clashes(found)
    people = _joined([person for number, person in found.items() if number not in clashes])
    return Roster(people, sorted([*ignored, *clashes.items()]))


def _swallows_rows(row: Row, meanings: Sequence[str], delimiter: str) -> bool:
    """Only a well quoted cell of an ignored column, such as a postal address, may look like several rows."""
    suspects = [at for at, cell in enumerate(row.raw) if delimiter in cell.partition("\n")[2]]
    return bool(suspects) and (
        not row.is_well_quoted or any(meanings[at : at + 1] != [""] for at in suspects)
    )


def _cells(cells: list[str], meanings: Sequence[str], *wanted: str) -> list[str]:
    pairs = list(zip(meanings, cells, strict=False))
    found = (cell for meaning in wanted for each, cell in pairs if each == meaning)
    return [within_length(cell) for cell in found if not NO_VALUE.fullmatch(cell)]


def _person(cells: list[str], meanings: Sequence[str], default_group: str | None) -> Person:
    if any(cells[len(meanings) :]):
        raise PoesiaError(_("It has more cells than there are headings."))
    if rounded := next(filter(ROUNDED.fullmatch, _cells(cells, meanings, "user")), None):
        raise PoesiaError(
            _("“%(text)s” was rounded by the spreadsheet. Format the column as text.", text=rounded)
        )
    devices = [each for cell in _cells(cells, meanings, "ip") for each in re.findall(r"[^\s,;]+", cell)]
    if wrong := next((each for each in devices if not is_ip(client_from(each))), None):
        raise PoesiaError(_("“%(text)s” is not the IP address of one device.", text=wrong))
    if not (
        clients := tuple(dict.fromkeys(map(client_from, _cells(cells, meanings, "user", "mail") + devices)))
    ):
        raise PoesiaError(_("Give a sign-in name or a device's IP address."))
    return Person(_name(cells, meanings), _group(cells, meanings, default_group), clients)


def _name(cells: list[str], meanings: Sequence[str]) -> str:
    """A column "Name" is the whole name, unless it lacks the surname that stands beside it."""
    whole, first, last = (" ".join(_cells(cells, meanings, each)) for each in ("name", "first", "last"))
    if first and last:
        return within_length(f"{first} {last}")
    words = set(whole.replace(",", " ").split())
    return within_length(
        " ".join(
            part for part in (first, whole, last) if part is whole or not words >= set(part.split())
        ).strip()
    )


def _is_title(cells: list[str], meanings: Sequence[str]) -> bool:
    """Several words alone in their row. In a bare list of sign-ins, they must start like “Class 5B”."""
    first, space, _rest = cells[0].partition(" ")
    is_alone = bool(space) and not any(cells[1:])
    is_like_a_group = meaning_of(first) in ("group", "year", "section")
    return is_alone and (
        is_like_a_group or (len(meanings) > 1 and meanings[0] not in ("name", "first", "last"))
    )


def _group(cells: list[str], meanings: Sequence[str], default: str | None = None) -> str | None:
    """With its year and section, unless the name has them already, as 5A has. A year alone is a group only
    where none was chosen for the file."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\d+|[^\W\d]+", text.casefold()))

    def parts(meaning: str) -> list[str]:
        found = _cells(cells, meanings, meaning)
        return [cell for cell in found if words(cell) - words(name) and not CALENDAR_YEAR.search(cell)]

    name = " ".join(_cells(cells, meanings, "group"))
    years, sections = parts("year"), parts("section")
    if name or (years and sections and "group" not in meanings):
        return within_length(" ".join(filter(None, [*years, name, *sections])))
    return default or ("" if "group" in meanings else " ".join(years or sections)) or None


def _clashes(found: dict[int, Person]) -> dict[int, str]:
    """The lines that give one sign-in or device to two pupils or groups. Neither is taken for right."""
    lines = defaultdict(list)
    plain = {client for person in found.values() for client in person.clients}
    for line, person in found.items():
        # With a domain, it is the same sign-in as without. In two domains, they are two.
        for client in {bare_name(each) if bare_name(each) in plain else each for each in person.clients}:
            lines[client].append(line)
    clashes: dict[int, str] = {}
    for client, numbers in ((client, numbers) for client, numbers in lines.items() if len(numbers) > 1):
        rows = [found[number] for number in numbers]
        sign_ins = [{bare_name(each) for each in row.sign_ins} for row in rows if row.sign_ins]
        if len({folded(row.name) for row in rows} - {""}) > 1 or (
            sign_ins and not set.intersection(*sign_ins)
        ):
            why = _("%(client)s is given to two pupils.", client=client)
        elif len({folded(row.group) for row in rows if row.group}) > 1:
            why = _("%(client)s is in two groups.", client=client)
        else:
            continue
        clashes |= dict.fromkeys(numbers, why)
    return clashes


def _joined(people: list[Person]) -> list[Person]:
    """Rows that share a sign-in or a device are one pupil."""
    joined, places = list[Person](), dict[str, int]()
    for person in people:
        at = next((places[client] for client in person.clients if client in places), len(joined))
        if at == len(joined):
            joined.append(person)
        first = joined[at]
        clients = tuple(dict.fromkeys(first.clients + person.clients))
        joined[at] = replace(
            first, name=first.name or person.name, group=first.group or person.group, clients=clients
        )
        places |= dict.fromkeys(clients, at)
    return joined
