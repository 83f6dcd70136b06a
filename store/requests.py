"""Pupils' requests to see a blocked page, and teachers' answers."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

import sqlalchemy as sa

from poesia.core.errors import PoesiaError
from poesia.core.people import Who
from poesia.store.blocks import Block
from poesia.store.people import is_about
from poesia.store.schema import requests

MOST_REQUESTS = 10
IN_SECONDS = 15 * 60
LONGEST_REASON = 300
MOST_REASONS = 3


class TooManyRequests(PoesiaError):
    pass


class RequestStatus(StrEnum):
    WAITING = "waiting"
    ALLOWED = "allowed"
    REFUSED = "refused"


@dataclass(frozen=True)
class Request:
    id: int
    reference: str
    time: float
    client: str
    group: str
    address: str  # whole, unlike the log's: the teacher must be able to allow this very page
    reason: str
    status: str
    answered_by: str
    answer: str
    person: int | None = None
    batch: str = ""  # of the answer

    @property
    def who(self) -> Who:
        return self.person or self.client


def ask(connection: sa.Connection, block: Block, address: str, reason: str) -> Request:
    """Asking twice for one page is one request with both reasons, unless other teachers must now answer."""
    own, now = is_about(requests, block.who), time.time()
    same = (requests.c.address == address) & (requests.c.group == block.group)
    waiting = same & (requests.c.status == RequestStatus.WAITING)
    if earlier := _select(connection, own & (waiting | (requests.c.reference == block.reference))):
        return _with_reason(connection, earlier[0], reason[:LONGEST_REASON])
    if len(_select(connection, own & requests.c.time.between(now - IN_SECONDS, now))) >= MOST_REQUESTS:
        raise TooManyRequests
    connection.execute(
        requests.insert().values(
            reference=block.reference,
            time=now,
            client=block.client,
            person=block.person,
            group=block.group,
            address=address,
            reason=reason[:LONGEST_REASON],
            status=RequestStatus.WAITING,
            answered_by="",
            answer="",
        )
    )
    return _select(connection, requests.c.reference == block.reference)[0]


def find_request(connection: sa.Connection, reference: str) -> Request | None:
    return next(iter(_select(connection, requests.c.reference == reference)), None)


def waiting_requests(connection: sa.Connection, groups: Collection[str] | None = None) -> list[Request]:
    """Of these groups or all, oldest first."""
    theirs = sa.true() if groups is None else requests.c.group.in_(groups)
    return _select(connection, (requests.c.status == RequestStatus.WAITING) & theirs)


def count_requests(
    connection: sa.Connection, since: float, before: float, groups: Collection[str] | None
) -> dict[str, int]:
    """By status, over these groups or all."""
    query = sa.select(requests.c.status, sa.func.count()).where(
        requests.c.time >= since, requests.c.time < before
    )
    if groups is not None:
        query = query.where(requests.c.group.in_(groups))
    return dict(connection.execute(query.group_by(requests.c.status)).all())


def last_refusal(connection: sa.Connection, asked: Request) -> Request | None:
    """Of the same page, to anyone in the same group."""
    same = (requests.c.address == asked.address) & (requests.c.group == asked.group)
    return next(reversed(_select(connection, same & (requests.c.status == RequestStatus.REFUSED))), None)


def latest_request(connection: sa.Connection, who: Who, group: str, address: str) -> Request | None:
    same = (requests.c.address == address) & (requests.c.group == group)
    return next(reversed(_select(connection, is_about(requests, who) & same)), None)


def answered_in(connection: sa.Connection, batch: str) -> list[Request]:
    return _select(connection, requests.c.batch == batch) if batch else []


def answer(
    connection: sa.Connection,
    request: Request,
    status: RequestStatus,
    teacher: str,
    note: str = "",
    batch: str = "",
) -> None:
    connection.execute(
        requests.update()
        .where(requests.c.id == request.id)
        .values(status=status, answered_by=teacher, answer=note, batch=batch)
    )


def _with_reason(connection: sa.Connection, asked: Request, reason: str) -> Request:
    """One a line: the first, and the latest others."""
    reasons = asked.reason.splitlines()
    if not reason or reason in reasons or asked.status != RequestStatus.WAITING:
        return asked
    asked = replace(asked, reason="\n".join([*reasons[:1], *[*reasons[1:], reason][1 - MOST_REASONS :]]))
    connection.execute(requests.update().filter_by(id=asked.id).values(reason=asked.reason))
    return asked


def _select(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[Request]:
    rows = connection.execute(requests.select().where(condition).order_by(requests.c.id))
    return [Request(**row._asdict()) for row in rows]
