"""The school's rules in memory, following the database."""

import asyncio
import logging

from poesia.core.school import School
from poesia.store.database import Database, StoreUnavailable
from poesia.store.revision import revision
from poesia.store.school import read_school

POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


class LiveSchool:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._revision: int | None = None
        self.current = School()
        self.is_stale = False
        self._read()

    async def refresh(self) -> None:
        """While the database is out of reach, the last rules hold."""
        try:
            await asyncio.to_thread(self._read)
        except StoreUnavailable as error:
            if not self.is_stale:
                log.warning("%s. The last rules hold until it is back.", error)
            self.is_stale = True
        else:
            if self.is_stale:
                log.warning("The database is back, and the rules are up to date.")
            self.is_stale = False

    def _read(self) -> None:
        with self.database.read() as connection:
            if (latest := revision(connection)) != self._revision:
                self.current, self._revision = read_school(connection), latest
