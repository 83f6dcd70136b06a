"""What is kept about one pupil: seeing how much, exporting it, and erasing it."""

import json
from collections import Counter
from collections.abc import Mapping

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.people import Who
from poesia.core.school import School
from poesia.store.database import StoreUnavailable
from poesia.store.personal import count_records, erase_records, records_of
from poesia.webadmin.admin import pupils
from poesia.webadmin.downloads import download
from poesia.webadmin.forms import done, on_error
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.picking import choice_for, picked, pupil_name
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record

# By table. One that is missing here is counted under its own name.
KINDS = {
    "blocks": N_("Blocks"),
    "requests": N_("Requests"),
    "decisions": N_("Staff decisions"),
    "rules": N_("Rules"),
    "adult_modes": N_("Adult mode"),
    "held_mail": N_("Held mail"),
    "digest": N_("News digest"),
}
MADE_AT_A_DEVICE = ("blocks", "requests", "decisions")

pages = administrators_only(Blueprint("records", __name__, url_prefix="/pupils/records"))


@pages.get("")
@on_error(pupils.show)
def show() -> str:
    school = current_school()
    who = picked("whose", school)
    with services().database.read() as connection:
        counts = count_records(connection, who)
        at_devices = {device: count_records(connection, device) for device in _devices(who, school)}
    unowned = {device: sum(map(found.__getitem__, MADE_AT_A_DEVICE)) for device, found in at_devices.items()}
    return render_template(
        "admin/records.html",
        who=who,
        counts=_in_words(counts),
        unowned={device: count for device, count in unowned.items() if count},
    )


@pages.get("/export")
@on_error(pupils.show)
def export() -> Response:
    who = picked("whose", current_school())
    with services().database.read() as connection:
        found = records_of(connection, who)
    with services().database.write() as connection:
        record(connection, N_("Exported a pupil's records"), who=who)
    return download(
        json.dumps(found, ensure_ascii=False, indent=1, default=str), "records.json", "application/json"
    )


@pages.post("/erase")
@on_error(pupils.show)
def erase() -> ResponseReturnValue:
    school = current_school()
    who, has_left = picked("whose", school), "has_left" in request.form
    if "sure" not in request.form:
        abort(400)
    name, kept = pupil_name(who), 0
    with services().database.write() as connection:
        erased = Counter(erase_records(connection, who, with_settings=has_left))
        for device in _devices(who, school):
            if "unowned" in request.form:
                erased += erase_records(connection, device, with_settings=False)
            kept += sum(map(count_records(connection, device).__getitem__, MADE_AT_A_DEVICE))
        record(connection, N_("Erased a pupil's records"))
    lines = [_report(name, +erased)]
    if has_left and isinstance(who, int):
        lines.append(_("Their name, group, sign-ins and devices are removed."))
    if kept:
        lines.append(_("Kept, as nobody knows who then had the device: %(count)s.", count=kept))
    try:
        services().database.scrub()
    except StoreUnavailable:
        lines.append(_("The database is busy. Its own log keeps a copy until the next hourly clean-up."))
    stays = isinstance(who, int) and not has_left
    return done(
        "\n".join(lines), url_for(".show", whose=choice_for(who)) if stays else url_for("pupils.show")
    )


def _report(name: str, erased: Mapping[str, int]) -> str:
    if not erased:
        return _("Nothing was kept about %(name)s, so no record was erased.", name=name)
    listed = ", ".join(f"{kind} ({count})" for kind, count in _in_words(erased).items())
    return _("Erased for %(name)s: %(records)s.", name=name, records=listed)


def _in_words(counts: Mapping[str, int]) -> dict[str, int]:
    return {_(KINDS.get(table, table)): counts[table] for table in (*KINDS, *counts) if table in counts}


def _devices(who: Who, school: School) -> list[str]:
    return school.people[who].devices if isinstance(who, int) else []
