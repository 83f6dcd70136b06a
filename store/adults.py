"""Who is in adult mode."""

import time

import sqlalchemy as sa

from poesia.core.people import Who
from poesia.store.people import columns_for, is_about
from poesia.store.revision import mark_changed
from poesia.store.schema import adults


def current_adults(connection: sa.Connection) -> dict[Who, float]:
    rows = connection.execute(adults.select().where(adults.c.expires > time.time()))
    return {row.person or row.client: row.expires for row in rows}


def set_adult_mode(connection: sa.Connection, who: Who, until: float | None) -> None:
    connection.execute(adults.delete().where(is_about(adults, who)))
    if until:
        connection.execute(adults.insert().values(**columns_for(who), expires=until))
    mark_changed(connection)
