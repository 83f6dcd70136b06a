import importlib
import pkgutil
import time
from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from poesia import store
from poesia.core.errors import PoesiaError
from poesia.core.people import Person
from poesia.core.rule import Action, Rule, Schedule
from poesia.core.school import Group
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.store import quarantine
from poesia.store.accounts import Account, all_accounts, save_account
from poesia.store.block_counts import counts_between
from poesia.store.blocks import find_block, log_block, search_blocks
from poesia.store.clock import DAY, believed_time, set_time_zone
from poesia.store.database import Database
from poesia.store.decisions import log_decision
from poesia.store.digest_issues import Issue, Mail, add_issue, issues_of
from poesia.store.digest_readers import Reader, add_reader, all_readers
from poesia.store.digest_sources import Source, add_sources, all_sources
from poesia.store.groups import remove_group, rename_group, save_group
from poesia.store.handshakes import MOST_HOSTS, failing_hosts, note_failures
from poesia.store.people import all_people, save_people
from poesia.store.personal import erase_records, records_of
from poesia.store.requests import RequestStatus, answer, ask, find_request, last_refusal, waiting_requests
from poesia.store.retention import delete_expired
from poesia.store.rules import add_rule, current_rules
from poesia.store.schema import metadata
from poesia.store.school import read_school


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


