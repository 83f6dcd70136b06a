"""Brings in each source's new articles. Sources are read side by side, and each fails alone."""

import logging
import time
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, replace

from poesia.core.errors import PoesiaError
from poesia.digest import plain
from poesia.digest.feeds import Listing, read_feed
from poesia.digest.fetching import NOT_MODIFIED, Blocked, fetch
from poesia.digest.meanings import understood
from poesia.digest.newspaper_pages import read_section, with_its_page
from poesia.engine.gate import Gate
from poesia.models.topics.classifier import TopicModel
from poesia.store.database import Database, StoreUnavailable
from poesia.store.digest_sources import Article, Source, add_article, forget_articles, known_links, note_poll

MOST_LISTED = 100  # of a source's articles, the newest
PATIENCE = 300  # seconds on one source's pages; after that, its feed's own text serves
KEPT = 30 * 86400
CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}

log = logging.getLogger(__name__)


def problem_of(error: Exception) -> str:
    return plain.line(str(error) if isinstance(error, PoesiaError) else f"it cannot be read: {error!r}")


@dataclass(frozen=True)
class Poll:
    gate: Gate
    model: TopicModel
    source: Source
    groups: Collection[str]  # of its readers
    oldest: float  # an article published before this is no news

    async def run(self, database: Database) -> str:
        """Returns what went wrong, if anything, and notes it for the teachers."""
        try:
            await self._take_in(database)
        except StoreUnavailable:
            raise
        except Exception as error:  # three parsers meet the open web here, and no paper may stop the others
            log.debug("%s cannot be read", self.source.url, exc_info=True)
            with database.write() as connection:
                note_poll(connection, self.source.id, problem_of(error))
            return problem_of(error)
        return ""

    async def listing(self, conditions: Mapping[str, str]) -> tuple[Listing | None, Mapping[str, str]]:
        """Its newest articles, or None if nothing has changed; and the conditions to ask with next time."""
        url, reply, body = await fetch(self.gate, self.source.url, self.groups, conditions)
        if reply.status == NOT_MODIFIED:
            return None, conditions
        if not (listing := read_feed(body, url, reply.media_type)):
            listing = read_section(body, url, reply.media_type)
            if not listing.articles:
                raise PoesiaError("it is neither a feed nor a page of headlines")
        newest = sorted(listing.articles, key=lambda article: -(article.published or 0))[:MOST_LISTED]
        conditions = {ask: reply.headers[name] for name, ask in CONDITIONS.items() if name in reply.headers}
        return Listing(listing.title, list({each.link: each for each in newest}.values())), conditions

    async def read(self, articles: list[Article], patience: float = PATIENCE) -> AsyncIterator[Article]:
        """With their pages' text and their topics."""
        for article in articles:
            if article.published and article.published < self.oldest:
                continue
            started = time.monotonic()
            try:
                if patience > 0:
                    page = await fetch(self.gate, article.link, self.groups, {}, patience)
                    article = with_its_page(article, page.body, page.url, page.reply.media_type)
            except Blocked:
                continue
            except Exception:  # whatever is wrong with the page, what its listing says will serve
                log.debug("%s cannot be read", article.link, exc_info=True)
            patience -= time.monotonic() - started
            yield understood(replace(article, source_id=self.source.id, fetched=time.time()), self.model)

    async def _take_in(self, database: Database) -> None:
        source = self.source
        listing, conditions = await self.listing(source.conditions)
        if listing:
            with database.read() as connection:
                known = known_links(connection, source.id)
            async for article in self.read([each for each in listing.articles if each.link not in known]):
                with database.write() as connection:
                    add_article(connection, article)
        # Last, so that a run cut short is not told "not modified" about articles that it never read.
        with database.write() as connection:
            paper = source.paper or (listing.title if listing else "")
            note_poll(connection, source.id, conditions=conditions, paper=paper)
            if listing:
                listed = [article.link for article in listing.articles]
                forget_articles(connection, source.id, listed, time.time() - KEPT)
