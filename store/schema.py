"""The tables. Times are seconds since 1970. A change here needs a migration, and a test checks that.

A row about a pupil has a column `person`, which export and erasure go by: whoever had its sign-in or device
when it was made. A column `group` follows a group that is renamed.
"""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, MetaData, Table, Text, false, true

metadata = MetaData()
FOR_LEADS = "for leads"  # in the `info` of a table that only safeguarding leads may read

# One row. `revision` grows whenever the `School` changes, so that gateways need only watch it.
installation = Table(
    "installation",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("secret", Text, nullable=False),
    Column("time_zone", Text, nullable=False),  # empty until the school has chosen one
    Column("clock", JSON(none_as_null=True)),  # what housekeeping last saw of the time
    Column("directory", JSON(none_as_null=True)),  # how the last reading of the directory went
)

rules = Table(
    "rules",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("action", Text, nullable=False),
    Column("site", Text, nullable=False, index=True),
    Column("page", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double),
    Column("schedule", JSON(none_as_null=True)),
    Column("locked", Boolean, nullable=False),
    Column("trusted", Boolean, nullable=False),
    Column("person", Integer),
    Column("batch", Text, nullable=False, server_default=""),
    Column("in_lesson", Boolean, nullable=False, server_default=false()),
    Column("overrides", Boolean, nullable=False, server_default=false()),
    Column("entry", Text, nullable=False, server_default=""),
    sqlite_autoincrement=True,
)

blocks = Table(
    "blocks",
    metadata,
    Column("reference", Text, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("client", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("ground", Text, nullable=False),
    Column("category", Text, nullable=False),  # the ground again, if the verdict has none
    Column("verdict", JSON, nullable=False),
    Column("person", Integer),
    Index("ix_blocks_person_time", "person", "time"),
    Index("ix_blocks_client_time", "client", "time"),
    Index("ix_blocks_group_time", "group", "time"),
    Index("ix_blocks_category_time", "category", "time"),
)

# Kept as blocks are logged, so that a chart never reads the log.
block_counts = Table(
    "block_counts",
    metadata,
    Column("day", Text, primary_key=True),  # as 2026-03-27, on the school's clock
    Column("group", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("blocks", Integer, nullable=False),
)

requests = Table(
    "requests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("reference", Text, nullable=False, unique=True),
    Column("time", Double, nullable=False),
    Column("client", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("answered_by", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("person", Integer),
    Column("batch", Text, nullable=False, server_default=""),  # of the answer, and of its rules
    Index("ix_requests_client_time", "client", "time"),
    sqlite_autoincrement=True,
)

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
    Column("is_administrator", Boolean, nullable=False),
    Column("groups", JSON, nullable=False),
    Column("identity", Text, nullable=False, server_default=""),  # at the OpenID provider
    Column("follows_claims", Boolean, nullable=False, server_default=false()),
)

# Sessions and one-time links. Only a digest is kept, so a copy of the database opens nothing.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("purpose", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("address", Text, nullable=False),
    Column("name", Text, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("account", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("person", Integer),
    sqlite_autoincrement=True,
)

groups = Table(
    "groups",
    metadata,
    Column("name", Text, primary_key=True),
    Column("preset", Text, nullable=False),
    Column("costs", JSON, nullable=False),
    Column("safe_search", Boolean, nullable=False),
    Column("youtube", Text, nullable=False),
    Column("networks", JSON, nullable=False),
    Column("offers_adult_mode", Boolean, nullable=False),
    Column("cleans", Boolean, nullable=False, server_default=true()),
)

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("group", Text),
    Column("directory_id", Text),
    sqlite_autoincrement=True,
)

# Who has each sign-in, mail address and device now.
clients = Table(
    "clients",
    metadata,
    Column("client", Text, primary_key=True),
    Column("person", Integer, nullable=False, index=True),
)

adults = Table(
    "adult_modes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("client", Text, nullable=False),
    Column("person", Integer),
    Column("expires", Double, nullable=False),
)

undecrypted = Table("undecrypted", metadata, Column("site", Text, primary_key=True))

handshakes = Table(
    "handshakes",
    metadata,
    Column("host", Text, primary_key=True),
    Column("failures", Integer, nullable=False),
    Column("time", Double, nullable=False),  # of the last
)
