"""The log of blocks. It keeps no query string."""

import secrets
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from poesia.core.address import without_query
from poesia.core.people import Who
from poesia.core.report import Report
from poesia.core.rule import Action
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.store.block_counts import count_block
from poesia.store.people import owner_of
from poesia.store.schema import blocks

MOST_A_MINUTE = 1200  # from one client
FEW_PUPILS = 30
LONGEST_ADDRESS = 2000
READ_ALOUD = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # no two look alike


@dataclass(frozen=True)
class Block:
    reference: str
    time: float
    client: str
    group: str
    address: str
    verdict: Verdict
    person: int | None = None  # whose the sign-in or device was then

    @property
    def who(self) -> Who:
        return self.person or self.client


def log_block(
    connection: sa.Connection, client: str, group: str, url: str, verdict: Verdict, person: int | None = None
) -> str | None:
    """Gives the block's reference, or None once this client has filled its share of the log. The block is
    that `person`'s, or else whoever has the client now."""
    now = time.time()
    recent = sa.select(sa.func.count()).where(blocks.c.client == client, blocks.c.time.between(now - 60, now))
    if connection.execute(recent).scalar_one() >= MOST_A_MINUTE:
        return None
    kind = verdict.ground if verdict.allowed else verdict.category or verdict.ground
    count_block(connection, now, group, kind)
    reference = "-".join("".join(secrets.choice(READ_ALOUD) for _ in range(5)) for _ in range(2))
    connection.execute(
        blocks.insert().values(
            reference=reference,
            time=now,
            client=client,
            person=person or owner_of(connection, client),
            group=group,
            address="" if verdict.ground is Ground.LOCKED else without_query(url)[:LONGEST_ADDRESS],
            ground=verdict.ground,
            category=kind,
            verdict=pack_verdict(verdict),
        )
    )
    return reference


def find_block(connection: sa.Connection, reference: str) -> Block | None:
    row = connection.execute(blocks.select().where(blocks.c.reference == reference)).first()
    return as_block(row) if row else None


def latest_blocks(connection: sa.Connection, client: str, since: float, most: int) -> list[Block]:
    query = blocks.select().where(blocks.c.client == client, blocks.c.time >= since)
    return list(map(as_block, connection.execute(query.order_by(blocks.c.time.desc()).limit(most))))


def as_block(row: sa.Row[*tuple[Any, ...]]) -> Block:
    verdict = unpack_verdict(row.verdict)
    return Block(row.reference, row.time, row.client, row.group, row.address, verdict, row.person)


def search_blocks(
    connection: sa.Connection,
    most: int,
    groups: Collection[str] | None = None,
    whose: Collection[Who] | None = None,
    kind: str = "",
    before: float = 0,
    since: float = 0,
) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    """Newest first, without their verdicts. A `kind` is a category or, for a block with none, its ground.
    A sign-in or address among `whose` finds every block made with it, whoever had it."""
    query = sa.select(*(column for column in blocks.c if column is not blocks.c.verdict))
    ids, names = ([each for each in whose or () if isinstance(each, sort)] for sort in (int, str))
    # As an expression a column has no index, so SQLite must take another. A few pupils' blocks are far fewer
    # than a group's or a category's; among many pupils', the newest are soon found by time.
    is_few = whose is not None and len(whose) <= FEW_PUPILS
    category, group = (each + "" if is_few else each for each in (blocks.c.category, blocks.c.group))
    person = blocks.c.person if is_few else blocks.c.person + 0
    for is_wanted, condition in (
        (groups is not None, group.in_(groups or ())),
        (whose is not None, person.in_(ids) | blocks.c.client.in_(names)),
        (kind, category == kind),
        (before, blocks.c.time < before),
        (since, blocks.c.time >= since),
    ):
        query = query.where(condition) if is_wanted else query
    return iter(connection.execute(query.order_by(blocks.c.time.desc()).limit(most)))


def pack_verdict(verdict: Verdict) -> dict[str, Any]:
    fields: dict[str, Any] = vars(verdict) | {
        "reports": [vars(report) for report in verdict.reports.values()]
    }
    del fields["rule"], fields["concern"]
    if rule := verdict.rule:
        fields["detail"] = verdict.detail or f"{rule.site} ({rule.author})"
    return fields


def unpack_verdict(fields: dict[str, Any]) -> Verdict:
    return Verdict(
        Action(fields["action"]),
        Ground(fields["ground"]),
        fields["category"],
        fields["probabilities"],
        {report["filter"]: Report.from_json(report) for report in fields["reports"]},
        detail=fields["detail"],
        passages=tuple(Quote(*quote) for quote in fields["passages"]),
        terms=tuple(Quote(*quote) for quote in fields["terms"]),
    )
