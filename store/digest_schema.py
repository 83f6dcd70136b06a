"""The digest's tables."""

from sqlalchemy import JSON, Boolean, Column, Double, Integer, LargeBinary, Table, Text

from poesia.store.schema import metadata

sources = Table(
    "digest_sources",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False),
    Column("paper", Text, nullable=False),
    Column("section", Text, nullable=False),
    Column("group", Text),
    Column("conditions", JSON, nullable=False),
    Column("polled", Double),
    Column("problem", Text, nullable=False),
    sqlite_autoincrement=True,
)

articles = Table(
    "digest_articles",
    metadata,
    Column("source_id", Integer, primary_key=True),
    Column("link", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("captions", Text, nullable=False),
    Column("published", Double),
    Column("fetched", Double, nullable=False, index=True),
    Column("language", Text, nullable=False),
    Column("topics", JSON, nullable=False),
    Column("meaning", LargeBinary, nullable=False),
)

readers = Table(
    "digest_readers",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("profile", JSON, nullable=False),
    Column("subscribed", Boolean, nullable=False),
    Column("link_key", Text, nullable=False),
    sqlite_autoincrement=True,
)

issues = Table(
    "digest_issues",
    metadata,
    Column("reader_id", Integer, primary_key=True),
    Column("day", Text, primary_key=True),
    Column("made", Double, nullable=False),
    Column("profile", JSON, nullable=False),
    Column("mail", Text, nullable=False),
)

# Copies, so that a digest outlives its articles, and votes outlive their source.
items = Table(
    "digest_items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("reader_id", Integer, nullable=False, index=True),
    Column("day", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("relevance", Integer, nullable=False),
    Column("reasons", JSON, nullable=False),
    Column("meaning", LargeBinary, nullable=False),
    Column("vote", Integer, nullable=False),
    Column("source_id", Integer, nullable=False, server_default="0"),
    Column("published", Text, nullable=False, server_default=""),
    Column("topics", JSON, nullable=False, server_default="{}"),
    sqlite_autoincrement=True,
)
