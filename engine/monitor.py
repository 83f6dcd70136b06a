"""Stores alerts and history for the safeguarding leads, and briefly remembers who was offered help."""

import asyncio
import hashlib
import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa

from poesia.cache.opening import Cache
from poesia.core.address import host_of, without_query
from poesia.core.messages import Visit
from poesia.core.safeguarding import THREAT, Concern
from poesia.core.school import Client
from poesia.core.settings import Settings
from poesia.core.verdict import Ground
from poesia.engine.admission import Admission
from poesia.engine.live_school import LiveSchool
from poesia.store.blocks import LONGEST_ADDRESS
from poesia.store.cases import Alert, Pupil, raise_alert
from poesia.store.database import StoreUnavailable
from poesia.store.history import Step, add_step

SAVE_SECONDS = 1
NOTE_SECONDS = 600
MOST_WAITING = 10_000
LONGEST_WORDS = 600

type Write = Callable[[sa.Connection], object]

log = logging.getLogger(__name__)


class Monitor:
    """What it is given waits in memory until `save`, so that a slow or absent database holds up no pupil."""

    def __init__(self, settings: Settings, school: LiveSchool, cache: Cache) -> None:
        self._settings, self._school, self._cache = settings, school, cache
        # Apart, so that a long outage of the database pushes out no alert to make room for history.
        self._alerts: deque[Write] = deque(maxlen=MOST_WAITING)
        self._steps: deque[Write] = deque(maxlen=MOST_WAITING)

    def tells_a_lead(self, in_adult_mode: bool) -> bool:
        return self._school.current.safeguarding.has_lead and not in_adult_mode

    def report(self, admission: Admission, concern: Concern) -> None:
        visit, is_told = admission.visit, self.tells_a_lead(admission.in_adult_mode)
        if is_told or concern.kind != THREAT:  # with no lead, a threat is logged like any blocked search
            self._cache.set(_key("private", visit.client, host_of(visit.url)), True, NOTE_SECONDS)
        if is_told and not self.went_on(visit.client, concern.words):
            self._alerts.append(self.alert(visit.client, admission.group.name, concern, host_of(visit.url)))

    def alert(self, client: Client, group: str, concern: Concern, site: str = "") -> Write:
        person = self._school.current.person_of(client)
        pupil = Pupil(person.id, person.label, group) if person else Pupil(client.name, client.name, group)
        alert = Alert(
            time.time(), concern.kind, concern.is_urgent, storable(concern.words), site, client.address
        )
        return partial(raise_alert, pupil=pupil, alert=alert, deputy_wait=60 * self._settings.deputy_minutes)

    def note_visit(self, admission: Admission, search: str = "") -> None:
        """A page that was asked for, or a search, if the group has a history."""
        school, visit, group = self._school.current, admission.visit, admission.group.name
        if group not in school.safeguarding.history_groups or not self.tells_a_lead(admission.in_adult_mode):
            return
        is_secret = admission.is_confidential or admission.verdict.ground is Ground.LOCKED
        if not is_secret and (search or (visit.opens_a_page and not visit.is_frame)):
            step = Step(time.time(), storable(without_query(visit.url), LONGEST_ADDRESS), storable(search))
            self._steps.append(partial(add_step, who=school.who_is(visit.client), group=group, step=step))

    def is_private(self, visit: Visit) -> bool:
        """Whether the site may be answering words that raised a concern, and so repeating them."""
        return bool(self._cache.get(_key("private", visit.client, host_of(visit.url))))

    def go_on(self, client: Client, words: str) -> None:
        self._cache.set(_key("went on", client, words), True, NOTE_SECONDS)

    def went_on(self, client: Client, words: str) -> bool:
        return bool(self._cache.get(_key("went on", client, words)))

    async def save(self) -> None:
        try:
            for waiting in filter(None, (self._alerts, self._steps)):
                await asyncio.to_thread(self._write, waiting)
        except StoreUnavailable as error:
            log.warning("Safeguarding's records wait in memory: %s", error)

    def _write(self, waiting: deque[Write]) -> None:
        taken: list[Write] = []
        try:
            with self._school.database.write() as connection:
                while waiting:
                    taken.append(waiting.popleft())
                    taken[-1](connection)
        except StoreUnavailable:
            waiting.extendleft(reversed(taken))
            raise


def storable(text: str, longest: int = LONGEST_WORDS) -> str:
    """PostgreSQL refuses NUL, and a row that can never be written would hold up all behind it."""
    return text[:longest].replace("\0", " ").encode(errors="replace").decode()


def _key(note: str, client: Client, about: str) -> str:
    return hashlib.sha256(repr((note, *client, about)).encode()).hexdigest()
