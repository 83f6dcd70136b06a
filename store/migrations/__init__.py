"""Alembic migrations. A released one is never edited."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command, config

SCRIPTS = str(Path(__file__).parent)


def migrate(connection: sa.Connection, revision: str) -> None:
    plan = config.Config(attributes={"connection": connection})
    plan.set_main_option("script_location", SCRIPTS.replace("%", "%%"))
    command.upgrade(plan, revision)
