"""The dashboard: blocks by day and by kind, and the log."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from flask import Blueprint, Response, abort, g, render_template, request

from poesia.core.address import is_ip
from poesia.core.people import Who
from poesia.core.school import Client
from poesia.store.block_counts import counts_since
from poesia.store.blocks import search_blocks
from poesia.webadmin.downloads import spreadsheet
from poesia.webadmin.forms import one_line
from poesia.webadmin.i18n import N_
from poesia.webadmin.picking import LONGEST_CHOICE, choice_for, matching, pupil_name
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import own_groups, record, require_group

MOST_DAYS = 30
PAGE = 50
FILTERS = ("group", "client", "kind", "from", "until")
MOST_NAMED = 20  # an export of more pupils than this is recorded once, not under each
MOST_EXPORTED = 100_000
HEADINGS = ("time", "reference", "client", "name", "group", "category", "ground", "address")

pages = Blueprint("blocks", __name__, url_prefix="/blocks")


@pages.get("")
def show() -> str:
    today = datetime.now(current_school().time_zone).date()
    days = [
        today - timedelta(days=ago) for ago in reversed(range(min(MOST_DAYS, services().settings.keep_days)))
    ]
    search = _search()
    with services().database.read() as connection:
        counts = counts_since(connection, days[0], search["groups"])
        latest = list(search_blocks(connection, PAGE + 1, **search))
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
        # The one that is sought must be among them, or the form would fall back to "All".
        all_kinds=list(filter(None, dict.fromkeys([*by_kind, search["kind"]]))),
        moment=moment,
        latest=latest[:PAGE],
        has_older=len(latest) > PAGE,
        groups=own_groups(),
        filters={name: value for name in FILTERS if (value := request.args.get(name))},
        most_exported=MOST_EXPORTED,
    )


@pages.get("/export")
def export() -> Response:
    current_school()
    search = _search()
    named = [who for who in search["whose"] or () if isinstance(who, int)] or search["whose"] or ()
    with services().database.write() as connection:
        for who in named if 0 < len(named) <= MOST_NAMED else [""]:
            record(connection, N_("Exported the log"), who=who)
    with services().database.read() as connection:
        rows = (
            (
                moment(when),
                reference,
                client,
                pupil_name(person) if person else "",
                group,
                kind,
                ground,
                address,
            )
            for reference, when, client, group, address, ground, kind, person in search_blocks(
                connection, MOST_EXPORTED, **search
            )
        )
        return spreadsheet("blocks.csv", HEADINGS, rows)


def moment(seconds: float) -> str:
    """The date and time on the school's clock."""
    return str(datetime.fromtimestamp(seconds, services().gate.school.current.time_zone))[:19]


def _search() -> dict[str, Any]:
    ends = filter(None, (request.args.get("before", 0.0, float), _midnight("until", days_later=1)))
    return {
        "groups": _groups(),
        "whose": _whose(),
        "kind": _sought("kind"),
        "before": min(ends, default=0),
        "since": _midnight("from"),
    }


def _midnight(field: str, days_later: int = 0) -> float:
    if not (text := _sought(field)):
        return 0
    try:
        day = datetime.fromisoformat(text) + timedelta(days_later)
        return day.replace(tzinfo=services().gate.school.current.time_zone).timestamp()
    except (ValueError, OverflowError):
        abort(400)


def _groups() -> Collection[str] | None:
    """None for all of them, past ones included."""
    if chosen := _sought("group"):
        require_group(group := chosen.removeprefix("group:"))
        return [group]
    return None if g.account.is_administrator else g.account.groups


def _whose() -> list[Who] | None:
    """None for everyone. An address finds the blocks made at that device; any part of a name finds people."""
    if not (sought := _sought("client")):
        return None
    school, client = services().gate.school.current, Client.named(sought.casefold())
    if is_ip(sought):
        return [client.address]
    if person := school.person_of(client):
        return [person.id]
    found: list[Who] = [person.id for person in matching(sought, school)]
    return [who for who in found if choice_for(who) == sought] or [*found, client.name]


def _sought(field: str) -> str:
    """Too long a text is no mistake: it finds nothing."""
    return one_line(request.args.get(field, ""))[:LONGEST_CHOICE]
