"""The pages and searches of the groups for which a school has turned history on."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from poesia.core.people import Who
from poesia.store.people import columns_for, is_about
from poesia.store.revision import mark_changed
from poesia.store.safeguarding_schema import history, history_groups


class Step(NamedTuple):
    time: float
    address: str
    search: str


def keep_history_for(connection: sa.Connection, groups: Collection[str]) -> None:
    """What was kept for other groups stays until it expires, so that nobody can erase it with one click."""
    connection.execute(history_groups.delete())
    for group in groups:
        connection.execute(history_groups.insert().values(group=group))
    mark_changed(connection)


def add_step(connection: sa.Connection, who: Who, group: str, step: Step) -> None:
    connection.execute(history.insert().values(**columns_for(who), group=group, **step._asdict()))


def history_of(connection: sa.Connection, who: Who, most: int | None = None, before: float = 0) -> list[Step]:
    """Newest first."""
    query = sa.select(history.c.time, history.c.address, history.c.search).where(is_about(history, who))
    query = query.where(history.c.time < before) if before else query
    return [Step(*row) for row in connection.execute(query.order_by(history.c.time.desc()).limit(most))]


def erase_history(connection: sa.Connection, who: Who) -> None:
    connection.execute(history.delete().where(is_about(history, who)))
