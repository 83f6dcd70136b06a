"""Who on the staff did what."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from poesia.core.people import Who
from poesia.store.people import columns_for
from poesia.store.schema import decisions

LONGEST_SUBJECT = 2000


class Decision(NamedTuple):
    id: int
    time: float
    account: str
    action: str
    subject: str
    client: str
    group: str
    person: int | None

    @property
    def who(self) -> Who:
        return self.person or self.client


def log_decision(
    connection: sa.Connection, account: str, action: str, subject: str = "", who: Who = "", group: str = ""
) -> None:
    fields = {"account": account, "action": action, "group": group, **columns_for(who)}
    connection.execute(
        decisions.insert().values(time=time.time(), subject=subject[:LONGEST_SUBJECT], **fields)
    )


def latest_decisions(connection: sa.Connection, most: int, before: int | None = None) -> list[Decision]:
    query = decisions.select().order_by(decisions.c.id.desc()).limit(most)
    return [
        Decision(*row)
        for row in connection.execute(query.where(decisions.c.id < before) if before else query)
    ]
