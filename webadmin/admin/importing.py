"""Importing pupils from a spreadsheet: a preview, which can be corrected, and then the import itself.

Nothing is kept between the two. The file travels in the preview's form.
"""

import base64
import binascii
import hashlib
import re
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.enrolment import Change, changes_for, new_group
from poesia.core.errors import PoesiaError
from poesia.core.people import Person, folded
from poesia.core.school import Group, School
from poesia.core.settings import AGES
from poesia.store.groups import save_group
from poesia.store.people import save_people
from poesia.store.school import read_school
from poesia.webadmin.admin import pupils
from poesia.webadmin.admin.groups import require_room
from poesia.webadmin.forms import LARGEST_FORM, chosen, done, on_error, typed
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.resending import repeatable
from poesia.webadmin.roster import HEADINGS, Roster, heading_line, meanings_for, merit, read_roster
from poesia.webadmin.services import current_school, services
from poesia.webadmin.sheets import ENCODINGS, Sheet, read_sheet
from poesia.webadmin.staff import administrators_only, record

MOST_SHOWN = 500  # rows of each list

pages = administrators_only(Blueprint("importing", __name__, url_prefix="/pupils/import"))


@dataclass(frozen=True)
class Plan:
    sheet: Sheet
    line: int  # of the headings
    headings: list[str]
    meanings: list[str]
    roster: Roster
    unknown: dict[str, Group]  # each group name that the school lacks, and the group that is taken for it
    changes: list[Change]

    @property
    def layout(self) -> str:
        """While it stays the same, so do the meanings that were chosen for the columns."""
        return f"{self.line} {self.sheet.name} {len(self.meanings)}"

    @property
    def seal(self) -> str:
        """So that what is imported is what was looked at."""
        return hashlib.sha256(repr((self.changes, self.unknown)).encode()).hexdigest()


@pages.get("")
def start_again() -> ResponseReturnValue:
    return redirect(url_for("pupils.show"), 303)


@pages.post("")
@repeatable
@on_error(pupils.show)
def preview() -> ResponseReturnValue:
    data, school = _file(), current_school()
    try:
        plan = _plan(data, school, chosen("encoding", ("", *ENCODINGS)))
    except PoesiaError as error:  # an encoding that was chosen wrongly must not lose the file
        g.error, plan = str(error), _plan(data, school)
    return _show(plan, data, school)


@pages.post("/apply")
@on_error(pupils.show)
def apply() -> ResponseReturnValue:
    data = _file()
    plan = _plan(data, school := current_school(), chosen("encoding", ("", *ENCODINGS)))
    if plan.seal != typed("seal"):
        g.error = _("The choices or the school's lists have changed. Check the preview again, then import.")
        return _show(plan, data, school), 409
    new = {group.name: group for group in plan.unknown.values() if group.name not in school.groups}
    with services().database.write() as connection:
        now = read_school(connection)
        if (now.people, now.groups) != (school.people, school.groups):
            raise PoesiaError(
                _("The choices or the school's lists have changed. Check the preview again, then import.")
            )
        for group in new.values():
            save_group(connection, group)
        save_people(connection, [change.after for change in plan.changes])
        record(connection, N_("Put into groups"), str(len(plan.changes)))
    counts = {name: len(each) for name, each in _sorted(plan.changes).items()}
    lines = [
        _(
            "Added: %(added)s. Moved: %(moved)s. Otherwise changed: %(changed)s. Lines ignored: %(ignored)s.",
            ignored=len(plan.roster.ignored),
            **counts,
        ),
        _("New groups: %(groups)s", groups=", ".join(new)) if new else "",
    ]
    return done("\n".join(filter(None, lines)), url_for("pupils.show"))


def _file() -> bytes:
    if upload := request.files.get("file"):
        return upload.stream.read()
    if not (packed := request.form.get("packed")):
        raise PoesiaError(_("Choose a file."))
    try:
        return zlib.decompressobj().decompress(base64.b64decode(packed), LARGEST_FORM)
    except (binascii.Error, zlib.error, ValueError):
        abort(400)


