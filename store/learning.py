"""Teachers' corrections, and what was learned from them. Neither names a pupil or holds a page's words."""

import hashlib
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import sqlalchemy as sa

from poesia.core.address import host_of, without_query
from poesia.core.learning import Correction, Subject, before_learning, likeness, vector_of
from poesia.core.verdict import Ground
from poesia.store.blocks import Block, as_block
from poesia.store.revision import mark_changed
from poesia.store.schema import blocks, metadata

KEEP_DAYS = 365  # lessons come round once a year
MOST_CORRECTIONS = 1000  # learned from; the time to fit grows with their square
SAME_PAGE = 0.7  # the least likeness of two readings of a page, whose dates and side columns change

corrections = sa.Table(
    "corrections",
    metadata,
    sa.Column("page", sa.Text, primary_key=True),  # a digest of its address, its answer's batch, a number
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("teacher", sa.Text, nullable=False),
    sa.Column("site", sa.Text, nullable=False),
    sa.Column("category", sa.Text, nullable=False),
    sa.Column("was_right", sa.Boolean, nullable=False),
    sa.Column("probabilities", sa.JSON, nullable=False),
    sa.Column("vector", sa.JSON, nullable=False),
    sa.Column("reference", sa.Text, nullable=False, server_default=""),  # of its block, while that is kept
)

# The newest is in force. The others are there to roll back to.
learnings = sa.Table(
    "learnings",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("subjects", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)


class Learning(NamedTuple):
    id: int
    time: float
    author: str
    subjects: list[Subject]


def record_judgement(
    connection: sa.Connection, block: Block, was_right: bool, teacher: str, batch: str = ""
) -> None:
    """A page counts once, by its latest answer, however many pupils asked for it."""
    if block.verdict.ground is not Ground.CONTENT or not (vector := vector_of(block.verdict.reports)):
        return
    # The log keeps no query, so the pages behind one address are told apart by what they say.
    address = hashlib.sha256(without_query(block.address).encode()).hexdigest()
    for earlier in connection.execute(
        corrections.select().where(corrections.c.page.startswith(address))
    ).all():
        if likeness(vector, earlier.vector) >= SAME_PAGE:
            discard_correction(connection, earlier.page)
    page = address + batch + secrets.token_hex(8)
    correction = Correction(
        vector, before_learning(block.verdict), block.verdict.category, was_right, host_of(block.address)
    )
    connection.execute(
        corrections.insert().values(
            page=page, time=time.time(), teacher=teacher, reference=block.reference, **correction._asdict()
        )
    )


def discard_correction(connection: sa.Connection, page: str) -> str | None:
    """Gives its site, if it was still there."""
    return connection.execute(
        corrections.delete().filter_by(page=page).returning(corrections.c.site)
    ).scalar()


def discard_corrections_of(connection: sa.Connection, batch: str) -> None:
    connection.execute(corrections.delete().where(sa.func.substr(corrections.c.page, 65, 16) == batch))


def latest_corrections(connection: sa.Connection) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    newest_first = corrections.select().order_by(corrections.c.time.desc(), corrections.c.page)
    return connection.execute(newest_first.limit(MOST_CORRECTIONS)).all()


def as_correction(row: sa.Row[*tuple[Any, ...]]) -> Correction:
    return Correction(*(getattr(row, name) for name in Correction._fields))


def latest_content_blocks(connection: sa.Connection, most: int) -> Iterator[Block]:
    query = blocks.select().filter_by(ground=Ground.CONTENT).order_by(blocks.c.time.desc()).limit(most)
    return map(as_block, connection.execute(query))


def learning_in_force(connection: sa.Connection) -> Learning | None:
    row = connection.execute(learnings.select().order_by(learnings.c.id.desc()).limit(1)).first()
    return Learning(row.id, row.time, row.author, [Subject(**each) for each in row.subjects]) if row else None


def applied_learning(connection: sa.Connection) -> dict[str, Subject]:
    learning = learning_in_force(connection)
    return {str(number): subject for number, subject in enumerate(learning.subjects if learning else ())}


def apply_learning(connection: sa.Connection, subjects: Sequence[Subject], author: str) -> None:
    saved = list(map(asdict, subjects))
    connection.execute(learnings.insert().values(time=time.time(), author=author, subjects=saved))
    mark_changed(connection)


def roll_back(connection: sa.Connection) -> None:
    connection.execute(learnings.delete().where(learnings.c.id == _newest_id()))
    mark_changed(connection)


def forget_old_corrections(connection: sa.Connection, now: float) -> None:
    """What is in force stays, so that no verdict changes by itself."""
    oldest = now - KEEP_DAYS * 86400
    connection.execute(corrections.delete().where(corrections.c.time < oldest))
    connection.execute(learnings.delete().where(learnings.c.time < oldest, learnings.c.id < _newest_id()))


def _newest_id() -> sa.ScalarSelect[int]:
    return sa.select(sa.func.max(learnings.c.id)).correlate(None).scalar_subquery()
