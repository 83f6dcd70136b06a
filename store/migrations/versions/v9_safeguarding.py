"""Safeguarding: leads, the help page, cases and history."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"


def upgrade() -> None:
    op.create_table(
        "leads",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("is_deputy", sa.Boolean, nullable=False),
        sa.Column("language", sa.Text, nullable=False),
    )
    op.create_table(
        "help_page",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("country", sa.Text, nullable=False),
        sa.Column("shows_shipped", sa.Boolean, nullable=False),
        sa.Column("helplines", sa.JSON, nullable=False),
        sa.Column("contact", sa.Text, nullable=False),
    )
    op.create_table(
        "cases",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("client", sa.Text, nullable=False, index=True),
        sa.Column("person", sa.Integer, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("group", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("is_urgent", sa.Boolean, nullable=False),
        sa.Column("opened", sa.Double, nullable=False),
        sa.Column("latest", sa.Double, nullable=False),
        sa.Column("answered", sa.Double),
        sa.Column("closed", sa.Double),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("case_id", sa.Integer, nullable=False, index=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("is_urgent", sa.Boolean, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("device", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alert_mail",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("case_id", sa.Integer, nullable=False, index=True),
        sa.Column("to_deputies", sa.Boolean, nullable=False),
        sa.Column("due", sa.Double, index=True),
        sa.Column("told", sa.JSON, nullable=False),
        sa.Column("sent", sa.Double),
        sa.Column("error", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lead_log",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("account", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("case_id", sa.Integer, index=True),
        sa.Column("client", sa.Text, nullable=False),
        sa.Column("person", sa.Integer),
        sqlite_autoincrement=True,
    )
    op.create_table("history_groups", sa.Column("group", sa.Text, primary_key=True))
    op.create_table(
        "history",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("client", sa.Text, nullable=False),
        sa.Column("person", sa.Integer),
        sa.Column("group", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("search", sa.Text, nullable=False),
        sa.Index("ix_history_person_time", "person", "time"),
        sa.Index("ix_history_client_time", "client", "time"),
    )
