"""The dashboard: a period's figures and top sites, and the log."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from heapq import nlargest
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, Response, abort, g, render_template, request

from poesia.core.address import is_ip
from poesia.core.people import Who
from poesia.core.school import Client
from poesia.core.verdict import Ground
from poesia.store.block_counts import counts_between
from poesia.store.blocks import search_blocks
from poesia.store.requests import count_requests
from poesia.webadmin.downloads import spreadsheet
from poesia.webadmin.forms import one_line
from poesia.webadmin.i18n import N_
from poesia.webadmin.picking import LONGEST_CHOICE, choice_for, matching, pupil_name
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import own_groups, record, require_group

DAY = timedelta(1)
PERIODS = (1, 7, 30)
USUAL_DAYS = 30
MOST_DAYS = 366
TOP_SITES = 8
MOST_RANKED = 5000  # the newest blocks, from which the top sites are counted
PAGE = 50
FILTERS = ("group", "client", "kind", "from", "until")
MOST_NAMED = 20  # an export of more pupils than this is recorded once, not under each
MOST_EXPORTED = 100_000
HEADINGS = ("time", "reference", "client", "name", "group", "category", "ground", "address")

pages = Blueprint("blocks", __name__, url_prefix="/blocks")


@pages.get("")
def show() -> str:
    today, search = datetime.now(current_school().time_zone).date(), _search()
    kept = min(services().settings.keep_days, MOST_DAYS)
    last = min(_day("until") or today, today)
    earliest = today - timedelta(kept)
    first = max(_day("from") or last - timedelta(min(kept, USUAL_DAYS) - 1), earliest)
    period = {"since": _midnight(first), "before": _midnight(last + DAY), "groups": search["groups"]}
    with services().database.read() as connection:
        counts = counts_between(connection, first, last, search["groups"])
        asked = count_requests(connection, **period)
        sample = list(search_blocks(connection, MOST_RANKED, **search | period))
        latest = list(search_blocks(connection, PAGE + 1, **search))
    by_kind: Counter[str] = Counter()
    by_day = {first + timedelta(days): 0 for days in range((last - first).days + 1)}
    for (day, kind), count in counts.items():
        by_kind[kind] += count
        by_day[day] += count
    return render_template(
        "admin/blocks.html",
        first=first,
        last=last,
        periods={days: (today - timedelta(days - 1)).isoformat() for days in PERIODS if days <= kept},
        days_shown=len(by_day) if last == today else 0,
        counts=counts,
        asked=asked,
        by_day=by_day,
        by_kind=dict(by_kind.most_common()),
        top_sites=_top_sites(sample),
        ranked=MOST_RANKED if len(sample) == MOST_RANKED else 0,
        # The one that is sought must be among them, or the form would fall back to "All".
        all_kinds=list(filter(None, dict.fromkeys([*by_kind, search["kind"]]))),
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


def _top_sites(newest_first: Sequence[sa.Row[*tuple[Any, ...]]]) -> list[tuple[str, int, str]]:
    """Each with its count and the reference of its latest block. A locked list's blocks have no address."""
    references = defaultdict(list)
    for block in newest_first:
        if block.ground != Ground.CLEANED and (site := block.address.partition("://")[2].partition("/")[0]):
            references[site.removeprefix("www.")].append(block.reference)
    ranked = nlargest(TOP_SITES, references.items(), key=lambda pair: len(pair[1]))
    return [(site, len(found), found[0]) for site, found in ranked]


def _search() -> dict[str, Any]:
    first, last = _day("from"), _day("until")
    ends = filter(None, (request.args.get("before", 0.0, float), last and _midnight(last + DAY)))
    return {
        "groups": _groups(),
        "whose": _whose(),
        "kind": _sought("kind"),
        "before": min(ends, default=0),
        "since": _midnight(first) if first else 0,
    }


def _day(field: str) -> date | None:
    if not (text := _sought(field)):
        return None
    try:
        return min(
            max(datetime.fromisoformat(text).date(), date(1971, 1, 1)), date(9000, 1, 1)
        )  # no overflow
    except ValueError:
        abort(400)


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), services().gate.school.current.time_zone).timestamp()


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
