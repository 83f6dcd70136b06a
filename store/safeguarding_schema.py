"""The tables of safeguarding. Those marked `FOR_LEADS` are left out of what an administrator counts, exports
and erases."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from poesia.store.schema import FOR_LEADS, metadata

leads = Table(
    "leads",
    metadata,
    Column("account", Text, primary_key=True),
    Column("email", Text, nullable=False),
    Column("is_deputy", Boolean, nullable=False),
    Column("language", Text, nullable=False),
)

# One row, once the school has saved it.
help_page = Table(
    "help_page",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("country", Text, nullable=False),  # empty to follow the time zone
    Column("shows_shipped", Boolean, nullable=False),
    Column("helplines", JSON, nullable=False),
    Column("contact", Text, nullable=False),
)

cases = Table(
    "cases",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("client", Text, nullable=False, index=True),  # empty for a test
    Column("person", Integer, index=True),
    Column("name", Text, nullable=False),  # since the person may be erased before the case is
    Column("group", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("is_urgent", Boolean, nullable=False),
    Column("opened", Double, nullable=False),
    Column("latest", Double, nullable=False),  # of its last alert
    Column("answered", Double),  # first
    Column("closed", Double),
    info={FOR_LEADS: True},
    sqlite_autoincrement=True,
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("case_id", Integer, nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("is_urgent", Boolean, nullable=False),
    Column("words", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("device", Text, nullable=False),
    sqlite_autoincrement=True,
)

alert_mail = Table(
    "alert_mail",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("case_id", Integer, nullable=False, index=True),
    Column("to_deputies", Boolean, nullable=False),
    Column("due", Double, index=True),  # none once it has gone
    Column("told", JSON, nullable=False),  # the accounts that it has reached
    Column("sent", Double),
    Column("error", Text, nullable=False),
    sqlite_autoincrement=True,
)

# What was done to a case, each look at a history, and each change of the leads.
lead_log = Table(
    "lead_log",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("account", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("case_id", Integer, index=True),
    Column("client", Text, nullable=False),
    Column("person", Integer),
    info={FOR_LEADS: True},
    sqlite_autoincrement=True,
)

history_groups = Table("history_groups", metadata, Column("group", Text, primary_key=True))

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("client", Text, nullable=False),
    Column("person", Integer),
    Column("group", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("search", Text, nullable=False),
    Index("ix_history_person_time", "person", "time"),
    Index("ix_history_client_time", "client", "time"),
    info={FOR_LEADS: True},
)

FOR_LEADS_ONLY = tuple(table.name for table in (cases, alerts, alert_mail, lead_log, history))
