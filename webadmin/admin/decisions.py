"""Who on the staff did what."""

from flask import Blueprint, Response, render_template, request

from poesia.store.decisions import latest_decisions
from poesia.webadmin.admin.blocks import MOST_EXPORTED, moment
from poesia.webadmin.downloads import spreadsheet
from poesia.webadmin.picking import pupil_name
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only

PAGE = 100
LARGEST_ID = 2**31 - 1
HEADINGS = ("time", "account", "action", "subject", "client", "group", "name")

pages = administrators_only(Blueprint("decisions", __name__, url_prefix="/decisions"))


@pages.get("")
def show() -> str:
    before = max(0, min(request.args.get("before", 0, int), LARGEST_ID))
    with services().database.read() as connection:
        latest = latest_decisions(connection, PAGE + 1, before)
    days = services().settings.keep_days
    return render_template(
        "admin/decisions.html", latest=latest[:PAGE], has_older=len(latest) > PAGE, days=days
    )


@pages.get("/export")
def export() -> Response:
    school = current_school()
    with services().database.read() as connection:
        latest = latest_decisions(connection, MOST_EXPORTED)
    rows = (
        (
            *(moment(each.time), each.account, each.action, each.subject),
            each.client or school.client_for(each.who).name,
            *(each.group, pupil_name(each.person) if each.person else ""),
        )
        for each in latest
    )
    return spreadsheet("decisions.csv", HEADINGS, rows)
