"""`poesia digest run`: poll the sources, make the digests that are due, and mail them."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta

from poesia.core.errors import PoesiaError
from poesia.digest.editor import Editor
from poesia.digest.polling import Poll
from poesia.digest.post import Post, ServerUnavailable
from poesia.digest.profile import Profile
from poesia.digest.screening import still_allowed, with_allowed_keywords
from poesia.engine.gate import Gate
from poesia.models.topics.classifier import TopicModel
from poesia.store.clock import believed_time
from poesia.store.database import Database
from poesia.store.digest_issues import Issue, Mail, add_issue, issues_of, items_of
from poesia.store.digest_readers import Reader, all_readers, find_reader
from poesia.store.digest_sources import all_sources, articles_since
from poesia.store.retention import forget_old_digests

NEWS_FOR = timedelta(days=8)  # enough for a weekly reader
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
            Poll(self.gate, self.database, self.model, source, served)
            for source in sources
            if (served := set(filter(source.serves, groups)))
        ]
        # A thread for each, so that no number of slow sources keeps another waiting.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(polls) + SPARE_THREADS))
        problems = await asyncio.gather(*(poll.run() for poll in polls))
        for poll, problem in zip(polls, problems, strict=True):
            if problem:
                self.warn(f"{poll.source.name} ({poll.source.url}): {problem}")
        self.tell(f"Sources read: {problems.count('')} of {len(polls)}")

    async def edit(self) -> None:
        with self.database.read() as connection:
            articles = articles_since(connection, time.time() - NEWS_FOR.total_seconds())
            editor = Editor(self.gate, self.model, all_sources(connection), articles)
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
                    items = items_of(connection, reader.id, issue.day)
                # With none left it goes on waiting, since a denial may be for one lesson.
                if items := await still_allowed(self.gate, items, reader.group):
                    sent += await asyncio.to_thread(post.send, reader, issue, items)
            except ServerUnavailable as error:
                self.warn(f"The mail waits for the next run: {error}")
                break
            except PoesiaError as error:
                self.warn(f"Reader {reader.id}: {error}")
        self.tell(f"Messages sent: {sent}")

    async def _edit_for(self, reader: Reader, editor: Editor) -> bool:
        if reader.group not in self.gate.school.current.groups:
            raise PoesiaError(f"the group {reader.group!r} is gone: choose another in the admin")
        with self.database.read() as connection:
            earlier, past = issues_of(connection, reader.id), items_of(connection, reader.id)
        if str(self.day) in (days := [issue.day for issue in earlier]):
            return False
        # The group may be stricter now than when the keywords were saved.
        profile = await with_allowed_keywords(self.gate, Profile.from_json(reader.profile), reader.group)
        chosen = await editor.choose(profile, reader.group, past)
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
