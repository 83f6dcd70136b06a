"""Held mail keeps its author, who was told of it and who asked for it, and how its release went."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    for name, kind, default in (
        ("author", sa.Text, ""),
        ("told", sa.JSON, "[]"),
        ("asked", sa.JSON, "[]"),
        ("delivered", sa.JSON, "[]"),
        ("refused", sa.JSON, "{}"),
    ):
        op.add_column("held_mail", sa.Column(name, kind, nullable=False, server_default=default))
    for name in ("is_claimed", "is_reminded"):
        op.add_column("held_mail", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("held_mail", sa.Column("notice_due", sa.Double))
    op.create_index("ix_held_mail_notice_due", "held_mail", ["notice_due"])
    op.execute("UPDATE held_mail SET notice_due = 0 WHERE due IS NULL")  # nobody has been told of these
