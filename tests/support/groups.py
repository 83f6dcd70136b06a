"""Putting pupils in a group without going through the admin."""

from contextlib import closing

from poesia.core.people import Person
from poesia.core.school import Group
from poesia.core.settings import Settings
from poesia.store.database import Database
from poesia.store.groups import save_group
from poesia.store.people import save_people


def make_group(gateway, name, preset, *clients, **settings):
    with closing(Database(Settings(data_dir=gateway.data_dir))) as database, database.write() as connection:
        save_group(connection, Group(name, preset, **settings))
        save_people(connection, [Person("", name, (client,)) for client in clients])