def test_a_rule_lies_over_the_others_and_a_repeated_one_is_kept_once(connection):
    mornings = Schedule(frozenset({0, 4}), 540, 600)
    add_rule(connection, Rule(Action.ALLOW, "a.test"))
    add_rule(connection, Rule(Action.BLOCK, "a.test"))
    add_rule(connection, Rule(Action.BLOCK, "a.test"))
    add_rule(connection, Rule(Action.ALLOW, "a.test", expires=time.time() + 60, schedule=mornings))
    assert [(rule.action, rule.schedule) for rule in current_rules(connection)] == [
        ("allow", mornings),
        ("block", None),
        ("allow", None),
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
    assert counts_between(connection, date(2026, 3, 1), date.max, ["3B"]) == {(date(2026, 3, 28), "rule"): 2}


def blocked(connection, client):
    return find_block(connection, log_block(connection, client, "", "http://a.test/", Verdict(Action.BLOCK)))


def kept(connection, who):
    return {table: len(rows) for table, rows in records_of(connection, who).items() if rows}


def test_erasing_one_pupil_keeps_the_others_and_unless_asked_their_group(connection):
    for person in save_people(connection, [Person("", "", (client,)) for client in ("p01", "p02")]):
        ask(connection, blocked(connection, person.label), "http://a.test/", "")
        log_decision(connection, "technician", "Allowed", who=person.id)
    erase_records(connection, 1, with_settings=False)
    assert kept(connection, 1) == {"person": 1}
    erase_records(connection, 1, with_settings=True)
    assert list(all_people(connection)) == [2]
    assert set(kept(connection, 2)) == {"person", "blocks", "requests", "decisions"}


def test_a_record_and_a_permission_stay_with_whoever_held_the_device(connection):
    before = blocked(connection, "10.0.0.5")
    first, second = save_people(connection, [Person("A", "", ("10.0.0.5",)), Person("B", "", ("p02",))])
    firsts = blocked(connection, "10.0.0.5")
    for action in Action:
        add_rule(connection, Rule(action, f"{action}.test", client="10.0.0.5"))
    save_people(connection, [replace(second, clients=("p02", "10.0.0.5"))])
    blocks = (before, firsts, blocked(connection, "10.0.0.5"))
    assert [find_block(connection, each.reference).who for each in blocks] == [
        "10.0.0.5",
        first.id,
        second.id,
    ]
    assert {rule.action: rule.who for rule in current_rules(connection)} == {
        "allow": first.id,
        "block": "10.0.0.5",
    }


def test_what_a_sign_in_did_before_it_was_listed_is_its_owners(connection):
    blocked(connection, "p01")
    add_rule(connection, Rule(Action.BLOCK, "a.test", client="p01"))
    [person] = save_people(connection, [Person("A", "", ("p01@school.test",))])
    assert (kept(connection, person.id), kept(connection, "p01")) == (
        {"person": 1, "blocks": 1, "rules": 1},
        {},
    )


def test_export_and_erasure_cover_mail_and_the_digest_and_no_namesake(connection):
    twins = [Person("Ana Gil", "5A", ("p01", "ana@school.test")), Person("Ana Gil", "5B", ("p02",))]
    ana, twin = save_people(connection, twins)
    for sender, *recipients in (
        ("a@outside.test", "Ana@school.test"),
        ("a@outside.test", "p01+x@school.test", "p02@school.test"),
        ("p01@school.test", "a@outside.test"),
        ("p01@outside.test", "p02@school.test"),
    ):
        quarantine.hold(connection, quarantine.Mail(sender, tuple(recipients), b""), Verdict(Action.BLOCK))
    for reader in (("A.", "ana@school.test", "5B"), ("ana gil", "", "5A"), ("Ana Gil", "", "5B")):
        add_reader(connection, Reader(*reader))
    assert kept(connection, ana.id) == {"person": 1, "held_mail": 3, "digest": 2}
    assert "p02" not in str(records_of(connection, ana.id))
    erased = erase_records(connection, ana.id, with_settings=False)
    assert (erased["held_mail"], erased["digest"], kept(connection, ana.id)) == (3, 2, {"person": 1})
    assert kept(connection, twin.id) == {"person": 1, "held_mail": 2, "digest": 1}
    for held in list(quarantine.all_held(connection)):
        quarantine.release(connection, held.digest)
        assert quarantine.claim_next_due(connection, 60).digest() == held.digest


@pytest.mark.parametrize("clients", [("maria",), ("maria", "parent@school.test", "parent@outside.test")])
def test_a_strangers_mail_to_another_child_is_not_a_pupils_record(connection, clients):
    [maria, _] = save_people(connection, [Person("Maria", "", clients[:2]), Person("Bo", "", clients[2:])])
    for sender in ("maria@outside.test", "maria@school.test"):
        quarantine.hold(connection, quarantine.Mail(sender, ("p02@school.test",), b""), Verdict(Action.BLOCK))
    erase_records(connection, maria.id, with_settings=False)
    assert [mail.sender for mail in quarantine.all_held(connection)] == ["maria@outside.test"]


def test_a_leavers_permissions_do_not_wait_at_the_device_for_its_next_holder(connection):
    for action in Action:
        add_rule(connection, Rule(action, f"{action}.test", client="10.0.0.5"))
    [leaver] = save_people(connection, [Person("A", "", ("10.0.0.5",))])
    assert erase_records(connection, leaver.id, with_settings=True)["rules"] == 1
    assert [rule.site for rule in current_rules(connection)] == ["block.test"]


def test_a_pupils_digest_moves_with_them(connection):
    ana, _ = save_people(connection, [Person("Ana Gil", "7A", ("p01",)), Person("Bo Li", "7A", ("p02",))])
    for reader in (
        ("A.", "p01@school.test", "7A"),
        ("Ana Gil", "", "7A"),
        ("Ana Gil", "", "Club"),
        ("Bo Li", "", "7A"),
    ):
        add_reader(connection, Reader(*reader))
    save_people(connection, [replace(ana, group="5A")])
    assert [reader.group for reader in all_readers(connection)] == ["5A", "5A", "Club", "7A"]


def test_a_renamed_group_keeps_all_that_names_it(connection):
    save_group(connection, Group("5A", "primary"))
    save_people(connection, [Person("A", "5A", ("p01",))])
    save_account(connection, Account("teacher", groups=("5A",)))
    add_rule(connection, Rule(Action.BLOCK, "a.test", group="5A"))
    add_reader(connection, Reader("A", group="5A"))
    add_sources(connection, [Source("https://a.test/", group="5A")])
    quarantine.hold(connection, quarantine.Mail("", (), b""), Verdict(Action.BLOCK), ["5A"])
    asked_in(connection, "5A")
    rename_group(connection, "5A", "6A")
    school = read_school(connection)
    named = [*school.rules, *school.people.values(), *all_readers(connection), *all_sources(connection)]
    assert {
        each.group for each in (*named, *waiting_requests(connection), *search_blocks(connection, 9))
    } == {"6A"}
    assert [list(each.groups) for each in (*all_accounts(connection), *quarantine.all_held(connection))] == [
        ["6A"]
    ] * 2
    assert (school.groups["6A"].preset, len(counts_between(connection, date.min, date.max, ["6A"]))) == (
        "primary",
        1,
    )


@pytest.mark.parametrize(("hours_wrong", "is_kept"), [(1, True), (60, True), (80, False)])
def test_a_leap_of_the_clock_is_believed_only_after_some_days(connection, monkeypatch, hours_wrong, is_kept):
    def sweep_at(moment):
        monkeypatch.setattr(time, "time", lambda: moment)
        delete_expired(connection, 30, believed_time(connection))

    sweep_at(start := time.time())
    blocked(connection, "p01")
    quarantine.hold(connection, quarantine.Mail("", ("p01@school.test",), b""), Verdict(Action.BLOCK))
    add_rule(connection, Rule(Action.BLOCK, "a.test", client="p01", expires=start + 7 * DAY))
    for hour in range(0, hours_wrong, 4):
        sweep_at(start + 40 * DAY + hour * 3600)
    assert (
        bool(read_school(connection).rules) is is_kept
    )  # a running gateway has it when the clock is put right
    sweep_at(start + hours_wrong * 3600)
    assert kept(connection, "p01") == ({"blocks": 1, "held_mail": 1, "rules": 1} if is_kept else {})
    assert believed_time(connection) == time.time()


def asked_in(connection, group, url="http://a.test/"):
    reference = log_block(connection, "p01", group, url, Verdict(Action.BLOCK, Ground.RULE))
    return ask(connection, find_block(connection, reference), url, "")


def test_a_pupil_who_has_moved_asks_the_new_teacher(connection):
    first, again, moved = (asked_in(connection, group) for group in ("5A", "5A", "5B"))
    assert first == again and waiting_requests(connection, ["5B"]) == [moved]


def test_a_removed_groups_records_are_kept_from_a_new_group_of_that_name(connection):
    other = asked_in(connection, "5A")
    for year in (b"first", b"second"):
        answer(connection, asked_in(connection, "5B"), RequestStatus.REFUSED, "teacher")
        asked_in(connection, "5B")
        quarantine.hold(connection, quarantine.Mail("", (), year), Verdict(Action.BLOCK), ["5A", "5B"])
        remove_group(connection, "5B")

    def seen(groups):
        counts = counts_between(connection, date.min, date.max, groups)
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
