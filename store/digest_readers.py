"""The digest's readers."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from poesia.store.digest_schema import issues, items, readers


def new_link_key() -> str:
    return secrets.token_urlsafe(16)


@dataclass(frozen=True)
class Reader:
    name: str
    email: str = ""  # empty for one who reads on the web alone
    group: str = ""
    profile: Mapping[str, Any] = field(default_factory=dict)
    subscribed: bool = True
    link_key: str = field(default_factory=new_link_key)  # a new one voids every link given out
    id: int = 0

    @property
    def wants_mail(self) -> bool:
        return self.subscribed and bool(self.email)


def all_readers(connection: sa.Connection) -> list[Reader]:
    found = (Reader(**row._asdict()) for row in connection.execute(readers.select()))
    return sorted(found, key=lambda reader: (reader.name.casefold(), reader.id))


def find_reader(connection: sa.Connection, reader_id: int) -> Reader | None:
    row = connection.execute(readers.select().where(readers.c.id == reader_id)).first()
    return Reader(**row._asdict()) if row else None


def add_reader(connection: sa.Connection, reader: Reader) -> int:
    values = {name: value for name, value in vars(reader).items() if name != "id"}
    return int(connection.execute(readers.insert().values(values).returning(readers.c.id)).scalar_one())


def change_reader(connection: sa.Connection, reader_id: int, **changes: object) -> None:
    connection.execute(readers.update().where(readers.c.id == reader_id).values(changes))


def unsubscribe(connection: sa.Connection, email: str) -> None:
    """Stops every digest that goes to this address."""
    same = sa.func.lower(readers.c.email) == email.lower()
    connection.execute(readers.update().where(same, readers.c.email != "").values(subscribed=False))


def remove_reader(connection: sa.Connection, reader_id: int) -> None:
    """With their digests and votes."""
    for column in (items.c.reader_id, issues.c.reader_id, readers.c.id):
        connection.execute(column.table.delete().where(column == reader_id))
