"""People, with their sign-ins and devices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from poesia.core.address import is_ip
from poesia.core.people import Person, Who
from poesia.core.rule import Action
from poesia.core.school import Client, School
from poesia.store.digest_readers import all_readers, change_reader
from poesia.store.revision import mark_changed
from poesia.store.schema import adults, clients, metadata, people, rules

SETTINGS = (rules, adults)  # how someone is filtered, as against records of what happened


def all_people(connection: sa.Connection) -> dict[int, Person]:
    """By id."""
    own = defaultdict(list)
    for client, person in connection.execute(clients.select().order_by(clients.c.client)):
        own[person].append(client)
    return {
        number: Person(name, group, tuple(own[number]), directory_id, number)
        for number, name, group, directory_id in connection.execute(people.select().order_by(people.c.id))
    }


def owner_of(connection: sa.Connection, client: str) -> int | None:
    owner: int | None = connection.scalar(sa.select(clients.c.person).filter_by(client=client))
    return owner


def save_people(connection: sa.Connection, saved: Sequence[Person]) -> list[Person]:
    """Adds those with no id, and gives them all with theirs. A sign-in or device that was another's is taken
    from them; the records made with it stay theirs."""
    if not saved:
        return []
    _move_digests(connection, saved)
    before = {row.client: row.person for row in connection.execute(clients.select())}
    if known := [_row(person) | {"number": person.id} for person in saved if person.id]:
        connection.execute(people.update().where(people.c.id == sa.bindparam("number")), known)
    new = [_row(person) for person in saved if not person.id]
    adding = people.insert().returning(people.c.id, sort_by_parameter_order=True)
    ids = iter(connection.execute(adding, new).scalars().all() if new else ())
    saved = [person if person.id else replace(person, id=next(ids)) for person in saved]
    changed = {person.id for person in saved}
    after = {client: person for client, person in before.items() if person not in changed}
    after |= {client: person.id for person in saved for client in person.clients}
    for client, person in before.items() - after.items():
        _take_from(connection, person, client)
    if given := [{"client": client, "person": person} for client, person in after.items() - before.items()]:
        connection.execute(clients.insert(), given)
        _give_sign_ins_to_owners(connection)
    mark_changed(connection)
    return saved


def columns_for(who: Who) -> dict[str, Any]:
    """The `client` and `person` of a row that is about them."""
    return {"client": "", "person": who} if isinstance(who, int) else {"client": who, "person": None}


def is_about(table: sa.Table, who: Who) -> sa.ColumnElement[bool]:
    """A sign-in or address stands only for the rows that are no person's."""
    if isinstance(who, int):
        return table.c.person == who
    return sa.and_(table.c.client == who, _is_nobodys(table))


def personal_tables() -> list[sa.Table]:
    return [table for table in metadata.sorted_tables if "person" in table.c and table is not clients]


def _is_nobodys(table: sa.Table) -> sa.ColumnElement[bool]:
    """As an expression it has no index, so SQLite takes the client's, which is far narrower."""
    return (table.c.person + 0).is_(None)


def _move_digests(connection: sa.Connection, saved: Sequence[Person]) -> None:
    """A pupil's digest is judged for its group, so one that was in theirs goes with them to the next."""
    groups = {person.id: person.group for person in saved if person.id and person.group is not None}
    if not groups or not (readers := all_readers(connection)):
        return
    school = School(people=all_people(connection))
    for reader in readers:
        owner = school.owner_of_digest(reader.email, reader.name, reader.group)
        if owner and (owner.group or "") == reader.group != groups.get(owner.id, reader.group):
            change_reader(connection, reader.id, group=groups[owner.id])


def _take_from(connection: sa.Connection, person: int, client: str) -> None:
    """A device's permissions stay with whoever held it. Its denials stay with it."""
    connection.execute(clients.delete().filter_by(client=client))
    connection.execute(adults.delete().filter_by(client=client))
    permissions = rules.update().filter_by(client=client, action=Action.ALLOW)
    connection.execute(permissions.values(columns_for(person)))


def _give_sign_ins_to_owners(connection: sa.Connection) -> None:
    """What was kept under a sign-in before it was anybody's is its owner's. Not so for a device."""
    school = School(people=all_people(connection))
    for table in (table for table in personal_tables() if "client" in table.c):
        unowned = connection.scalars(sa.select(table.c.client).where(table.c.person.is_(None)).distinct())
        for name in [name for name in unowned if name and not is_ip(name)]:
            if person := school.person_of(Client(user=name)):
                owner = columns_for(person.id) if table in SETTINGS else {"person": person.id}
                connection.execute(table.update().where(is_about(table, name)).values(owner))


def _row(person: Person) -> dict[str, str | None]:
    return {"name": person.name, "group": person.group, "directory_id": person.directory_id}
