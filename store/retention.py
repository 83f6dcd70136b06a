"""Logs are children's personal data, so they are kept briefly."""

import time
from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa

from poesia.store.digest_issues import forget_issues
from poesia.store.learning import forget_old_corrections
from poesia.store.quarantine import expire_held_mail
from poesia.store.schema import adults, block_counts, blocks, decisions, handshakes, requests, rules, tokens

LEAST_DIGEST_DAYS = 14  # longer than a story stays news, or a reader would get it twice


def delete_expired(connection: sa.Connection, keep_days: int) -> None:
    now = time.time()
    oldest = now - keep_days * 86400
    for table in (blocks, requests, decisions, handshakes):
        connection.execute(table.delete().where(table.c.time < oldest))
    for table in (rules, tokens, adults):
        connection.execute(table.delete().where(table.c.expires < now))
    first_day = datetime.fromtimestamp(max(oldest, 0), UTC).date().isoformat()
    connection.execute(block_counts.delete().where(block_counts.c.day < first_day))
    expire_held_mail(connection, oldest)
    forget_old_corrections(connection)
    forget_old_digests(connection, keep_days, date.today())


def forget_old_digests(connection: sa.Connection, keep_days: int, today: date) -> None:
    days = min(max(keep_days, LEAST_DIGEST_DAYS), (today - date(1970, 1, 1)).days)  # no date may overflow
    forget_issues(connection, today - timedelta(days))
