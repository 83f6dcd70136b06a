"""What the pages that make rules share: how long, against which locks, and the record of it."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa
from flask import g

from poesia.core.address import without_query
from poesia.core.errors import PoesiaError
from poesia.core.rule import Rule
from poesia.core.school import School
from poesia.decision.overlaps import rules_at
from poesia.decision.rules import NO_GROUP, group_of_pupil, strongest
from poesia.store.rules import add_rules, remove_rules
from poesia.webadmin.forms import chosen
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.staff import record

MINUTES = {"lesson": 60, "half-hour": 30, "two-hours": 120, "three-hours": 180}


def chosen_end(school: School, *others: str) -> float | None:
    """When the form's `length` is over. None if it is one of `others`, which have no end."""
    length = chosen("length", (*MINUTES, "today", *others))
    if length in MINUTES:
        return time.time() + MINUTES[length] * 60
    midnight = datetime.now(school.time_zone).replace(hour=0, minute=0, second=0, microsecond=0)
    return (midnight + timedelta(days=1)).timestamp() if length == "today" else None


def whole_site(host: str) -> str:
    """Whoever says www.example.org means example.org as well."""
    return host.removeprefix("www.") if host.count(".") > 1 else host


def group_of_rule(rule: Rule, school: School) -> str | None:
    """Whose teachers may change it. None for a rule that is everyone's."""
    if rule.group == NO_GROUP:
        return ""
    return rule.group or (group_of_pupil(rule.who, school) if rule.who else None)


def may_change(rule: Rule, school: School) -> bool:
    group = group_of_rule(rule, school)
    is_theirs = not rule.locked and group is not None and g.account.may_act_on(group)
    return bool(g.account.is_administrator or is_theirs)


def require_unlocked(school: School, rule: Rule) -> None:
    """A locked rule with a schedule leaves the other hours to teachers."""
    lock = strongest(rules_at(rule, school, time.time()))
    if lock and lock.locked and not lock.schedule and lock.action is not rule.action and not rule.locked:
        raise locked_error(rule.site)


def locked_error(site: str) -> PoesiaError:
    return PoesiaError(
        _("An administrator has locked the rule for %(site)s. Nothing was changed.", site=site)
    )


def grant(connection: sa.Connection, rules: Sequence[Rule]) -> list[Rule]:
    """Gives them as they are stored."""
    for rule in rules:
        allowed = N_("Trusted completely") if rule.trusted else N_("Allowed")
        record_rule(connection, allowed if rule.allows else N_("Denied"), rule)
    return add_rules(connection, rules)


def take_back(connection: sa.Connection, rules: Sequence[Rule]) -> None:
    remove_rules(connection, rules)
    for rule in rules:
        record_rule(connection, N_("Removed a rule"), rule)


def record_rule(connection: sa.Connection, action: str, rule: Rule) -> None:
    group = "" if rule.group == NO_GROUP else rule.group
    record(connection, action, rule.site + without_query(rule.page), rule.who, group)
