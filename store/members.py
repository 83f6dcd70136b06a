"""Which sign-in or device is in which group, and which are in adult mode."""

import time
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from poesia.store.revision import mark_changed
from poesia.store.schema import adults, members


class Member(NamedTuple):
    client: str
    group: str
    name: str = ""  # as teachers know the pupil or the device


def all_members(connection: sa.Connection) -> list[Member]:
    return [Member(*row) for row in connection.execute(members.select())]


def save_members(connection: sa.Connection, saved: Collection[Member]) -> None:
    """One that comes without a name keeps the name that it has."""
    names = {member.client: member.name for member in all_members(connection)}
    rows = [member._asdict() | {"name": member.name or names.get(member.client, "")} for member in saved]
    connection.execute(members.delete().where(members.c.client == sa.bindparam("client")), rows)
    connection.execute(members.insert(), rows)
    mark_changed(connection)


def remove_member(connection: sa.Connection, client: str) -> None:
    connection.execute(members.delete().where(members.c.client == client))
    mark_changed(connection)


def current_adults(connection: sa.Connection) -> dict[str, float]:
    rows = connection.execute(adults.select().where(adults.c.expires > time.time()))
    return {row.client: row.expires for row in rows}


def set_adult_mode(connection: sa.Connection, client: str, until: float | None) -> None:
    connection.execute(adults.delete().where(adults.c.client == client))
    if until:
        connection.execute(adults.insert().values(client=client, expires=until))
    mark_changed(connection)