def _plan(data: bytes, school: School, encoding: str = "") -> Plan:
    sheet = read_sheet(data, merit, encoding, request.form.get("sheet", ""))
    is_same_sheet = request.form.get("shown_sheet", sheet.name) == sheet.name
    line = request.form.get("line", heading_line(sheet), int) if is_same_sheet else heading_line(sheet)
    headings = next((row.cells for row in sheet.rows if row.line == line), None)
    headings = headings or [""] * max((len(row.cells) for row in sheet.rows), default=0)
    plan = Plan(sheet, line, headings, meanings_for(headings), Roster([], []), {}, [])
    if request.form.get("layout") == plan.layout:
        plan = replace(
            plan, meanings=[chosen(f"column-{at}", ("", *HEADINGS)) for at in range(len(headings))]
        )
    roster = read_roster(sheet, line, plan.meanings, typed("default_group") or None)
    people, unknown = _in_groups(roster.people, school)
    return replace(plan, roster=roster, unknown=unknown, changes=changes_for(people, school.people))


def _in_groups(people: list[Person], school: School) -> tuple[list[Person], dict[str, Group]]:
    """“5 a” is the group 5A. For a name that is not the school's, the form says which group is meant."""
    names = dict.fromkeys(person.group for person in people if person.group)
    spelling, unknown = {_plain(name): name for name in school.groups if name}, dict[str, Group]()
    meant = {}
    for name in names:
        if name not in school.groups and _plain(name) not in spelling:
            require_room(len(school.groups) + len(unknown) + 1)
            kind, _colon, choice = request.form.get(f"group:{name}", "").partition(":")
            new = new_group(name, school.groups, services().settings.preset)
            if kind == "new" and choice in AGES and choice != (new.preset or services().settings.preset):
                new = replace(new, preset=choice, costs={})
            unknown[name] = school.groups.get(choice, new) if kind == "group" else new
            spelling[_plain(name)] = unknown[name].name
        meant[name] = name if name in school.groups else spelling[_plain(name)]
    return [replace(each, group=meant[each.group]) if each.group else each for each in people], unknown


def _plain(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+|[^\W\d_]+|[+*]", folded(re.sub("[ºª°]", "", name)))) or (name,)


def _sorted(changes: list[Change]) -> dict[str, list[Change]]:
    kinds: dict[str, list[Change]] = {"added": [], "moved": [], "changed": []}
    for each in changes:
        is_moved = each.before and each.before.group != each.after.group
        kinds["moved" if is_moved else "changed" if each.before else "added"].append(each)
    return kinds


def _show(plan: Plan, data: bytes, school: School) -> str:
    if len(packed := base64.b64encode(zlib.compress(data)).decode()) > LARGEST_FORM * 0.95:
        raise PoesiaError(_("This workbook is too large. Save the sheet as “CSV UTF-8”."))
    groups, rows = list(filter(None, school.groups)), [row for row in plan.sheet.rows if row.line > plan.line]
    accented = (cell for row in rows for cell in row.cells if not cell.isascii())
    return render_template(
        "admin/import.html",
        plan=plan,
        packed=packed,
        encodings=ENCODINGS,
        doubtful=list(dict.fromkeys(accented))[:6] if plan.sheet.encoding[:3] not in ("", "utf") else [],
        examples=[[row.cells[at] for row in rows[:3] if row.cells[at:]] for at in range(len(plan.headings))],
        groups=groups,
        alike={name: get_close_matches(name, groups, 1) for name in plan.unknown},
        sizes=Counter(person.group for person in plan.roster.people),
        preset=services().settings.preset,
        lists=_sorted(plan.changes),
        handed_over=[change for change in plan.changes if change.taken],
        most_shown=MOST_SHOWN,
        idle_sign_ins=pupils.idle_sign_ins(plan.roster.people),
    )
