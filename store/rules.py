"""Allowed and denied pages and sites."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from poesia.core.rule import Action, Rule, Schedule
from poesia.store.revision import mark_changed
from poesia.store.schema import rules

ALIKE_IN = ("site", "page", "client", "person", "group", "locked")


def add_rule(connection: sa.Connection, rule: Rule) -> None:
    add_rules(connection, [rule])


def add_rules(connection: sa.Connection, added: Sequence[Rule]) -> None:
    """A lasting rule replaces its like. A timed one lies over them, and they hold again when it ends."""
    rows = list(map(_row, added))
    if lasting := [row for row in rows if row["expires"] is None and row["schedule"] is None]:
        alike = (rules.c[name].is_not_distinct_from(sa.bindparam(name)) for name in ALIKE_IN)
        connection.execute(rules.delete().where(*alike, rules.c.schedule.is_(None)), lasting)
    connection.execute(rules.insert(), rows)
    mark_changed(connection)


def remove_rules(connection: sa.Connection, removed: Iterable[Rule]) -> None:
    connection.execute(rules.delete().where(rules.c.id.in_([rule.id for rule in removed])))
    mark_changed(connection)


def current_rules(connection: sa.Connection) -> list[Rule]:
    """Newest first."""
    unexpired = rules.c.expires.is_(None) | (rules.c.expires > time.time())
    return [
        _rule(row._asdict())
        for row in connection.execute(rules.select().where(unexpired).order_by(-rules.c.id))
    ]


def _rule(fields: dict[str, Any]) -> Rule:
    if hours := fields["schedule"]:
        fields["schedule"] = Schedule(frozenset(hours["days"]), hours["start"], hours["end"])
    fields["action"] = Action(fields["action"])
    return Rule(**fields)


def _row(rule: Rule) -> dict[str, Any]:
    fields = {name: value for name, value in vars(rule).items() if name != "id"}
    if rule.schedule:
        fields["schedule"] = vars(rule.schedule) | {"days": sorted(rule.schedule.days)}
    return fields
