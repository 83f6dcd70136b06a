"""What release 0.1.0 stored opens whole. Its own admin and `poesia backup` made the files in `schema-4`."""

import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from poesia.core.school import Client
from poesia.core.settings import Settings
from poesia.store.backup.archive import open_backup
from poesia.store.backup.restoring import restore_backup
from poesia.store.blocks import search_blocks
from poesia.store.database import Database
from poesia.store.people import all_people
from poesia.store.personal import count_records
from poesia.store.requests import waiting_requests
from poesia.store.schema import adults, rules
from poesia.store.school import read_school

OLD = Path(__file__).with_name("schema-4")


@pytest.fixture(params=["data folder", "backup", "backup to PostgreSQL"])
def connection(request, tmp_path):
    settings = Settings(data_dir=tmp_path)
    if "PostgreSQL" in request.param:
        settings = replace(settings, database_url=request.getfixturevalue("postgresql").new_database())
    if request.param == "data folder":
        with zipfile.ZipFile(OLD / "data-folder.zip") as folder:
            folder.extractall(tmp_path)
    else:
        with open_backup(OLD / "backup.zip") as backup:
            restore_backup(backup, settings)
    with closing(Database.open(settings)) as database, database.read() as opened:
        yield opened


def test_members_become_people_and_no_owner_is_guessed(connection):
    assert {(each.name, each.group, *each.clients) for each in all_people(connection).values()} == {
        ("Ana Gil", "5A", "127.1.9.1", "p01"),
        ("Bo Li", "5A", "p02"),
        ("Bo Li", "5A", "p03"),
        ("Desk", "Library", "127.1.9.8"),
        ("Desk", "Library", "127.1.9.9"),
        ("", "5A", "p09@north.test"),
        ("", "Library", "p09@south.test"),
    }
    school = read_school(connection)
    ana, bo = (school.who_is(Client(user=name)) for name in ("p01", "p02"))
    owners = {(block.client, block.person) for block in search_blocks(connection, 99)}
    assert owners == {("127.1.9.1", None), ("p01", ana), ("school\\p01", ana), ("stranger", None)}
    assert [asked.who for asked in waiting_requests(connection)] == ["127.1.9.1"]
    assert (count_records(connection, ana)["digest"], count_records(connection, bo)["held_mail"]) == (1, 1)
    assert [row.client for row in connection.execute(adults.select())] == ["127.1.9.8"]

    batches = {}
    for rule in connection.execute(rules.select().order_by(rules.c.id)):
        batches.setdefault(rule.batch, []).append((rule.site, rule.person or rule.client, rule.in_lesson))
    assert list(batches.values()) == [
        [("origin.test", "127.1.9.1", False)],
        [("games.test", "", False), ("chat.test", "", False)],
        [("games.test", bo, False)],
        [("*", "", True), ("exam.test", "", True)],
    ]
