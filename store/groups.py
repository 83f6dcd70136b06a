"""Groups of pupils, each with its own strictness."""

from dataclasses import replace

import sqlalchemy as sa

from poesia.core.school import Group
from poesia.core.settings import network
from poesia.store.block_counts import move_counts
from poesia.store.digest_readers import all_readers, remove_reader
from poesia.store.digest_sources import all_sources, remove_source
from poesia.store.quarantine import move_held
from poesia.store.requests import RequestStatus
from poesia.store.revision import mark_changed
from poesia.store.safeguarding_schema import history_groups
from poesia.store.schema import accounts, block_counts, blocks, groups, metadata, people, requests, rules


def all_groups(connection: sa.Connection) -> dict[str, Group]:
    """By name. The first, with the empty name, is for whoever is in no other."""
    rows = sorted(connection.execute(groups.select()), key=lambda row: row.name.casefold())
    return {"": Group()} | {
        row.name: replace(Group(**row._asdict()), networks=tuple(map(network, row.networks))) for row in rows
    }


def save_group(connection: sa.Connection, group: Group) -> None:
    connection.execute(groups.delete().where(groups.c.name == group.name))
    connection.execute(groups.insert().values(vars(group) | {"networks": list(map(str, group.networks))}))
    mark_changed(connection)


def rename_group(connection: sa.Connection, old: str, new: str) -> None:
    assert old and new, "the rules with no group are everyone's"
    connection.execute(groups.update().filter_by(name=old).values(name=new))
    for table in metadata.sorted_tables:
        if "group" in table.c and table is not block_counts:
            connection.execute(table.update().filter_by(group=old).values(group=new))
    move_counts(connection, old, new)
    move_held(connection, old, new)
    _change_in_accounts(connection, old, new)
    mark_changed(connection)


def remove_group(connection: sa.Connection, name: str) -> None:
    """With all that names it, so that a later group of that name inherits nothing. Its people stay."""
    assert name, "the rules with no group are everyone's"
    for column in (groups.c.name, rules.c.group, history_groups.c.group):
        connection.execute(column.table.delete().where(column == name))
    connection.execute(people.update().filter_by(group=name).values(group=None))
    _change_in_accounts(connection, name, None)
    for reader in all_readers(connection):
        if reader.group == name:
            remove_reader(connection, reader.id)
    for source in all_sources(connection):
        if source.group == name:
            remove_source(connection, source.id)
    _leave_records_to_administrators(connection, name)
    mark_changed(connection)


def _change_in_accounts(connection: sa.Connection, old: str, new: str | None) -> None:
    for account in connection.execute(accounts.select()).all():
        if old in account.groups:
            kept = [group for group in account.groups if group != old] + ([new] if new else [])
            connection.execute(accounts.update().filter_by(name=account.name).values(groups=kept))


def _leave_records_to_administrators(connection: sa.Connection, name: str) -> None:
    past = f"{name} "  # typed names are stripped, so no teacher can have this group
    # A yes would make a rule for a group that nobody is in.
    connection.execute(requests.delete().filter_by(group=name, status=RequestStatus.WAITING))
    for table in (blocks, requests):
        connection.execute(table.update().filter_by(group=name).values(group=past))
    move_counts(connection, name, past)
    move_held(connection, name, past)
