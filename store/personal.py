"""All that is kept about one person: the rows of any table with a column `person`, their held mail and their
news digest. A sign-in or address that is nobody's has records too.
What only safeguarding leads may read is left out."""

from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa

from poesia.core.people import Person, Who
from poesia.core.school import School
from poesia.store.digest_issues import issues_of, items_of
from poesia.store.digest_readers import Reader, all_readers, remove_reader
from poesia.store.people import SETTINGS, all_people, is_about, personal_tables, save_people
from poesia.store.quarantine import HeldMail, all_held, delete_held, drop_recipients
from poesia.store.revision import mark_changed
from poesia.store.schema import FOR_LEADS, people

type Records = dict[str, list[dict[str, Any]]]


def records_of(connection: sa.Connection, who: Who) -> Records:
    """For the person themself, so it names no other recipient of their mail."""
    school = _school_with(connection, who)
    found: Records = {"person": [asdict(school.people[who])] if isinstance(who, int) else []}
    for table, theirs in _conditions(who).items():
        found[table.name] = [row._asdict() for row in connection.execute(table.select().where(theirs))]
    found["held_mail"] = [
        {name: getattr(mail, name) for name in ("time", "sender", "subject", "excerpt")}
        | {"category": mail.verdict.category, "recipients": own}
        for mail, own in _mail_of(connection, school, who)
    ]
    found["digest"] = [_digest(connection, reader) for reader in _readers_of(connection, school, who)]
    return found


def count_records(connection: sa.Connection, who: Who) -> dict[str, int]:
    school = _school_with(connection, who)
    return {
        table.name: connection.scalar(sa.select(sa.func.count()).select_from(table).where(theirs)) or 0
        for table, theirs in _conditions(who).items()
    } | {
        "held_mail": len(_mail_of(connection, school, who)),
        "digest": len(_readers_of(connection, school, who)),
    }


def erase_records(connection: sa.Connection, who: Who, with_settings: bool) -> dict[str, int]:
    """Gives how many of each kind went. Without `with_settings`, they are filtered as before. Mail that also
    waits for others stays for those. Follow it with `Database.scrub`."""
    school, erased = _school_with(connection, who), {}
    if with_settings and isinstance(who, int):  # which makes their devices' permissions theirs
        save_people(connection, [replace(school.people[who], clients=())])
    for table, theirs in _conditions(who).items():
        if with_settings or table not in SETTINGS:
            erased[table.name] = connection.execute(table.delete().where(theirs)).rowcount
    for mail, own in (held := _mail_of(connection, school, who)):
        if _has_sent(school, who, mail) or set(own) == set(mail.recipients):
            delete_held(connection, mail.digest)
        else:
            drop_recipients(connection, mail.digest, own)
    for reader in (readers := _readers_of(connection, school, who)):
        remove_reader(connection, reader.id)
    if with_settings and isinstance(who, int):
        connection.execute(people.delete().filter_by(id=who))
    mark_changed(connection)
    return erased | {"held_mail": len(held), "digest": len(readers)}


def _conditions(who: Who) -> dict[sa.Table, sa.ColumnElement[bool]]:
    assert who, "the rows about nobody are everyone's"
    tables = (table for table in personal_tables() if isinstance(who, int) or "client" in table.c)
    return {table: is_about(table, who) for table in tables if FOR_LEADS not in table.info}


def _school_with(connection: sa.Connection, who: Who) -> School:
    """A sign-in that is nobody's stands in as person 0, so that its mail is found like a person's."""
    stand_in = {0: Person(clients=(who,))} if isinstance(who, str) else {}
    return School(people=stand_in | all_people(connection))


def _has_sent(school: School, who: Who, mail: HeldMail) -> bool:
    return _is_them(school.sender_of_mail(mail.sender, mail.recipients), who)


def _is_them(person: Person | None, who: Who) -> bool:
    return person is not None and person.id == (who if isinstance(who, int) else 0)


def _mail_of(connection: sa.Connection, school: School, who: Who) -> list[tuple[HeldMail, list[str]]]:
    """What they sent or were sent, each with those of its recipients that are they."""
    return [
        (mail, own)
        for mail in all_held(connection)
        if (own := [each for each in mail.recipients if _is_them(school.owner_of_mail(each), who)])
        or _has_sent(school, who, mail)
    ]


def _readers_of(connection: sa.Connection, school: School, who: Who) -> list[Reader]:
    return [
        reader
        for reader in all_readers(connection)
        if _is_them(school.owner_of_digest(reader.email, reader.name, reader.group), who)
    ]


def _digest(connection: sa.Connection, reader: Reader) -> dict[str, Any]:
    return {name: value for name, value in asdict(reader).items() if name != "link_key"} | {
        "issues": list(map(asdict, issues_of(connection, reader.id))),
        "stories": [
            {name: value for name, value in asdict(item).items() if name != "meaning"}
            for item in items_of(connection, reader.id)
        ],
    }
