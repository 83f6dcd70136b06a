"""The leads' cases: reading, acknowledging, noting and closing."""

import time

import sqlalchemy as sa
from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.safeguarding import ABUSE, SELF_HARM, TALK, TEST, THREAT
from poesia.store import cases
from poesia.store.alert_mail import mail_of
from poesia.store.cases import Case, Status
from poesia.store.safeguarding import lead_entries, log_for_leads
from poesia.webadmin.forms import chosen, done, on_error, one_line, within_length
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import services
from poesia.webadmin.staff import leads_only

PAGE = 100
LONGEST_NOTE = 2000
LARGEST_ID = 2**31 - 1
KINDS = {
    SELF_HARM: N_("Suicide, self-harm or eating"),
    ABUSE: N_("Abuse, grooming or blackmail"),
    THREAT: N_("Threat to others"),
    TALK: N_("Asks for a talk"),
    TEST: N_("Test alert"),
}
MOVES = {Status.ACKNOWLEDGED: N_("Acknowledged the case"), Status.CLOSED: N_("Closed the case")}

pages = leads_only(Blueprint("cases", __name__, url_prefix="/alerts"))
pages.context_processor(lambda: {"kinds": KINDS})


@pages.get("")
def show() -> str:
    """It shows no words, since the list may stay open on a desk."""
    is_closed, skipped = "closed" in request.args, max(0, request.args.get("from", 0, int))
    with services().database.read() as connection:
        found = [each for each in cases.all_cases(connection) if (each.status == Status.CLOSED) == is_closed]
        if not is_closed:
            found.sort(key=lambda case: (case.status != Status.NEW, not case.is_urgent))
        shown = found[skipped : skipped + PAGE]
        alerts = cases.alerts_in(connection, [case.id for case in shown])
    return render_template(
        "safeguarding/cases.html",
        cases=shown,
        alerts_of=alerts,
        is_closed=is_closed,
        more=skipped + PAGE if found[skipped + PAGE :] else 0,
        days=services().settings.keep_alert_days,
    )


@pages.get(f"/<int(max={LARGEST_ID}):number>")
def one(number: int) -> str:
    with services().database.read() as connection:
        case = cases.find_case(connection, number) or abort(404)
        others = (
            [] if case.is_test else [each for each in cases.cases_of(connection, case.who) if each != case]
        )
        return render_template(
            "safeguarding/case.html",
            case=case,
            others=others,
            alerts_of=cases.alerts_in(connection, [each.id for each in (case, *others)]),
            entries=lead_entries(connection, case.id),
            mails=mail_of(connection, case.id),
            longest=LONGEST_NOTE,
        )


@pages.post(f"/<int(max={LARGEST_ID}):number>")
@on_error(one)
def answer(number: int) -> ResponseReturnValue:
    action = chosen("action", ("note", *MOVES))
    lines = map(one_line, request.form.get("note", "").splitlines())
    note = within_length("\n".join(lines).strip(), LONGEST_NOTE)
    with services().database.write() as connection:
        case = cases.find_case(connection, number) or abort(404)
        if action != "note":
            _require_as_seen(connection, case)
            cases.move_case(connection, case, Status(action), time.time())
        elif not note:
            raise PoesiaError(_("Write the note first."))
        did = N_("Added a note") if action == "note" else MOVES[Status(action)]
        log_for_leads(connection, g.account.name, did, note, case.id)
    if action == Status.CLOSED:
        return done(_("The case is closed."), url_for(".show"))
    return done(_("Saved."), url_for(".one", number=number))


def _require_as_seen(connection: sa.Connection, case: Case) -> None:
    if case.status == Status.CLOSED:
        raise PoesiaError(_("This case has already been closed."))
    if request.form.get("seen", type=int) != len(cases.alerts_in(connection, [case.id])[case.id]):
        raise PoesiaError(_("A new alert has joined this case. Read it, then answer again."))
