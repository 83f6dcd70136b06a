"""Logs are children's personal data, so they are kept briefly."""

import contextlib
import time
from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa

from poesia.core.settings import Settings
from poesia.store.cases import expire_cases
from poesia.store.clock import DAY, LONGEST_STEP, believed_time
from poesia.store.database import Database, StoreUnavailable
from poesia.store.digest_issues import forget_issues
from poesia.store.learning import forget_old_corrections
from poesia.store.quarantine import expire_held_mail
from poesia.store.safeguarding_schema import history
from poesia.store.schema import adults, block_counts, blocks, decisions, handshakes, requests, rules, tokens

LEAST_DIGEST_DAYS = 14  # longer than a story stays news, or a reader would get it twice


def sweep(database: Database, keep_days: int, keep_alert_days: int = Settings.keep_alert_days) -> None:
    with database.write() as connection:
        delete_expired(connection, keep_days, now := believed_time(connection))
        expire_cases(connection, now - keep_alert_days * DAY)
    with contextlib.suppress(StoreUnavailable):  # a backup may be reading; the next sweep tries again
        database.scrub()


def delete_expired(connection: sa.Connection, keep_days: int, now: float | None = None) -> None:
    now = now or time.time()
    oldest = now - keep_days * DAY
    for table in (blocks, requests, decisions, handshakes, history):
        connection.execute(table.delete().where(table.c.time < oldest))
    for table in (rules, tokens, adults):
        # A clock that is only hours ahead is not doubted.
        connection.execute(table.delete().where(table.c.expires < now - LONGEST_STEP))
    first_day = datetime.fromtimestamp(max(oldest, 0), UTC).date().isoformat()
    connection.execute(block_counts.delete().where(block_counts.c.day < first_day))
    expire_held_mail(connection, oldest)
    forget_old_corrections(connection, now)
    forget_old_digests(connection, keep_days, date.fromtimestamp(now))


def forget_old_digests(connection: sa.Connection, keep_days: int, today: date) -> None:
    days = min(max(keep_days, LEAST_DIGEST_DAYS), (today - date(1970, 1, 1)).days)  # no date may overflow
    forget_issues(connection, today - timedelta(days))
