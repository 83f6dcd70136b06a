"""Making people's names and groups follow the directory. Nobody is ever removed, or taken out of a group."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from poesia.core.enrolment import changes_for, may_be_named, strictest
from poesia.core.people import Person, folded
from poesia.core.school import Group, School
from poesia.core.settings import Settings
from poesia.directory.ldap import Directory, DirectoryUnavailable, Entry
from poesia.store.database import Database
from poesia.store.directory import SyncReport, last_reading, note_reading
from poesia.store.groups import all_groups
from poesia.store.people import all_people, save_people

MOST_OTHER_GROUPS = 200

log = logging.getLogger(__name__)


def follow_directory(settings: Settings, database: Database) -> SyncReport:
    try:
        if not (entries := Directory(settings).everyone()):
            raise DirectoryUnavailable(
                "it lists nobody: check ldap-base, ldap-filter and the rights of ldap-user"
            )
    except DirectoryUnavailable as error:
        log.warning("The directory cannot be read, so pupils keep their groups: %s", error)
        with database.write() as connection:
            note_reading(connection, reading := replace(last_reading(connection), problem=str(error)))
        return reading
    with database.write() as connection:
        listed = enrol(connection, entries, settings.preset)
        lost = [entry for entry, person in listed.items() if person.group is None]
        others = Counter(name for entry in lost for name in entry.groups).most_common(MOST_OTHER_GROUPS)
        present = {None, *(entry.id for entry in entries)}
        absent = [each.id for each in all_people(connection).values() if each.directory_id not in present]
        note_reading(
            connection, reading := SyncReport(time.time(), "", len(listed), len(lost), dict(others), absent)
        )
    return reading


def enrol(connection: sa.Connection, entries: Sequence[Entry], preset: str) -> dict[Entry, Person]:
    """Of several groups that the school has, a pupil gets the strictest. With none, they keep theirs."""
    school = School(people=all_people(connection))
    groups: dict[str, Group] = {folded(name): group for name, group in all_groups(connection).items() if name}
    uses = Counter(client for entry in entries for client in {entry.sign_in, *entry.addresses})

    def is_own(address: str, entry: Entry) -> bool:
        """Brothers and sisters may have a parent's address, and a pupil may be able to edit theirs."""
        holder = school.members.get(address, Person())
        is_unlinked = not holder.directory_id and may_be_named(holder, entry.name)
        return uses[address] == 1 and (is_unlinked or holder.directory_id == entry.id)

    def as_person(entry: Entry) -> Person:
        theirs = [groups[name] for name in map(folded, entry.groups) if name in groups]
        clients = (entry.sign_in, *(each for each in entry.addresses if is_own(each, entry)))
        return Person(entry.name, strictest(theirs, preset).name if theirs else None, clients, entry.id)

    listed = {entry: as_person(entry) for entry in entries if uses[entry.sign_in] == 1}
    changes = changes_for(list(listed.values()), school.people)
    save_people(connection, [change.after for change in changes])
    return listed
