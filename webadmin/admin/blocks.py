"""The dashboard: blocks by day and by kind, and the log."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta

from flask import Blueprint, Response, g, render_template, request

from poesia.store.block_counts import counts_since
from poesia.store.blocks import search_blocks
from poesia.webadmin.downloads import spreadsheet
from poesia.webadmin.forms import one_line
from poesia.webadmin.i18n import N_
from poesia.webadmin.services import services
from poesia.webadmin.staff import own_groups, record, require_group

MOST_DAYS = 30
PAGE = 50
LONGEST_SOUGHT = 200
MOST_EXPORTED = 100_000
HEADINGS = ("time", "reference", "client", "name", "group", "category", "ground", "address")

pages = Blueprint("blocks", __name__, url_prefix="/blocks")


@pages.get("")
def show() -> str:
    today = datetime.now(services().gate.school.current.time_zone).date()
    days = [
        today - timedelta(days=ago) for ago in reversed(range(min(MOST_DAYS, services().settings.keep_days)))
    ]
    groups, before = _groups(), request.args.get("before", 0.0, float)
    with services().database.read() as connection:
        counts = counts_since(connection, days[0], groups)
        latest = list(search_blocks(connection, PAGE + 1, groups, _clients(), _sought("kind"), before))
    by_kind: Counter[str] = Counter()
    by_day = dict.fromkeys(days, 0)
    for (day, kind), count in counts.items():
        if day in by_day:
            by_kind[kind] += count
            by_day[day] += count
    return render_template(
        "admin/blocks.html",
        counts=counts,
        by_day=by_day,
        by_kind=dict(by_kind.most_common()),
        latest=latest[:PAGE],
        has_older=len(latest) > PAGE,
        groups=own_groups(),
        filters={name: value for name in ("group", "client", "kind") if (value := request.args.get(name))},
        most_exported=MOST_EXPORTED,
    )


@pages.get("/export")
def export() -> Response:
    school, groups, clients = services().gate.school.current, _groups(), _clients()
    with services().database.write() as connection:
        for client in clients or [""]:
            record(connection, N_("Exported the log"), client=client)
    with services().database.read() as connection:
        rows = (
            (
                datetime.fromtimestamp(int(when), school.time_zone).replace(tzinfo=None).isoformat(" "),
                *(reference, client, school.names.get(client, ""), group, kind, ground, address),
            )
            for reference, when, client, group, address, ground, kind in search_blocks(
                connection, MOST_EXPORTED, groups, clients, _sought("kind")
            )
        )
        return spreadsheet("blocks.csv", HEADINGS, rows)


def _groups() -> Collection[str] | None:
    """None for all of them, past ones included."""
    if chosen := _sought("group"):
        require_group(group := chosen.removeprefix("group:"))
        return [group]
    return None if g.account.is_administrator else g.account.groups


def _clients() -> list[str]:
    """A pupil can be sought by name too, which several sign-ins and devices may share."""
    if not (sought := _sought("client").casefold()):
        return []
    school = services().gate.school.current
    found = [each for each in school.members if sought in (each, school.names.get(each, "").casefold())]
    return found or [sought]


def _sought(field: str) -> str:
    """Too long a text is no mistake: it finds nothing."""
    return one_line(request.args.get(field, ""))[:LONGEST_SOUGHT]
