"""How many blocks there were, by day, group and kind. They name nobody."""

from collections.abc import Collection
from datetime import date, datetime

import sqlalchemy as sa

from poesia.store.clock import time_zone
from poesia.store.schema import block_counts


def count_block(connection: sa.Connection, when: float, group: str, kind: str) -> None:
    _add(connection, datetime.fromtimestamp(when, time_zone(connection)).date().isoformat(), group, kind, 1)


def move_counts(connection: sa.Connection, old: str, new: str) -> None:
    for row in connection.execute(block_counts.delete().filter_by(group=old).returning(block_counts)).all():
        _add(connection, row.day, new, row.kind, row.blocks)


def counts_between(
    connection: sa.Connection, first: date, last: date, groups: Collection[str] | None
) -> dict[tuple[date, str], int]:
    """By day and kind, over these groups or all."""
    counts = block_counts.c
    query = sa.select(counts.day, counts.kind, sa.func.sum(counts.blocks)).group_by(counts.day, counts.kind)
    if groups is not None:
        query = query.where(counts.group.in_(groups))
    rows = connection.execute(query.where(counts.day.between(first.isoformat(), last.isoformat())))
    return {(date.fromisoformat(day), kind): int(total) for day, kind, total in rows}


def _add(connection: sa.Connection, day: str, group: str, kind: str, count: int) -> None:
    counted = block_counts.update().filter_by(day=day, group=group, kind=kind)
    if not connection.execute(counted.values(blocks=block_counts.c.blocks + count)).rowcount:
        connection.execute(block_counts.insert().values(day=day, group=group, kind=kind, blocks=count))
