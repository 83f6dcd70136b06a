"""Notes the hosts whose clients refuse the school's certificate, for the technician to look at."""

import asyncio
import contextlib
from collections import Counter

from mitmproxy import tls

from poesia.core.address import host_of
from poesia.engine.gate import Gate
from poesia.store.database import Database, StoreUnavailable
from poesia.store.handshakes import MOST_HOSTS, note_failures


class Handshakes:
    def __init__(self, gate: Gate, database: Database) -> None:
        self._gate, self._database = gate, database
        self._failures: Counter[str] = Counter()

    def tls_failed_client(self, data: tls.TlsData) -> None:
        name = host_of(f"//{(host := data.conn.sni or '')}")
        if (
            not host
            or self._gate.locks.names(name)
            or self._gate.school.current.safeguarding.is_helpline(name)
        ):
            return
        if host in self._failures or len(self._failures) < MOST_HOSTS:
            self._failures[host] += 1

    async def save(self) -> None:
        if failures := self._failures:
            self._failures = Counter()
            await asyncio.to_thread(self._write, failures)

    def _write(self, failures: Counter[str]) -> None:
        with contextlib.suppress(StoreUnavailable), self._database.write() as connection:
            note_failures(connection, failures)
