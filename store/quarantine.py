"""Mail that was held. Mail that staff release stays here until the mail server has taken it."""

import hashlib
import json
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from poesia.core.verdict import Verdict
from poesia.store.blocks import pack_verdict, unpack_verdict
from poesia.store.schema import metadata

held_mail = sa.Table(
    "held_mail",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("sender", sa.Text, nullable=False),
    sa.Column("recipients", sa.JSON, nullable=False),
    sa.Column("groups", sa.JSON, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("verdict", sa.JSON, nullable=False),
    sa.Column("due", sa.Double, index=True),  # once released: when to try to send it
    sa.Column("trouble", sa.Text, nullable=False),  # why the last try failed
    sa.Column("excerpt", sa.Text, nullable=False),
    sa.Column("raw", sa.LargeBinary, nullable=False),
)
_WITHOUT_RAW = sa.select(*(column for column in held_mail.c if column is not held_mail.c.raw))


@dataclass(frozen=True)
class Mail:
    sender: str  # empty for a bounce
    recipients: tuple[str, ...]
    raw: bytes

    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.sender, self.recipients]).encode() + self.raw).hexdigest()


@dataclass(frozen=True)
class HeldMail:
    """What staff may see. The message itself, with its pictures, is not in it."""

    digest: str
    time: float
    sender: str
    recipients: list[str]
    groups: list[str]
    subject: str
    verdict: Verdict
    due: float | None
    trouble: str
    excerpt: str


def hold(
    connection: sa.Connection,
    mail: Mail,
    verdict: Verdict,
    groups: Collection[str] = ("",),
    subject: str = "",
    excerpt: str = "",
) -> None:
    """A server that never heard our answer sends the message again. It is kept once."""
    if not find_held(connection, digest := mail.digest()):
        about = {"groups": sorted(groups), "subject": subject, "excerpt": excerpt, "trouble": ""}
        connection.execute(
            held_mail.insert().values(
                digest=digest, time=time.time(), verdict=pack_verdict(verdict), **vars(mail), **about
            )
        )


def find_held(connection: sa.Connection, digest: str) -> HeldMail | None:
    row = connection.execute(_WITHOUT_RAW.where(held_mail.c.digest == digest)).first()
    return _held(row._mapping) if row else None


def all_held(connection: sa.Connection) -> Iterator[HeldMail]:
    """Newest first."""
    return map(_held, connection.execute(_WITHOUT_RAW.order_by(held_mail.c.time.desc())).mappings())


def release(connection: sa.Connection, digest: str) -> None:
    is_waiting = sa.and_(held_mail.c.digest == digest, held_mail.c.due.is_(None))
    connection.execute(held_mail.update().where(is_waiting).values(due=0))


def next_due(connection: sa.Connection) -> str | None:
    due = sa.select(held_mail.c.digest).where(held_mail.c.due <= time.time()).order_by(held_mail.c.due)
    digest: str | None = connection.scalar(due.limit(1))
    return digest


def claim_next_due(connection: sa.Connection, seconds: float) -> Mail | None:
    """No other gateway will send it for so long."""
    if not (digest := next_due(connection)):
        return None
    postpone(connection, digest, seconds)
    row = connection.execute(held_mail.select().where(held_mail.c.digest == digest)).one()
    return Mail(row.sender, tuple(row.recipients), row.raw)


def postpone(connection: sa.Connection, digest: str, seconds: float, trouble: str = "") -> None:
    later = held_mail.update().values(due=time.time() + seconds, trouble=trouble)
    connection.execute(later.where(held_mail.c.digest == digest))


def move_held(connection: sa.Connection, old: str, new: str) -> None:
    for digest, groups in connection.execute(sa.select(held_mail.c.digest, held_mail.c.groups)).all():
        if old in groups:
            moved = sorted({*groups, new} - {old})
            connection.execute(held_mail.update().filter_by(digest=digest).values(groups=moved))


def drop_recipients(connection: sa.Connection, digest: str, dropped: Collection[str]) -> None:
    row = connection.execute(held_mail.select().filter_by(digest=digest)).one()
    rest = Mail(row.sender, tuple(each for each in row.recipients if each not in dropped), row.raw)
    delete_held(connection, rest.digest())  # the same message may be held for just those already
    changes = {"digest": rest.digest(), "recipients": rest.recipients}
    connection.execute(held_mail.update().filter_by(digest=digest).values(changes))


def delete_held(connection: sa.Connection, digest: str) -> None:
    connection.execute(held_mail.delete().where(held_mail.c.digest == digest))


def expire_held_mail(connection: sa.Connection, oldest: float) -> None:
    connection.execute(held_mail.delete().where(held_mail.c.time < oldest, held_mail.c.due.is_(None)))


def _held(row: sa.RowMapping) -> HeldMail:
    return HeldMail(**{**row, "verdict": unpack_verdict(row["verdict"])})
