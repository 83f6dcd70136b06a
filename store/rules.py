"""Allowed and denied pages and sites. A rule lies over the earlier ones, and never replaces any."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from poesia.core.address import sites_with_www
from poesia.core.rule import EVERY_SITE, Action, Rule, Schedule
from poesia.store.revision import mark_changed
from poesia.store.schema import rules

TICK = 0.001


def new_batch() -> str:
    return secrets.token_hex(8)


def add_rule(connection: sa.Connection, rule: Rule) -> Rule:
    return add_rules(connection, [rule])[0]


def add_rules(connection: sa.Connection, added: Sequence[Rule]) -> list[Rule]:
    """As one batch, which is given back as it is stored. To repeat a batch only renews it."""
    current = sorted(current_rules(connection), key=lambda rule: -rule.created)
    # Newer than every other, even if those were made while the clock was ahead.
    created = max([time.time(), *(rule.created + TICK for rule in current[:1])])
    if not added[0].batch and (earlier := _repeated(added, current)):
        ends = added[0].expires and max(added[0].expires, earlier[0].expires or 0)
        change_rules(connection, earlier, created=created, expires=ends, author=added[0].author)
        return rules_of_batch(connection, earlier[0].batch)
    batch = added[0].batch or new_batch()
    connection.execute(rules.insert(), [_row(replace(rule, created=created, batch=batch)) for rule in added])
    mark_changed(connection)
    return rules_of_batch(connection, batch)


def change_rules(connection: sa.Connection, changed: Iterable[Rule], **values: object) -> None:
    connection.execute(rules.update().where(rules.c.id.in_([rule.id for rule in changed])).values(values))
    mark_changed(connection)


def remove_rules(connection: sa.Connection, removed: Iterable[Rule]) -> None:
    connection.execute(rules.delete().where(rules.c.id.in_([rule.id for rule in removed])))
    mark_changed(connection)


def all_rules(connection: sa.Connection) -> list[Rule]:
    """Newest first, with those that seem to have ended: the clock may be put back."""
    return _select(connection, rules.select().order_by(-rules.c.id))


def current_rules(connection: sa.Connection) -> list[Rule]:
    now = time.time()
    return [rule for rule in all_rules(connection) if rule.expires is None or rule.expires > now]


def rules_of_batch(connection: sa.Connection, batch: str) -> list[Rule]:
    return _select(connection, rules.select().filter_by(batch=batch).order_by(rules.c.id)) if batch else []


def _repeated(added: Sequence[Rule], current: Sequence[Rule]) -> list[Rule]:
    """The newest batch that says the same, unless something else was said of its sites since."""
    batches = defaultdict(list)
    for rule in current:
        batches[rule.batch].append(rule)
    said, sites = set(map(_meaning, added)), {rule.site for rule in added}
    above = {site for each in sites for site in (*sites_with_www(each), EVERY_SITE)}
    effects, groups = {(rule.action, rule.trusted) for rule in added}, {rule.group for rule in added}
    for batch, own in batches.items():
        if batch and len(own) == len(said) and set(map(_meaning, own)) == said:
            return own
        for rule in own:
            is_near = rule.site in above or not sites.isdisjoint((*sites_with_www(rule.site), EVERY_SITE))
            is_theirs = "" in groups or rule.group in ("", *groups)
            if is_near and is_theirs and (rule.action, rule.trusted) not in effects:
                return []
    return []


def _meaning(rule: Rule) -> Rule:
    return replace(rule, author="", created=0, expires=rule.expires and 1, id=None, batch="")


def _select(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[Rule]:
    return [_rule(row._asdict()) for row in connection.execute(query)]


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
