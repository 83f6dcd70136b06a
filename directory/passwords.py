"""Proxy sign-in against the directory. Its answers are kept, as each connection brings a password."""

import asyncio
import hmac
import logging
import math
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from poesia.core.errors import PoesiaError
from poesia.core.school import School
from poesia.core.settings import Settings
from poesia.directory.following import enrol
from poesia.directory.ldap import Directory
from poesia.store.database import Database

THREADS = 4
MOST_WAITING = 200
MOST_KEPT = 50_000
RIGHT_FOR, WRONG_FOR = 600, 30  # seconds. A browser that retries a wrong password must not lock the account
RIGHT_IN_AN_OUTAGE = 7 * 86400
PAUSE_IN_AN_OUTAGE = 10

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    sign_in: str  # empty for a wrong password
    time: float
    password: bytes = b""  # its digest


UNKNOWN = Answer("", -math.inf)


class DirectoryPasswords:
    def __init__(self, settings: Settings, database: Database, school: Callable[[], School]) -> None:
        self._school = school
        self._directory, self._database, self._preset = Directory(settings), database, settings.preset
        self._threads, self._key = ThreadPoolExecutor(THREADS), secrets.token_bytes(32)
        self._answers: dict[bytes, Answer] = {}
        self._latest: dict[str, bytes] = {}  # by sign-in, the password that was last accepted
        self._asking: dict[bytes, asyncio.Future[None]] = {}
        self._paused_until = 0.0

    async def signed_in(self, name: str, password: str) -> str:
        """Their sign-in as the directory spells it, or nothing. While it is down, only a password that it has
        accepted before is accepted."""
        known = self._known(key := self._digest(name.casefold(), password))
        if time.monotonic() - known.time < (RIGHT_FOR if known.sign_in else WRONG_FOR):
            return known.sign_in
        if key not in self._asking and len(self._asking) < MOST_WAITING:
            self._asking[key] = asyncio.ensure_future(self._ask(key, name, password))
        if key in self._asking:
            await asyncio.shield(self._asking[key])
        known = self._known(key)
        return known.sign_in if time.monotonic() - known.time < RIGHT_IN_AN_OUTAGE else ""

    def _known(self, key: bytes) -> Answer:
        """A password stops counting once the directory has accepted another for that pupil."""
        known = self._answers.get(key, UNKNOWN)
        return known if not known.sign_in or self._latest[known.sign_in] == known.password else UNKNOWN

    def _digest(self, *texts: str) -> bytes:
        return hmac.digest(self._key, repr(texts).encode(), "sha256")

    async def _ask(self, key: bytes, name: str, password: str) -> None:
        try:
            if answer := await asyncio.wrap_future(self._threads.submit(self._check, name, password)):
                if len(self._answers) >= MOST_KEPT:
                    right = [each for each in self._answers.items() if each[1].sign_in]
                    self._answers = dict(right[-MOST_KEPT // 2 :])
                self._answers[key], self._latest[answer.sign_in] = answer, answer.password
        finally:
            del self._asking[key]

    def _check(self, name: str, password: str) -> Answer | None:
        """None if it cannot be told. A newcomer gets their group first, so that they are never without it."""
        if time.monotonic() < self._paused_until:
            return None
        try:
            if entry := self._directory.with_password(name, password):
                person = self._school().members.get(entry.sign_in)
                if not person or person.directory_id != entry.id:
                    with self._database.write() as connection:
                        enrol(connection, [entry], self._preset)
        except PoesiaError as error:
            log.warning("A sign-in cannot be checked: %s", error)
            self._paused_until = time.monotonic() + PAUSE_IN_AN_OUTAGE
            return None
        return Answer(entry.sign_in if entry else "", time.monotonic(), self._digest(password))
