"""The school's time zone, which need not be the server's, and how far the server's clock can be believed."""

import time
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import sqlalchemy as sa

from poesia.store.revision import mark_changed
from poesia.store.schema import installation

DAY = 86400
LONGEST_STEP = DAY
DOUBTED_FOR = 3 * DAY


def time_zone(connection: sa.Connection) -> tzinfo:
    """`UTC` itself until one is chosen, or where this machine does not know the chosen one."""
    name = connection.execute(sa.select(installation.c.time_zone)).scalar_one()
    try:
        return ZoneInfo(name) if name else UTC
    except ZoneInfoNotFoundError:
        return UTC


def set_time_zone(connection: sa.Connection, name: str) -> None:
    connection.execute(installation.update().values(time_zone=name))
    mark_changed(connection)


def believed_time(connection: sa.Connection) -> float:
    """The time by which records may be deleted. A leap of the clock may be a holiday or a flat battery, so it
    counts only once it has stood for some days. Until then time passes from where it was."""
    now = time.time()
    last = connection.execute(sa.select(installation.c.clock)).scalar_one() or {"seen": now}
    step, leap, leapt = now - last["seen"], last.get("leap", 0), last.get("leapt", 0)
    if abs(step) > LONGEST_STEP:
        leap, leapt = leap + step, now
    if leap < LONGEST_STEP or now - leapt > DOUBTED_FOR:
        leap = 0
    connection.execute(installation.update().values(clock={"seen": now, "leap": leap, "leapt": leapt}))
    return float(now - leap)
