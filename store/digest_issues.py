"""The digests that were made, how their mail stands, and the votes on their items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from poesia.store.digest_schema import issues, items

VOTES_KEPT = timedelta(days=365)


class Mail(StrEnum):
    NONE = "none"
    WAITING = "waiting"
    UNCERTAIN = "uncertain"  # on its way when a run ended; never sent again
    SENT = "sent"
    REFUSED = "refused"


@dataclass(frozen=True)
class Item:
    url: str
    title: str
    source: str
    author: str
    language: str
    summary: str
    relevance: int  # 0 to 100
    reasons: Sequence[Sequence[Any]]  # each a kind of interest, and which one
    meaning: bytes
    vote: int = 0  # 1 for more like this, -1 for less
    id: int = 0
    reader_id: int = 0
    day: str = ""
    source_id: int = 0
    published: str = ""  # ISO 8601; empty if it was not kept
    topics: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Issue:
    reader_id: int
    day: str  # ISO 8601, on the school's clock
    made: float
    profile: Mapping[str, Any]  # as it was then
    mail: str


def issues_of(connection: sa.Connection, reader_id: int) -> list[Issue]:
    """The latest first."""
    query = issues.select().where(issues.c.reader_id == reader_id).order_by(issues.c.day.desc())
    return [Issue(**row._asdict()) for row in connection.execute(query)]


def items_of(connection: sa.Connection, reader_id: int, day: str | None = None) -> list[Item]:
    query = items.select().where(items.c.reader_id == reader_id).order_by(items.c.id)
    return [Item(**row._asdict()) for row in connection.execute(query.filter_by(day=day) if day else query)]


def add_issue(connection: sa.Connection, issue: Issue, chosen: Sequence[Item]) -> None:
    connection.execute(issues.insert().values(vars(issue)))
    for item in chosen:
        values = {name: value for name, value in vars(item).items() if name != "id"}
        connection.execute(items.insert().values(values | {"reader_id": issue.reader_id, "day": issue.day}))


def move_mail(connection: sa.Connection, issue: Issue, before: Mail, after: Mail) -> bool:
    """False if another run moved it first."""
    update = issues.update().filter_by(reader_id=issue.reader_id, day=issue.day, mail=before)
    return connection.execute(update.values(mail=after)).rowcount == 1


def cast_vote(connection: sa.Connection, item: Item, vote: int) -> None:
    connection.execute(items.update().filter_by(id=item.id).values(vote=vote))


def forget_votes(connection: sa.Connection, reader_id: int) -> None:
    connection.execute(items.update().filter_by(reader_id=reader_id).values(vote=0))


def forget_issues(connection: sa.Connection, oldest: date) -> None:
    connection.execute(issues.delete().where(issues.c.day < oldest.isoformat()))
    is_spent = (items.c.vote == 0) | (items.c.day < (oldest - VOTES_KEPT).isoformat())
    connection.execute(items.delete().where(items.c.day < oldest.isoformat(), is_spent))
