"""Mail that was held, a copy for each group. Released mail stays here until the mail server has taken it."""

import hashlib
import json
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from poesia.core.verdict import Verdict
from poesia.store.blocks import pack_verdict, unpack_verdict
from poesia.store.clock import DAY
from poesia.store.schema import metadata

WARNING_DAYS = 7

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
    sa.Column("author", sa.Text, nullable=False, server_default=""),  # its From header
    sa.Column("told", sa.JSON, nullable=False, server_default="[]"),  # the recipients who have had a notice
    sa.Column("asked", sa.JSON, nullable=False, server_default="[]"),
    sa.Column("delivered", sa.JSON, nullable=False, server_default="[]"),
    sa.Column("refused", sa.JSON, nullable=False, server_default="{}"),  # the mail server's answer for each
    sa.Column("is_claimed", sa.Boolean, nullable=False, server_default=sa.false()),  # by a gateway, until due
    sa.Column("is_reminded", sa.Boolean, nullable=False, server_default=sa.false()),  # staff, of its expiry
    sa.Column("notice_due", sa.Double, index=True),  # until every recipient has been told
)
_WITHOUT_RAW = sa.select(*(column for column in held_mail.c if column is not held_mail.c.raw))
_IS_WAITING = held_mail.c.due.is_(None)


@dataclass(frozen=True)
class Mail:
    sender: str  # empty for a bounce
    recipients: tuple[str, ...]
    raw: bytes
    held_as: str = field(default="", compare=False)  # its digest, if these are only some of its recipients

    def digest(self) -> str:
        envelope = json.dumps([self.sender, self.recipients]).encode()
        return self.held_as or hashlib.sha256(envelope + self.raw).hexdigest()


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
    author: str
    told: list[str]
    asked: list[str]
    delivered: list[str]
    refused: dict[str, str]
    is_claimed: bool
    is_reminded: bool
    notice_due: float | None

    @property
    def is_being_sent(self) -> bool:
        return self.is_claimed and (self.due or 0) > time.time()


def hold(
    connection: sa.Connection, mail: Mail, verdict: Verdict, groups: Collection[str] = ("",), **about: object
) -> None:
    """A server that never heard our answer sends the message again. It is kept once."""
    if not find_held(connection, digest := mail.digest()):
        row: dict[str, object] = {
            "sender": mail.sender,
            "recipients": mail.recipients,
            "raw": mail.raw,
            "groups": sorted(groups),
        }
        row |= {"digest": digest, "time": time.time(), "verdict": pack_verdict(verdict), "notice_due": 0}
        connection.execute(
            held_mail.insert().values({"subject": "", "excerpt": "", "trouble": "", **row, **about})
        )


def find_held(connection: sa.Connection, digest: str) -> HeldMail | None:
    row = connection.execute(_WITHOUT_RAW.where(held_mail.c.digest == digest)).first()
    return _held(row._mapping) if row else None


def all_held(connection: sa.Connection) -> Iterator[HeldMail]:
    """Newest first."""
    return map(_held, connection.execute(_WITHOUT_RAW.order_by(held_mail.c.time.desc())).mappings())


def waiting(connection: sa.Connection) -> list[sa.Row[*tuple[Any, ...]]]:
    """Of each message that staff have yet to answer, enough to count it."""
    columns = held_mail.c["groups", "time", "asked", "is_reminded"]
    return list(connection.execute(sa.select(*columns).where(_IS_WAITING)))


def warning_period(keep_days: int) -> float:
    """For how many seconds before a message expires staff are warned of it."""
    return min(WARNING_DAYS, keep_days / 2) * DAY


def change_held(connection: sa.Connection, digest: str, **changes: object) -> None:
    connection.execute(held_mail.update().filter_by(digest=digest).values(changes))


def mark_reminded(connection: sa.Connection, before: float, is_reminded: bool = True) -> None:
    connection.execute(held_mail.update().where(held_mail.c.time < before).values(is_reminded=is_reminded))


def release(connection: sa.Connection, digest: str) -> None:
    """To the recipients who have not had it."""
    update = held_mail.update().filter_by(digest=digest).where(_IS_WAITING)
    connection.execute(update.values(due=0, refused={}, notice_due=None))


def next_due(connection: sa.Connection, column: str = "due") -> str | None:
    """The message to send next; or with "notice_due", that whose recipients are to be told next."""
    due = (
        sa.select(held_mail.c.digest).where(held_mail.c[column] <= time.time()).order_by(held_mail.c[column])
    )
    digest: str | None = connection.scalar(due.limit(1))
    return digest


def claim_next_due(connection: sa.Connection, seconds: float) -> Mail | None:
    """No other gateway will send it for so long."""
    if not (digest := next_due(connection)):
        return None
    change_held(connection, digest, due=time.time() + seconds, is_claimed=True)
    row = connection.execute(held_mail.select().filter_by(digest=digest)).one()
    left = tuple(each for each in row.recipients if each not in row.delivered and each not in row.refused)
    return Mail(row.sender, left, row.raw, digest)


def note_delivery(
    connection: sa.Connection,
    digest: str,
    delivered: Collection[str],
    refused: Mapping[str, str],
    trouble: str,
    retry_at: float,
) -> None:
    """Once everyone has it, it goes. Once only refused recipients are left, it waits for staff again."""
    if not (mail := find_held(connection, digest)):
        return
    delivered, refused = [*mail.delivered, *delivered], {**mail.refused, **refused}
    if not (left := set(mail.recipients) - set(delivered)):
        delete_held(connection, digest)
        return
    changes = {"delivered": delivered, "refused": refused, "trouble": trouble, "is_claimed": False}
    asked = [each for each in mail.asked if each in left and each not in refused]
    change_held(connection, digest, **changes, asked=asked, due=retry_at if left - set(refused) else None)


def move_held(connection: sa.Connection, old: str, new: str) -> None:
    for digest, groups in connection.execute(sa.select(held_mail.c.digest, held_mail.c.groups)).all():
        if old in groups:
            change_held(connection, digest, groups=sorted({*groups, new} - {old}))


def drop_recipients(connection: sa.Connection, digest: str, dropped: Collection[str]) -> None:
    row = connection.execute(_WITHOUT_RAW.filter_by(digest=digest)).one()._mapping
    lists = {
        name: [each for each in row[name] if each not in dropped]
        for name in ("recipients", "told", "asked", "delivered")
    }
    refused = {each: answer for each, answer in row["refused"].items() if each not in dropped}
    change_held(connection, digest, **lists, refused=refused, trouble="")
    if set(lists["recipients"]) <= set(lists["delivered"]):
        delete_held(connection, digest)


def delete_held(connection: sa.Connection, digest: str) -> None:
    connection.execute(held_mail.delete().where(held_mail.c.digest == digest))


def expire_held_mail(connection: sa.Connection, oldest: float) -> None:
    connection.execute(held_mail.delete().where(held_mail.c.time < oldest, _IS_WAITING))


def _held(row: sa.RowMapping) -> HeldMail:
    return HeldMail(**{**row, "verdict": unpack_verdict(row["verdict"])})
