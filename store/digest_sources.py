"""The digest's newspapers, and the articles read from them."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import sqlalchemy as sa

from poesia.core.address import host_of
from poesia.store.digest_schema import articles, sources


@dataclass(frozen=True)
class Source:
    url: str  # of a feed, or of a section's page
    paper: str = ""
    section: str = ""
    group: str | None = None  # None for the whole school
    conditions: Mapping[str, str] = field(default_factory=dict)  # headers that ask "only if it has changed"
    polled: float | None = None
    problem: str = ""
    id: int = 0

    @property
    def name(self) -> str:
        return " · ".join(filter(None, [self.paper or host_of(self.url), self.section]))

    def serves(self, group: str) -> bool:
        return self.group in (None, group)


@dataclass(frozen=True)
class Article:
    link: str  # as its source gives it
    url: str  # where that leads
    title: str
    author: str = ""
    text: str = ""  # a paragraph a line
    captions: str = ""
    published: float | None = None
    source_id: int = 0
    fetched: float = 0
    language: str = ""
    topics: Mapping[str, float] = field(default_factory=dict)  # the likely ones
    meaning: bytes = b""  # its opening's vector

    @property
    def time(self) -> float:
        """When it was published, or else first read. A date in the future is not believed."""
        return min(self.published or self.fetched, self.fetched)

    @property
    def words(self) -> str:
        return "\n".join([self.title, self.author, self.text, self.captions])


def all_sources(connection: sa.Connection) -> list[Source]:
    found = (Source(**row._asdict()) for row in connection.execute(sources.select()))
    return sorted(found, key=lambda source: source.name.casefold())


def add_sources(connection: sa.Connection, offered: Collection[Source]) -> int:
    """How many were new to their readers."""
    known = {(source.url, source.group) for source in all_sources(connection)}
    before = len(known)
    for source in offered:
        if known.isdisjoint({(source.url, None), (source.url, source.group)}):
            known.add((source.url, source.group))
            connection.execute(sources.insert().values({k: v for k, v in vars(source).items() if k != "id"}))
    return len(known) - before


def remove_source(connection: sa.Connection, source_id: int) -> None:
    connection.execute(articles.delete().where(articles.c.source_id == source_id))
    connection.execute(sources.delete().where(sources.c.id == source_id))


def note_poll(connection: sa.Connection, source_id: int, problem: str = "", **learnt: object) -> None:
    changes = {"polled": time.time(), "problem": problem, **learnt}
    connection.execute(sources.update().where(sources.c.id == source_id).values(changes))


def known_links(connection: sa.Connection, source_id: int) -> set[str]:
    return set(connection.scalars(sa.select(articles.c.link).where(articles.c.source_id == source_id)))


def add_article(connection: sa.Connection, article: Article) -> None:
    """Meanwhile another run may have added it, or a teacher removed its source."""
    same = articles.c.source_id == article.source_id, articles.c.link == article.link
    is_wanted = sa.exists().where(sources.c.id == article.source_id) & ~sa.exists().where(*same)
    if connection.scalar(sa.select(is_wanted)):
        connection.execute(articles.insert().values(vars(article)))


def articles_since(connection: sa.Connection, oldest: float) -> list[Article]:
    found = connection.execute(articles.select().where(articles.c.fetched >= oldest))
    return [Article(**row._asdict()) for row in found]


def articles_at(connection: sa.Connection, urls: Collection[str]) -> dict[tuple[int, str], Article]:
    """By source and address."""
    found = connection.execute(articles.select().where(articles.c.url.in_(urls)))
    return {(row.source_id, row.url): Article(**row._asdict()) for row in found}


def forget_articles(
    connection: sa.Connection, source_id: int, listed: Collection[str], oldest: float
) -> None:
    """One that its source still lists is kept, or it would come back as new."""
    gone = articles.c.source_id == source_id, articles.c.fetched < oldest, articles.c.link.not_in(listed)
    connection.execute(articles.delete().where(*gone))
