"""What only leads see of one pupil: their cases and their history. Each look is recorded."""

import json
import math

import sqlalchemy as sa
from flask import Blueprint, Response, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.people import Who
from poesia.store import cases
from poesia.store.history import erase_history, history_of
from poesia.store.people import is_about
from poesia.store.safeguarding import lead_entries, log_for_leads
from poesia.store.safeguarding_schema import cases as cases_table
from poesia.webadmin.downloads import download
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.picking import picked
from poesia.webadmin.resending import repeatable
from poesia.webadmin.safeguarding.cases import KINDS, LARGEST_ID
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import leads_only

PAGE = 200
LONGEST_REASON = 200

pages = leads_only(Blueprint("history", __name__, url_prefix="/history"))


@pages.get("")
def show(**found: object) -> str:
    before = max(0, min(request.args.get("before", 0, int), LARGEST_ID))
    with services().database.read() as connection:
        entries = lead_entries(connection, most=PAGE + 1, before=before)
    return render_template(
        "safeguarding/history.html",
        groups=sorted(current_school().safeguarding.history_groups),
        entries=entries[:PAGE],
        has_older=len(entries) > PAGE,
        settings=services().settings,
        kinds=KINDS,
        **found,
    )


@pages.post("")
@repeatable
@on_error(show)
def look() -> str:
    who, until = _who(), request.form.get("until", 0.0, float)
    with services().database.write() as connection:
        _record(connection, N_("Looked at a pupil's record"), who)
        steps = history_of(connection, who, PAGE + 1, until if math.isfinite(until) else 0)
        theirs = cases.cases_of(connection, who)
        alerts = cases.alerts_in(connection, [case.id for case in theirs])
    return show(who=who, steps=steps[:PAGE], has_earlier=len(steps) > PAGE, cases=theirs, alerts_of=alerts)


@pages.post("/export")
@repeatable
@on_error(show)
def export() -> Response:
    who = _who()
    with services().database.write() as connection:
        _record(connection, N_("Exported a pupil's records"), who)
        found = {
            "cases": [_whole(connection, case) for case in cases.cases_of(connection, who)],
            "history": [step._asdict() for step in history_of(connection, who)],
        }
    return download(json.dumps(found, ensure_ascii=False, indent=1), "safeguarding.json", "application/json")


@pages.post("/erase")
@on_error(show)
def erase() -> ResponseReturnValue:
    who = _who()
    if "sure" not in request.form:
        abort(400)
    with services().database.write() as connection:
        _record(connection, N_("Erased a pupil's records"), who)
        cases.delete_cases(connection, is_about(cases_table, who) & cases_table.c.closed.is_not(None))
        erase_history(connection, who)
    services().database.scrub()
    return done(_("Their history and their closed cases are erased."), url_for(".show"))


def _who() -> Who:
    """A case also names a pupil who has since left, or a sign-in that is nobody's."""
    number = max(0, min(request.values.get("case", 0, int), LARGEST_ID))
    with services().database.read() as connection:
        case = cases.find_case(connection, number)
    return case.who if case and case.who else picked("whose", current_school())


def _record(connection: sa.Connection, action: str, who: Who) -> None:
    if not (reason := typed("reason", LONGEST_REASON)):
        raise PoesiaError(_("Say why you are looking."))
    log_for_leads(connection, g.account.name, action, reason, who=who)


def _whole(connection: sa.Connection, case: cases.Case) -> dict[str, object]:
    return case._asdict() | {
        "alerts": [alert._asdict() for alert in cases.alerts_in(connection, [case.id])[case.id]],
        "answers": [entry._asdict() for entry in lead_entries(connection, case.id)],
    }
