"""How the last reading of the school's directory went."""

from dataclasses import asdict, dataclass, field

import sqlalchemy as sa

from poesia.store.schema import installation


@dataclass(frozen=True)
class SyncReport:
    """All but `problem` are of the last one that succeeded."""

    time: float = 0
    problem: str = ""
    people: int = 0
    without_group: int = 0  # how many were in no group that the school has
    other_groups: dict[str, int] = field(default_factory=dict)  # of those pupils, with their sizes
    absent: list[int] = field(default_factory=list)  # people who came from it, and are no longer there


def last_reading(connection: sa.Connection) -> SyncReport:
    return SyncReport(**connection.execute(sa.select(installation.c.directory)).scalar_one() or {})


def note_reading(connection: sa.Connection, reading: SyncReport) -> None:
    connection.execute(installation.update().values(directory=asdict(reading)))
