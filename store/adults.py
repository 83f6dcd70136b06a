"""Who is in adult mode."""

import sqlalchemy as sa

from poesia.core.people import Who
from poesia.store.people import columns_for, is_about
from poesia.store.revision import mark_changed
from poesia.store.schema import adults


def adult_modes(connection: sa.Connection) -> dict[Who, float]:
    """When each ends, or ended."""
    rows = connection.execute(adults.select())
    return {row.person or row.client: row.expires for row in rows}


def set_adult_mode(connection: sa.Connection, who: Who, until: float | None) -> None:
    connection.execute(adults.delete().where(is_about(adults, who)))
    if until:
        connection.execute(adults.insert().values(**columns_for(who), expires=until))
    mark_changed(connection)
