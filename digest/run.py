"""`poesia digest run`: poll the sources, make the digests that are due, and mail them."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from poesia.core.errors import PoesiaError
from poesia.core.school import School
from poesia.core.smtp import ServerUnavailable
from poesia.digest.editor import Editor, oldest_news
from poesia.digest.polling import Poll
from poesia.digest.post import Post
from poesia.digest.profile import Profile
from poesia.digest.screening import Screen
from poesia.engine.gate import Gate
from poesia.models.topics.classifier import TopicModel
from poesia.store.clock import believed_time
from poesia.store.database import Database
from poesia.store.digest_issues import Issue, Mail, add_issue, issues_of, items_of
from poesia.store.digest_readers import Reader, all_readers, find_reader
from poesia.store.digest_sources import all_sources, articles_since
from poesia.store.retention import forget_old_digests

MAIL_WAITS = timedelta(days=2)
SPARE_THREADS = 4


@dataclass(frozen=True)
class Run:
    gate: Gate
    database: Database
    model: TopicModel
    day: date
    tell: Callable[[str], None]
    warn: Callable[[str], None]
    # By group, with the school that each was made for. A group's readers share most of their lines.
    _screens: dict[str, tuple[School, Screen]] = field(default_factory=dict)

    async def all(self) -> None:
        await self.poll()
        await self.edit()
        await self.mail()
        with self.database.write() as connection:
            today = date.fromtimestamp(believed_time(connection))
            forget_old_digests(connection, self.gate.engine.settings.keep_days, min(self.day, today))

    async def poll(self) -> None:
        with self.database.read() as connection:
            sources, groups = all_sources(connection), {reader.group for reader in all_readers(connection)}
        polls = [
            Poll(self.gate, self.model, source, served, self._oldest)
            for source in sources
            if (served := set(filter(source.serves, groups)))
        ]
        # A thread for each, so that no number of slow sources keeps another waiting.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(polls) + SPARE_THREADS))
        problems = await asyncio.gather(*(poll.run(self.database) for poll in polls))
        for poll, problem in zip(polls, problems, strict=True):
            if problem:
                self.warn(f"{poll.source.name} ({poll.source.url}): {problem}")
        self.tell(f"Sources read: {problems.count('')} of {len(polls)}")

    async def edit(self) -> None:
        with self.database.read() as connection:
            news = [each for each in articles_since(connection, self._oldest) if each.time >= self._oldest]
            editor = Editor(self.model, all_sources(connection), news, self.gate.school.current.time_zone)
            due = [
                each for each in all_readers(connection) if Profile.from_json(each.profile).is_due(self.day)
            ]
        made = 0
        for reader in due:
            try:
                made += await self._edit_for(reader, editor)
            except PoesiaError as error:
                self.warn(f"Reader {reader.id}: {error}")
        self.tell(f"Digests made: {made}")

    async def mail(self) -> None:
        with self.database.read() as connection:
            waiting = [
                (reader, issue)
                for reader in all_readers(connection)
                for issue in reversed(issues_of(connection, reader.id))
                if reader.wants_mail
                and issue.mail == Mail.WAITING
                and issue.day >= str(self.day - MAIL_WAITS)
            ]
        sent, post = 0, None
        for reader, issue in waiting:
            try:
                post = post or Post(self.gate.engine.settings, self.database)
                with self.database.read() as connection:
                    items, sources = items_of(connection, reader.id, issue.day), all_sources(connection)
                screen = self._screen(reader)
                # With none left it goes on waiting, since a denial may soon end.
                if items := await screen.still_fit(self.database, items, Profile.from_json(reader.profile)):
                    profile = await screen.profile(Profile.from_json(issue.profile))
                    shown, sources = replace(issue, profile=profile.as_json()), await screen.sources(sources)
                    sent += await asyncio.to_thread(post.send, reader, shown, items, sources)
            except ServerUnavailable as error:
                self.warn(f"The mail waits for the next run: {error}")
                break
            except PoesiaError as error:
                self.warn(f"Reader {reader.id}: {error}")
        self.tell(f"Messages sent: {sent}")

    @property
    def _oldest(self) -> float:
        return oldest_news(self.day, self.gate.school.current.time_zone)

    def _screen(self, reader: Reader) -> Screen:
        if reader.group not in (school := self.gate.school.current).groups:
            raise PoesiaError(f"the group {reader.group!r} is gone: choose another in the admin")
        if reader.group not in self._screens or self._screens[reader.group][0] is not school:
            self._screens[reader.group] = school, Screen(self.gate, reader.group)
        return self._screens[reader.group][1]

    async def _edit_for(self, reader: Reader, editor: Editor) -> bool:
        screen = self._screen(reader)
        with self.database.read() as connection:
            earlier, past = issues_of(connection, reader.id), items_of(connection, reader.id)
        if str(self.day) in (days := [issue.day for issue in earlier]):
            return False
        profile = await screen.profile(Profile.from_json(reader.profile))
        chosen = await editor.choose(screen, profile, past)
        if len(chosen) < profile.least:
            self.tell(f"Reader {reader.id} waits for more news: {len(chosen)} new stories are too few")
            return False
        mail = Mail.WAITING if reader.wants_mail else Mail.NONE
        with self.database.write() as connection:
            # Another run may have served this reader meanwhile, perhaps with these very stories.
            is_unserved = days == [issue.day for issue in issues_of(connection, reader.id)]
            if is_made := is_unserved and find_reader(connection, reader.id) is not None:
                add_issue(
                    connection, Issue(reader.id, str(self.day), time.time(), profile.as_json(), mail), chosen
                )
        return is_made
