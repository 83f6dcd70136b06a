"""Whether a group's pages are cleaned, or blocked."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("groups", sa.Column("cleans", sa.Boolean, nullable=False, server_default=sa.true()))
