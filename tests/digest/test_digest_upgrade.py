"""Digests that an earlier release made."""

import sqlalchemy as sa

from poesia.store.digest_issues import Item, items_of
from poesia.store.digest_readers import Reader, add_reader
from poesia.store.digest_sources import Article, Source, add_article, add_sources
from poesia.store.migrations import migrate
from support.newsroom import SPORT

URL = "https://paper.test/final"


def test_stories_find_their_source_date_and_topics():
    with sa.create_engine("sqlite://").begin() as connection:
        migrate(connection, "5")
        add_sources(
            connection, [Source("https://paper.test/rss", group=group) for group in ("Mine", "Theirs")]
        )
        add_article(connection, Article(URL, URL, "", source_id=1, fetched=1709294400, topics={SPORT: 0.9}))
        reader_id = add_reader(connection, Reader("Class 4", group="Mine"))
        items = sa.Table("digest_items", sa.MetaData(), autoload_with=connection)
        for url, source in (
            (URL, "An older name"),
            (f"{URL}/forgotten", "paper.test"),
            (f"{URL}/2", "Removed"),
        ):
            old = vars(Item(url, "", source, "", "", "", 0, [], b"", reader_id=reader_id))
            connection.execute(items.insert().values({name: old[name] for name in items.c.keys()[1:]}))
        migrate(connection, "head")
        assert [
            (each.source_id, each.published, each.topics) for each in items_of(connection, reader_id)
        ] == [
            (1, "2024-03-01", {SPORT: 0.9}),
            (1, "", {}),
            (0, "", {}),
        ]
