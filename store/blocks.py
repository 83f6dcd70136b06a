"""The log of blocks. It keeps no query string."""

import secrets
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from poesia.core.address import without_query
from poesia.core.report import Report
from poesia.core.rule import Action
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.store.block_counts import count_block
from poesia.store.schema import blocks

MOST_A_MINUTE = 1200  # from one client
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


def log_block(connection: sa.Connection, client: str, group: str, url: str, verdict: Verdict) -> str | None:
    """Gives the block's reference, or None once this client has filled its share of the log."""
    now = time.time()
    recent = sa.select(sa.func.count()).where(blocks.c.client == client, blocks.c.time > now - 60)
    if connection.execute(recent).scalar_one() >= MOST_A_MINUTE:
        return None
    kind = verdict.category or verdict.ground
    count_block(connection, now, group, kind)
    reference = "-".join("".join(secrets.choice(READ_ALOUD) for _ in range(5)) for _ in range(2))
    connection.execute(
        blocks.insert().values(
            reference=reference,
            time=now,
            client=client,
            group=group,
            address=without_query(url)[:LONGEST_ADDRESS],
            ground=verdict.ground,
            category=kind,
            verdict=pack_verdict(verdict),
        )
    )
    return reference


def find_block(connection: sa.Connection, reference: str) -> Block | None:
    row = connection.execute(blocks.select().where(blocks.c.reference == reference)).first()
    return as_block(row) if row else None


def as_block(row: sa.Row[*tuple[Any, ...]]) -> Block:
    return Block(row.reference, row.time, row.client, row.group, row.address, unpack_verdict(row.verdict))


def search_blocks(
    connection: sa.Connection,
    most: int,
    groups: Collection[str] | None = None,
    clients: Collection[str] = (),
    kind: str = "",
    before: float = 0,
) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    """Newest first, without their verdicts. A `kind` is a category or, for a block with none, its ground."""
    query = sa.select(*(column for column in blocks.c if column is not blocks.c.verdict))
    # As an expression it has no index, so SQLite must take the client's, which is far narrower.
    category = blocks.c.category + "" if clients else blocks.c.category
    for is_wanted, condition in (
        (groups is not None, blocks.c.group.in_(groups or ())),
        (clients, blocks.c.client.in_(clients)),
        (kind, category == kind),
        (before, blocks.c.time < before),
    ):
        query = query.where(condition) if is_wanted else query
    return iter(connection.execute(query.order_by(blocks.c.time.desc()).limit(most)))


def pack_verdict(verdict: Verdict) -> dict[str, Any]:
    fields: dict[str, Any] = vars(verdict) | {
        "reports": [vars(report) for report in verdict.reports.values()]
    }
    del fields["rule"]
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
