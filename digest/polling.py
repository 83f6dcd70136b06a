"""Brings in each source's new articles. Sources are read side by side, and each fails alone."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass, replace

from poesia.core.errors import PoesiaError
from poesia.digest import plain
from poesia.digest.feeds import read_feed
from poesia.digest.fetching import NOT_MODIFIED, Blocked, fetch
from poesia.digest.meanings import understood
from poesia.digest.newspaper_pages import read_section, with_its_page
from poesia.digest.screening import may_print
from poesia.engine.gate import Gate
from poesia.models.topics.classifier import TopicModel
from poesia.store.database import Database, StoreUnavailable
from poesia.store.digest_sources import Article, Source, add_article, forget_articles, known_links, note_poll

MOST_LISTED = 100  # of a source's articles, the newest
PATIENCE = 300  # seconds on one source's pages; after that, its feed's own text serves
KEPT = 30 * 86400
CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Poll:
    gate: Gate
    database: Database
    model: TopicModel
    source: Source
    groups: Collection[str]  # of its readers

    async def run(self) -> str:
        """Returns what went wrong, if anything, and notes it for the teachers."""
        try:
            await self._read()
        except StoreUnavailable:
            raise
        except Exception as error:  # three parsers meet the open web here, and no paper may stop the others
            log.debug("%s cannot be read", self.source.url, exc_info=True)
            problem = plain.line(
                str(error) if isinstance(error, PoesiaError) else f"it cannot be read: {error!r}"
            )
            with self.database.write() as connection:
                note_poll(connection, self.source.id, problem)
            return problem
        return ""

    async def _read(self) -> None:
        source = self.source
        url, reply, body = await fetch(self.gate, source.url, self.groups, source.conditions)
        if reply.status == NOT_MODIFIED:
            with self.database.write() as connection:
                note_poll(connection, source.id)
            return
        if not (listing := read_feed(body, url, reply.media_type)):
            listing = read_section(body, url, reply.media_type)
            if not listing.articles:
                raise PoesiaError("it is neither a feed nor a page of headlines")
        newest = sorted(listing.articles, key=lambda article: -(article.published or 0))[:MOST_LISTED]
        listed = {article.link: article for article in newest}
        with self.database.read() as connection:
            known = known_links(connection, source.id)
        await self._take_in([article for link, article in listed.items() if link not in known])
        paper = source.paper or await self._screened(listing.title)
        # Last, so that a run cut short is not told "not modified" about articles that it never read.
        conditions = {ask: reply.headers[name] for name, ask in CONDITIONS.items() if name in reply.headers}
        with self.database.write() as connection:
            note_poll(connection, source.id, conditions=conditions, paper=paper)
            forget_articles(connection, source.id, listed, time.time() - KEPT)

    async def _screened(self, title: str) -> str:
        """Empty unless it suits every group that the source serves, with readers yet or not."""
        for group in self.gate.school.current.groups.values():
            if title and self.source.serves(group.name) and not await may_print(self.gate, title, group):
                return ""
        return title

    async def _take_in(self, articles: list[Article]) -> None:
        waited = 0.0
        for article in articles:
            started = time.monotonic()
            try:
                if waited < PATIENCE:
                    page = await fetch(self.gate, article.link, self.groups, {})
                    article = with_its_page(article, page.body, page.url, page.reply.media_type)
            except Blocked:
                continue
            except Exception:  # whatever is wrong with the page, what its listing says will serve
                log.debug("%s cannot be read", article.link, exc_info=True)
            waited += time.monotonic() - started
            article = understood(replace(article, source_id=self.source.id, fetched=time.time()), self.model)
            with self.database.write() as connection:
                add_article(connection, article)
