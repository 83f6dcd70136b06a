"""A review to print for governors: what is filtered for whom, tried afresh, and what POESIA cannot see."""

import statistics
import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from flask import Blueprint, g, render_template

from poesia.core.categories import CATEGORIES
from poesia.core.errors import PoesiaError
from poesia.core.messages import Visit
from poesia.core.school import Client, Group
from poesia.core.verdict import Ground
from poesia.engine.gate import Gate
from poesia.filters.lists.index import TEST_DOMAIN
from poesia.store.cases import Case, all_cases
from poesia.store.safeguarding import all_leads
from poesia.webadmin.admin.lists import is_late
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import leads_or_administrators
from poesia.webadmin.wording import date_and_time

pages = leads_or_administrators(Blueprint("review", __name__, url_prefix="/review"))


class Treatment(NamedTuple):
    """How a group is filtered. Groups with the same are shown together."""

    preset: str
    safe_search: bool
    youtube: str
    has_history: bool
    blocked: tuple[str, ...]
    left_open: tuple[str, ...]
    failed: tuple[str, ...]  # the group should be kept from them, and was not
    untested: tuple[str, ...]  # a rule closes every site just now


class Answers(NamedTuple):
    cases: int
    urgent: int
    answered: int
    closed: int
    median_minutes: int | None


@pages.get("")
def show() -> str:
    school, gate = current_school(), services().gate
    try:
        sources = list(services().lists.current().sources.values())
    except PoesiaError:  # the warning above every page tells of it
        sources = []
    entries = dict.fromkeys((*CATEGORIES, "malware", "phishing"), 0)
    for source in sources:
        entries |= {name: entries.get(name, 0) + count for name, count in source.entries.items()}
    treatments = defaultdict(list)
    for group in school.groups.values():
        treatments[services().wait_for(_try(gate, group, entries))].append(group.name)
    with services().database.read() as connection:
        leads, cases = all_leads(connection), all_cases(connection) if g.is_lead else []
    return render_template(
        "safeguarding/review.html",
        today=date_and_time(datetime.now(school.time_zone)),
        treatments=treatments,
        entries=entries,
        read_in_content=CATEGORIES,
        test_domain=TEST_DOMAIN,
        sources=sources,
        is_late=is_late,
        now=time.time(),
        leads=leads.values(),
        answers=_answers([case for case in cases if not case.is_test]) if g.is_lead else None,
        school=school,
        trusted=len({rule.site for rule in school.rules if rule.trusted}),
        settings=services().settings,
    )


async def _try(gate: Gate, group: Group, entries: Mapping[str, int]) -> Treatment:
    """Sends each category's test address through the gate, as a pupil of the group."""
    found: dict[str, list[str]] = {"blocked": [], "left_open": [], "failed": [], "untested": []}
    for category, listed in entries.items():
        tried = gate.screen(Visit(Client(), f"http://{category}{TEST_DOMAIN}/"), group=group)
        if tried.verdict.ground is Ground.RULE:
            found["untested"].append(category)
        elif category in CATEGORIES and category not in tried.policy.costs and not listed:
            found["left_open"].append(category)  # it is off, and only its test address is listed
        elif tried.verdict.ground is Ground.LIST:
            found["blocked"].append(category)
        else:
            found["failed" if tried.policy.threshold(category) < 1 else "left_open"].append(category)
    has_history = group.name in gate.school.current.safeguarding.history_groups
    preset, results = group.preset or gate.engine.settings.preset, map(tuple, found.values())
    return Treatment(preset, group.safe_search, group.youtube, has_history, *results)


def _answers(cases: list[Case]) -> Answers:
    waits = [(case.answered - case.opened) / 60 for case in cases if case.answered]
    urgent, closed = sum(case.is_urgent for case in cases), sum(bool(case.closed) for case in cases)
    return Answers(len(cases), urgent, len(waits), closed, round(statistics.median(waits)) if waits else None)
