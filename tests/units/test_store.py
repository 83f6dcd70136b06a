import importlib
import pkgutil
import time
from datetime import date, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from poesia import store
from poesia.core.errors import PoesiaError
from poesia.core.rule import Action, Rule, Schedule
from poesia.core.school import Group
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.store import quarantine
from poesia.store.block_counts import counts_since
from poesia.store.blocks import find_block, log_block, search_blocks
from poesia.store.clock import set_time_zone
from poesia.store.database import Database
from poesia.store.decisions import log_decision
from poesia.store.digest_issues import Issue, Mail, add_issue, issues_of
from poesia.store.digest_readers import Reader, add_reader, all_readers
from poesia.store.digest_sources import Source, add_sources, all_sources
from poesia.store.groups import remove_group, save_group
from poesia.store.handshakes import MOST_HOSTS, failing_hosts, note_failures
from poesia.store.members import Member, all_members, save_members
from poesia.store.personal import erase_records, records_of
from poesia.store.requests import RequestStatus, answer, ask, find_request, last_refusal, waiting_requests
from poesia.store.retention import delete_expired
from poesia.store.rules import add_rule, current_rules
from poesia.store.schema import metadata


@pytest.fixture
def connection(tmp_path):
    with Database.open(Settings(data_dir=tmp_path)).write() as opened:
        yield opened


def test_the_migrations_make_the_schema(connection):
    for module in pkgutil.iter_modules(store.__path__, "poesia.store."):
        importlib.import_module(module.name)
    assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_of_a_later_release_is_refused(tmp_path):
    with Database.open(Settings(data_dir=tmp_path)).write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(PoesiaError, match="later release"):
        Database.open(Settings(data_dir=tmp_path))


def test_a_lasting_rule_replaces_its_like_and_a_timed_one_does_not(connection):
    mornings = Schedule(frozenset({0, 4}), 540, 600)
    add_rule(connection, Rule(Action.ALLOW, "a.test"))
    add_rule(connection, Rule(Action.BLOCK, "a.test"))
    add_rule(connection, Rule(Action.ALLOW, "a.test", expires=time.time() + 60, schedule=mornings))
    assert [(rule.action, rule.schedule) for rule in current_rules(connection)] == [
        ("allow", mornings),
        ("block", None),
    ]


def test_blocks_and_requests_go_after_their_days(connection, monkeypatch):
    verdict = Verdict(
        Action.BLOCK, category="hate", probabilities={"hate": 0.9}, passages=(Quote("…", "hate", 0.9),)
    )
    reference = log_block(connection, "10.0.0.5", "", "http://a.test/?q=1", verdict)
    block = find_block(connection, reference)
    assert (block.address, block.verdict) == ("http://a.test/", verdict)
    ask(connection, block, "http://a.test/?q=1", "")
    later = time.time() + 29.5 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(connection, 30)
    assert find_block(connection, reference)
    delete_expired(connection, 29)
    assert (find_block(connection, reference), find_request(connection, reference)) == (None, None)


def test_failing_handshakes_add_up_and_a_flood_pushes_out_no_real_one(connection):
    note_failures(connection, {"App.test": 3, "not a host": 1})
    note_failures(connection, {"app.test": 2, **{f"h{number}.test": 1 for number in range(2 * MOST_HOSTS)}})
    hosts = failing_hosts(connection)
    assert (hosts[0][:2], len(hosts)) == (("app.test", 5), MOST_HOSTS)


def test_blocks_are_counted_by_the_schools_day(connection, monkeypatch):
    set_time_zone(connection, "Europe/Rome")
    monkeypatch.setattr(time, "time", datetime.fromisoformat("2026-03-27T23:30Z").timestamp)
    for group in ("3B", "3B", "4A"):
        log_block(connection, "p01", group, "http://a.test/", Verdict(Action.BLOCK, Ground.RULE))
    assert counts_since(connection, date(2026, 3, 1), ["3B"]) == {(date(2026, 3, 28), "rule"): 2}


def test_erasing_one_pupil_keeps_the_others_and_unless_asked_their_group(connection):
    for client in ("p01", "p02"):
        save_members(connection, [Member(client, "")])
        reference = log_block(connection, client, "", "http://a.test/", Verdict(Action.BLOCK))
        ask(connection, find_block(connection, reference), "http://a.test/", "")
        log_decision(connection, "technician", "Allowed", client=client)

    def kept(client):
        return {table for table, rows in records_of(connection, client).items() if rows}

    erase_records(connection, "p01", with_settings=False)
    assert kept("p01") == {"members"}
    erase_records(connection, "p01", with_settings=True)
    assert (kept("p01"), kept("p02")) == (set(), {"members", "blocks", "requests", "decisions"})


def asked_in(connection, group, url="http://a.test/"):
    reference = log_block(connection, "p01", group, url, Verdict(Action.BLOCK, Ground.RULE))
    return ask(connection, find_block(connection, reference), url, "")


def test_a_pupil_who_has_moved_asks_the_new_teacher(connection):
    first, again, moved = (asked_in(connection, group) for group in ("5A", "5A", "5B"))
    assert first == again and waiting_requests(connection, ["5B"]) == [moved]


def test_a_move_without_a_name_keeps_the_name(connection):
    save_members(connection, [Member("p01", "5A", "Ada"), Member("p02", "5A", "Bo")])
    save_members(connection, [Member("p01", "5B"), Member("p02", "5B", "Bob")])
    assert sorted(all_members(connection)) == [("p01", "5B", "Ada"), ("p02", "5B", "Bob")]


def test_a_removed_groups_records_are_kept_from_a_new_group_of_that_name(connection):
    other = asked_in(connection, "5A")
    for year in (b"first", b"second"):
        answer(connection, asked_in(connection, "5B"), RequestStatus.REFUSED, "teacher")
        asked_in(connection, "5B")
        quarantine.hold(connection, quarantine.Mail("", (), year), Verdict(Action.BLOCK), ["5A", "5B"])
        remove_group(connection, "5B")

    def seen(groups):
        counts = counts_since(connection, date.min, groups)
        return len(list(search_blocks(connection, 9, groups))), sum(counts.values())

    assert (seen(["5B"]), seen(["5A"]), seen(None)) == ((0, 0), (1, 1), (5, 5))
    assert waiting_requests(connection) == [other]
    assert not last_refusal(connection, asked_in(connection, "5B"))
    assert [set(mail.groups) <= {"", "5A", "5B"} for mail in quarantine.all_held(connection)] == [False] * 2


def test_a_group_takes_its_digest_readers_and_sources_with_it(connection):
    save_group(connection, Group("4B"))
    gone, _ = (add_reader(connection, Reader("Ana", group=group)) for group in ("4B", ""))
    add_issue(connection, Issue(gone, "2026-01-05", 0, {}, Mail.SENT), [])
    add_sources(connection, [Source("https://a.test/", group="4B"), Source("https://b.test/")])
    remove_group(connection, "4B")
    assert [reader.group for reader in all_readers(connection)] == [""]
    assert [source.group for source in all_sources(connection)] == [None]
    assert issues_of(connection, gone) == []


@pytest.mark.parametrize(("keep_days", "kept"), [(1, 1), (30, 2), (10**9, 3)])
def test_old_digests_go_though_the_digest_never_runs(connection, keep_days, kept):
    for age in (10, 20, 40):
        add_issue(connection, Issue(1, str(date.today() - timedelta(age)), 0, {}, Mail.SENT), [])
    delete_expired(connection, keep_days)
    assert len(issues_of(connection, 1)) == kept
