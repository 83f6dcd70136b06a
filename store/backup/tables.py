"""Tables as lines of JSON, the same from SQLite and PostgreSQL.

They are found by reflection, not in `schema.py`: a database is saved at whichever revision it has, and is
loaded at that revision before the migrations bring it up to date.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import batched

import sqlalchemy as sa
from alembic import migration, script
from sqlalchemy.dialects.postgresql import REGCLASS

from poesia.store.migrations import SCRIPTS, migrate


def schema_revision(connection: sa.Connection) -> str | None:
    return migration.MigrationContext.configure(connection).get_current_revision()


def is_known(revision: str) -> bool:
    return any(each.revision == revision for each in script.ScriptDirectory(SCRIPTS).walk_revisions())


def own_tables(connection: sa.Connection, revision: str) -> list[sa.Table]:
    """Those that the migrations make, parents first: another program may share a PostgreSQL database."""
    model = sa.create_engine("sqlite://", poolclass=sa.NullPool)
    with model.begin() as empty:
        migrate(empty, revision)
        names = set(sa.inspect(empty).get_table_names()) - {"alembic_version"}
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: name in names)
    for column in (column for table in found.tables.values() for column in table.c):
        if isinstance(column.type, sa.JSON):
            column.type = sa.JSON(none_as_null=bool(column.nullable))
    return found.sorted_tables


def dump(connection: sa.Connection, table: sa.Table) -> Iterator[bytes]:
    everything = table.select().execution_options(yield_per=_rows_at_once(table))
    for row in connection.execute(everything).mappings():
        yield json.dumps(dict(row), default=lambda blob: base64.b64encode(blob).decode()).encode() + b"\n"


def last_ids(connection: sa.Connection, tables: Iterable[sa.Table]) -> dict[str, int]:
    """A deleted row's id must not be given out again, since other rows may still name it."""
    if connection.dialect.name == "sqlite":
        return {row.name: row.seq for row in connection.exec_driver_sql("SELECT * FROM sqlite_sequence")}
    return {
        table.name: last
        for table in tables
        if table.autoincrement_column is not None
        and (last := connection.scalar(sa.select(sa.func.pg_sequence_last_value(_sequence(table)))))
    }


def replace_all(
    connection: sa.Connection,
    revision: str,
    lines_of: Callable[[str], Iterable[bytes]],
    ids: Mapping[str, int],
) -> None:
    if current := schema_revision(connection):
        for table in reversed(own_tables(connection, current)):
            table.drop(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
    migrate(connection, revision)
    tables = own_tables(connection, revision)
    for table in reversed(tables):
        connection.execute(table.delete())  # the rows that migrations start a school with
    for table in tables:
        load(connection, table, lines_of(table.name), ids.get(table.name, 0))
    migrate(connection, "head")


def load(connection: sa.Connection, table: sa.Table, lines: Iterable[bytes], last_id: int) -> None:
    def value_of(name: str, saved: object) -> object:
        if not isinstance(saved, str):
            return saved
        if isinstance(table.c[name].type, sa.LargeBinary):
            return base64.b64decode(saved)
        # PostgreSQL keeps no NUL in text.
        return saved.replace("\0", " ") if connection.dialect.name == "postgresql" else saved

    for rows in batched(map(json.loads, lines), _rows_at_once(table)):
        connection.execute(
            table.insert(), [{name: value_of(name, row[name]) for name in row} for row in rows]
        )
    _resume_ids(connection, table, last_id)


def _resume_ids(connection: sa.Connection, table: sa.Table, last: int) -> None:
    if table.autoincrement_column is None:
        return
    last = max(last, connection.scalar(sa.select(sa.func.max(table.autoincrement_column))) or 0)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last))
    else:
        connection.execute(sa.select(sa.func.setval(_sequence(table), last + 1, False)))


def _sequence(table: sa.Table) -> sa.ColumnElement[object]:
    name = sa.func.pg_get_serial_sequence(f'"{table.name}"', next(iter(table.primary_key)).name)
    return sa.cast(name, REGCLASS)


def _rows_at_once(table: sa.Table) -> int:
    """A row with bytes in it may be a whole mail."""
    return 1 if any(isinstance(column.type, sa.LargeBinary) for column in table.c) else 500
