"""Copies a school from SQLite to PostgreSQL, table by table, as a backup would."""

import sqlalchemy as sa

from poesia.core.errors import PoesiaError
from poesia.store.backup.tables import dump, last_ids, load, own_tables
from poesia.store.database import Database
from poesia.store.revision import mark_changed

BOOKKEEPING = "installation"  # a new database has rows in this table and no other


def copy_school(source: Database, target: Database) -> dict[str, int]:
    """All or nothing, and the source is left as it was. Gives the number of rows in each table."""
    with source.read() as old, target.write() as new:
        originals = {table.name: table for table in own_tables(old, "head")}
        copies, ids = own_tables(new, "head"), last_ids(old, originals.values())
        if in_use := [name for name, count in _counts(new, copies).items() if count]:
            raise PoesiaError(
                f"That database already holds a school's data ({in_use[0]}), so nothing was moved"
            )
        for table in copies:
            new.execute(table.delete())
            load(new, table, dump(old, originals[table.name]), ids.get(table.name, 0))
        mark_changed(new)
        return _counts(new, copies)


def _counts(connection: sa.Connection, tables: list[sa.Table]) -> dict[str, int]:
    return {
        table.name: connection.scalar(sa.select(sa.func.count()).select_from(table)) or 0
        for table in tables
        if table.name != BOOKKEEPING
    }
