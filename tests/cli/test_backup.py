import contextlib
import itertools
import json
import os
import stat
import threading
import zipfile

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from poesia.addons.authority import make_authority
from poesia.cli.main import main
from poesia.core.errors import PoesiaError
from poesia.core.rule import Action, Rule
from poesia.core.settings import Settings
from poesia.store.backup.archive import MANIFEST
from poesia.store.backup.lock import held_by_gateway, held_by_restore
from poesia.store.database import FILE_NAME, Database
from poesia.store.rules import add_rule, current_rules
from support.backends import PostgreSQL
from support.needs import missing

FIRST_TABLES = """
    installation rules blocks block_counts requests accounts tokens sign_in_attempts
    decisions groups members adults undecrypted handshakes
""".split()
SAMPLES = {str: 'l\'été "ñ"\n\\', float: 0.1 + 0.2, int: 7, bool: True, bytes: bytes(range(256))}


class School:
    def __init__(self, folder, database_url=None):
        self.settings, self.folder = Settings(data_dir=folder, database_url=database_url), folder

    def run(self, *arguments):
        variables = {"POESIA_DATA_DIR": str(self.folder), "POESIA_DATABASE_URL": self.settings.database_url}
        return CliRunner().invoke(main, list(map(str, arguments)), env=variables)

    def do(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 0, result.output
        return result.output

    @contextlib.contextmanager
    def tables(self):
        with contextlib.closing(Database.open(self.settings)) as database, database.write() as connection:
            found = sa.MetaData()
            found.reflect(connection)
            yield connection, found.tables

    def deny(self, site):
        with self.tables() as (connection, _):
            add_rule(connection, Rule(Action.BLOCK, site))

    def rows(self):
        with self.tables() as (connection, tables):
            return {name: sorted(map(repr, connection.execute(tables[name].select()))) for name in tables}

    def rules(self):
        with self.tables() as (connection, _):
            return {rule.site: rule.id for rule in current_rules(connection)}

    def files(self):
        return {str(file.relative_to(self.folder)): file.read_bytes() for file in self.folder.glob("[cl]*/*")}

    def fill_every_table(self):
        with self.tables() as (connection, tables):
            for table in tables.values():
                if not connection.execute(table.select()).first():
                    connection.execute(table.insert(), {each.name: sample(each) for each in table.c})


def sample(column):
    return {"é": [1.5, None]} if isinstance(column.type, sa.JSON) else SAMPLES[column.type.python_type]


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def new_school(request, tmp_path):
    numbers = itertools.count()
    new_url = (
        request.getfixturevalue("postgresql").new_database if request.param == "postgresql" else lambda: None
    )
    return lambda: School(tmp_path / f"school-{next(numbers)}", new_url())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A school with a rule, a CA and a list, and its backup."""
    folder = tmp_path_factory.mktemp("saved")
    school = School(folder / "data")
    school.deny("games.test")
    make_authority(school.settings)
    (folder / "bets.txt").write_text("bets.test\n")
    school.do("lists", "import", folder / "bets.txt", "--category", "gambling")
    (school.folder / "safesearch.toml").write_text("# the school's own\n")
    school.do("backup", folder)
    [school.backup] = folder.glob("poesia-*.zip")
    return school


def test_the_ca_and_the_lists_come_back_and_stay_private(saved, tmp_path):
    school = School(tmp_path / "new")
    assert "replaced" not in school.do("restore", saved.backup)
    assert school.files() == {name: data for name, data in saved.files().items() if name != "lists/lock"}
    assert "bets" in school.do("lists", "show") and (school.folder / "safesearch.toml").exists()
    for path in (saved.backup, school.folder, *school.folder.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_every_row_of_every_table_comes_back(new_school, tmp_path):
    old, new = new_school(), new_school()
    old.deny("games.test")
    old.fill_every_table()
    old.do("backup", tmp_path / "b.zip")
    for school in (new, School(tmp_path / "on-sqlite")):
        school.do("restore", tmp_path / "b.zip")
        assert school.rows() == old.rows() and all(school.rows().values())


def test_a_restored_school_goes_on_where_it_left_off(new_school, tmp_path):
    old, new = new_school(), new_school()
    old.deny("games.test")
    old.deny("gone.test")
    with old.tables() as (connection, tables):
        connection.execute(tables["rules"].delete().filter_by(site="gone.test"))
    old.do("backup", tmp_path / "b.zip")
    new.do("restore", tmp_path / "b.zip")
    new.do("allow", "games.test")  # lies over the denial, and does not take the removed rule's id
    with new.tables() as (connection, _):
        assert [(rule.id, rule.action) for rule in current_rules(connection)] == [(3, "allow"), (1, "block")]


def test_a_backup_is_of_one_moment_while_others_write(new_school, tmp_path):
    school, done = new_school(), threading.Event()
    school.deny("games.test")

    with school.tables() as (_, tables):
        installation, rules = tables["installation"], tables["rules"]

    def write_in_step():
        with contextlib.closing(Database(school.settings)) as database:
            for number in itertools.takewhile(lambda _: not done.wait(0.002), itertools.count()):
                with database.write() as connection:
                    connection.execute(installation.update().values(secret=str(number)))
                    connection.execute(rules.update().values(author=str(number)))
                started.set()

    started, writer = threading.Event(), threading.Thread(target=write_in_step)
    writer.start()
    try:
        assert started.wait(60)
        school.do("backup", tmp_path / "b.zip")
    finally:
        done.set()
        writer.join()
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        first, second = (
            json.loads(archive.read(f"tables/{name}.jsonl")) for name in ("installation", "rules")
        )
    assert first["secret"] == second["author"]


def test_what_a_restore_replaces_is_kept(saved, new_school, tmp_path):
    school = new_school()
    school.deny("earlier.test")
    (school.folder / "ca").mkdir()
    (school.folder / "ca" / "key").write_text("earlier")
    output = school.do("restore", saved.backup)
    [kept] = school.folder.glob("replaced-*")
    assert str(kept) in output and list(school.rules()) == ["games.test"]
    assert (kept / "ca" / "key").read_text() == "earlier"
    earlier = School(kept)
    if school.settings.database_url:
        earlier = School(tmp_path / "earlier")
        earlier.do("restore", kept / "backup.zip")
    assert list(earlier.rules()) == ["earlier.test"]


def test_a_shared_postgresql_keeps_its_other_tables_and_is_not_restored_in_use(saved, postgresql, tmp_path):
    school = School(tmp_path / "data", postgresql.new_database())
    with school.tables() as (connection, _):
        connection.exec_driver_sql("CREATE TABLE timetable AS SELECT 1 AS lesson")
    with school.tables():
        assert "stop every gateway" in school.run("restore", saved.backup).output
    school.do("restore", saved.backup)
    rewritten(saved.backup, tmp_path / "bad.zip", {"tables/rules.jsonl": '{"id": 1}'})
    assert "nothing was changed" in school.run("restore", tmp_path / "bad.zip").output
    assert len(list(school.folder.glob("replaced-*"))) == 1
    assert school.rows()["timetable"] == ["(1,)"] and list(school.rules()) == ["games.test"]


def test_a_ruined_database_is_replaced_and_kept(saved, tmp_path):
    for name in (FILE_NAME, f"{FILE_NAME}-wal"):
        (tmp_path / name).write_bytes(b"ruined" * 1000)
    school = School(tmp_path)
    assert "cannot be used" in school.run("backup", tmp_path).output and not list(tmp_path.glob("*.zip"))
    school.do("restore", saved.backup)
    assert list(school.rules()) == ["games.test"]
    assert next(tmp_path.glob(f"replaced-*/{FILE_NAME}")).read_bytes() == b"ruined" * 1000


def test_files_restored_by_root_belong_to_the_gateway(saved, tmp_path):
    if os.geteuid():
        missing("only root can give files away")
    os.chown(tmp_path, 12345, 12345)
    School(tmp_path).do("restore", saved.backup)
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {12345}


def rewritten(source, target, members=None, **about):
    """A member given as None is left out of the archive, but not out of its manifest."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        contents = {name: old.read(name) for name in old.namelist() if name != MANIFEST} | (members or {})
        manifest = json.loads(old.read(MANIFEST)) | {"members": list(contents)} | about
        for name, content in (contents | {MANIFEST: json.dumps(manifest)}).items():
            if content is not None:
                new.writestr(name, content)


def flipped(source, target):
    rewritten(source, target)
    target.write_bytes(target.read_bytes().replace(b"games.test", b"gamez.test"))


DAMAGED, LATER = "is damaged, or is not a POESIA backup", "later release"
FAULTS = {
    "empty": (lambda _, file: file.touch(), DAMAGED),
    "cut short": (lambda good, file: file.write_bytes(good.read_bytes()[:-100]), DAMAGED),
    "one letter changed": (flipped, DAMAGED),
    "another ZIP": (lambda _, file: zipfile.ZipFile(file, "w").close(), DAMAGED),
    "a table missing": (lambda *files: rewritten(*files, {"tables/rules.jsonl": None}), DAMAGED),
    "a path that climbs": (lambda *files: rewritten(*files, {"files/ca/../../../x.toml": "x"}), DAMAGED),
    "a later format": (lambda *files: rewritten(*files, format=2), LATER),
    "a later schema": (lambda *files: rewritten(*files, schema="999"), LATER),
    "a bad row": (lambda *files: rewritten(*files, {"tables/rules.jsonl": '{"id": 1}'}), "cannot be loaded"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_archive_is_refused_and_changes_nothing(saved, tmp_path, fault):
    (spoil, complaint), school = FAULTS[fault], School(tmp_path / "data")
    school.deny("earlier.test")
    spoil(saved.backup, tmp_path / "bad.zip")
    result = school.run("restore", tmp_path / "bad.zip")
    assert result.exit_code == 2 and complaint in result.output
    assert list(school.rules()) == ["earlier.test"]
    assert [path.name for path in school.folder.iterdir() if FILE_NAME not in path.name] == []


def test_a_restore_and_a_gateway_keep_each_other_out(saved, tmp_path):
    with held_by_gateway(tmp_path):
        assert "stop it first" in School(tmp_path).run("restore", saved.backup).output
    with (
        held_by_restore(tmp_path),
        pytest.raises(PoesiaError, match="being restored"),
        held_by_gateway(tmp_path),
    ):
        pass


def test_a_running_gateway_is_backed_up_but_not_restored(gateway, saved, tmp_path):
    running = School(gateway.data_dir)
    running.do("backup", tmp_path / "b.zip")
    School(tmp_path / "copy").do("restore", tmp_path / "b.zip")
    assert (tmp_path / "copy" / "ca" / gateway.ca.name).read_bytes() == gateway.ca.read_bytes()
    with (
        pytest.raises(PoesiaError),
        held_by_restore(gateway.data_dir),
    ):  # first, to spare the other tests' gateway
        pass
    assert "stop it first" in running.run("restore", saved.backup).output


def test_backup_overwrites_nothing_and_invents_no_school(saved, tmp_path):
    assert "exists already" in saved.run("backup", saved.backup).output
    assert "holds no database" in School(tmp_path / "typo").run("backup", tmp_path).output
    assert list(tmp_path.iterdir()) == []


def test_a_backup_of_the_first_format_and_schema_opens(saved, tmp_path):
    """Spelt out as that release wrote it. Never change it to suit a later one."""
    rule = {"id": 4, "action": "block", "site": "games.test", "page": "", "client": "", "group": ""}
    rule |= {
        "author": "a",
        "created": 1.0,
        "expires": None,
        "schedule": None,
        "locked": True,
        "trusted": False,
    }
    tables = {"installation": {"id": 1, "revision": 9, "secret": "kept", "time_zone": ""}, "rules": rule}
    members = {
        f"tables/{name}.jsonl": json.dumps(tables[name]) if name in tables else "" for name in FIRST_TABLES
    }
    about = {"format": 1, "schema": "1", "release": "0.1.0", "made": 1.0, "last_ids": {"rules": 4}}
    with zipfile.ZipFile(tmp_path / "first.zip", "w") as archive:
        for name, content in (members | {MANIFEST: json.dumps(about | {"members": list(members)})}).items():
            archive.writestr(name, content)
    school = School(tmp_path / "data")
    school.do("restore", tmp_path / "first.zip")
    with contextlib.closing(Database(school.settings)) as database:
        assert database.secret() == "kept"
    assert school.rules() == {"games.test": 4} and school.rows().keys() == saved.rows().keys()
