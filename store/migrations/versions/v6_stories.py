"""Each story of a digest keeps its source, its date and its topics."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.add_column("digest_items", sa.Column("source_id", sa.Integer, nullable=False, server_default="0"))
    op.add_column("digest_items", sa.Column("published", sa.Text, nullable=False, server_default=""))
    op.add_column("digest_items", sa.Column("topics", sa.JSON, nullable=False, server_default="{}"))
    connection, found = op.get_bind(), sa.MetaData()
    items, articles, sources, readers = (
        sa.Table(f"digest_{name}", found, autoload_with=connection)
        for name in ("items", "articles", "sources", "readers")
    )
    for source in connection.execute(sources.select()).all():
        served = sa.select(readers.c.id).filter_by(**{} if source.group is None else {"group": source.group})
        update = items.update().where(items.c.reader_id.in_(served)).values(source_id=source.id)
        name = " · ".join(filter(None, [source.paper or urlsplit(source.url).hostname, source.section]))
        connection.execute(update.filter_by(source=name, source_id=0))
        printed = (
            articles.select().filter_by(source_id=source.id).where(articles.c.url.in_(sa.select(items.c.url)))
        )
        for article in connection.execute(printed).all():
            seconds = max(min(article.published or article.fetched, article.fetched), 0)
            day = datetime.fromtimestamp(seconds, UTC).date().isoformat()
            connection.execute(update.filter_by(url=article.url).values(published=day, topics=article.topics))
