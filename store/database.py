"""The connection to the school's database. The other modules here are functions of one transaction."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Self

import sqlalchemy as sa

from poesia.core.errors import MissingExtra, PoesiaError
from poesia.core.settings import Settings
from poesia.store.schema import installation

FILE_NAME = "poesia.sqlite"
LOCK_WAIT = 5
WRITERS_LOCK = int.from_bytes(b"poesia")
BEGIN_READING = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}
BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    # A gateway that vanishes in mid-write loses its turn, or it would hold up the whole district.
    "postgresql": f"""
        SET LOCAL lock_timeout = '{LOCK_WAIT}s';
        SET LOCAL idle_in_transaction_session_timeout = '30s';
        SELECT pg_advisory_xact_lock({WRITERS_LOCK})
    """,
}
# Left to itself, libpq waits many minutes for a server that has dropped off the network.
LIBPQ_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "5000",
    "keepalives_idle": "3",
    "keepalives_interval": "1",
}


class StoreUnavailable(PoesiaError):
    """The database is locked, full, damaged or out of reach. Nothing was changed."""


class Database:
    """SQLite in the data folder, or the PostgreSQL database that `database_url` names."""

    def __init__(self, settings: Settings) -> None:
        self._engine = _postgresql(settings.database_url) if settings.database_url else _sqlite(settings)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Makes the database, or brings it up to this release's version."""
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not settings.database_url:
                with contextlib.suppress(FileExistsError):
                    (settings.data_dir / FILE_NAME).touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise PoesiaError(f"The data folder cannot be used: {error}") from error
        database = cls(settings)
        database._upgrade()
        return database

    def read(self) -> contextlib.AbstractContextManager[sa.Connection]:
        """Sees the database as it was at one moment."""
        return self._transaction(BEGIN_READING[self._engine.name])

    def write(self) -> contextlib.AbstractContextManager[sa.Connection]:
        """Writers take turns, so what one has read still holds when it writes."""
        return self._transaction(BEGIN_WRITING[self._engine.name])

    def secret(self) -> str:
        with self.read() as connection:
            return str(connection.execute(sa.select(installation.c.secret)).scalar_one())

    def scrub(self) -> None:
        """Empties SQLite's write-ahead log, which keeps the text of deleted rows until it is overwritten."""
        if self._engine.name == "sqlite":
            with self._transaction("PRAGMA wal_checkpoint(PASSIVE)") as connection:
                is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            if is_busy:
                raise StoreUnavailable("The database is busy, so its log still holds what was deleted")

    def close(self) -> None:
        self._engine.dispose()

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except sa.exc.DBAPIError as error:
            reason = str(error.orig).partition("\n")[0]  # PostgreSQL goes on to quote the row
            raise StoreUnavailable(f"The database cannot be used: {reason}") from error
        except sa.exc.TimeoutError as error:
            raise StoreUnavailable("The database cannot be used: every connection is busy") from error

    def _upgrade(self) -> None:
        # Imported here, as the proxy's processes never migrate.
        from alembic import util

        from poesia.store.migrations import migrate

        with self.write() as connection:
            try:
                migrate(connection, "head")
            except util.CommandError as error:
                raise PoesiaError("The database was written by a later release: upgrade POESIA") from error


def _postgresql(url: str) -> sa.Engine:
    try:
        given = sa.make_url(url)
        return sa.create_engine(
            given.set(drivername="postgresql+psycopg", query={**LIBPQ_DEFAULTS, **given.query}),
            pool_pre_ping=True,
            pool_timeout=LOCK_WAIT,
            hide_parameters=True,
        )
    except ImportError as error:
        raise MissingExtra("database-url", "postgresql") from error
    except (ValueError, sa.exc.ArgumentError) as error:
        raise PoesiaError("database-url must be like postgresql://NAME:PASSWORD@HOST/DATABASE") from error


def _sqlite(settings: Settings) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(settings.data_dir / FILE_NAME))
    engine = sa.create_engine(
        url, connect_args={"timeout": LOCK_WAIT, "isolation_level": None}, hide_parameters=True
    )
    sa.event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON")
