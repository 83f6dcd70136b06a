"""How alerts join cases, when they are mailed, and how long they are kept, on both databases."""

import time

import pytest
from aiosmtpd.controller import Controller

from poesia.core.helplines import Helpline
from poesia.core.settings import Settings
from poesia.store import cases
from poesia.store.alert_mail import change_mail, mail_of
from poesia.store.cases import HOUR, MOST_AN_HOUR, Alert, Pupil, Status
from poesia.store.history import Step, add_step, history_of, keep_history_for
from poesia.store.retention import delete_expired
from poesia.store.safeguarding import (
    HelpPage,
    Lead,
    read_help_page,
    read_safeguarding,
    remove_lead,
    save_help_page,
    save_lead,
)
from poesia.webadmin.safeguarding.mailing import send_due
from support.gateway import free_port

WAIT = 900


@pytest.fixture(autouse=True)
def _lead(database):
    with database.write() as connection:
        save_lead(connection, Lead("lead", "lead@school.test"))


@pytest.fixture
def connection(database):
    with database.write() as opened:
        yield opened


def alert(connection, at, words, is_urgent=False, kind="self-harm", who="pupil1"):
    return cases.raise_alert(connection, Pupil(who, who), Alert(at, kind, is_urgent, words), WAIT)


def due(connection, number):
    return [(mail.due, mail.to_deputies) for mail in mail_of(connection, number)]


def move(connection, number, status, at):
    cases.move_case(connection, cases.find_case(connection, number), status, at)


def test_mild_alerts_are_mailed_after_an_hour_and_the_third_is_urgent(connection):
    number = alert(connection, 1, "one")
    assert (
        alert(connection, 2, "one")
        == alert(connection, 3, "two")
        == number
        != alert(connection, 3, "two", who="b")
    )
    assert due(connection, number) == [(1 + HOUR, False)]
    alert(connection, 4, "three")
    alert(connection, 5, "four")
    assert due(connection, number) == [(4, False), (4 + WAIT, True)]


def test_an_answer_stops_the_mail_and_a_further_alert_starts_it_again(connection):
    number = alert(connection, 1, "one", is_urgent=True)
    move(connection, number, Status.ACKNOWLEDGED, 2)
    assert due(connection, number) == []
    alert(connection, 3, "two")
    assert cases.count_unanswered(connection) == 1 and due(connection, number) == [
        (3, False),
        (3 + WAIT, True),
    ]


def test_a_further_alert_is_mailed_although_earlier_mail_went_unanswered(connection):
    number = alert(connection, 1, "one", is_urgent=True)
    for mail in mail_of(connection, number):
        change_mail(connection, mail, due=None, sent=mail.due)
    alert(connection, HOUR, "", is_urgent=True, kind="talk")
    alert(connection, HOUR + 1, "two", is_urgent=True)
    assert due(connection, number)[2:] == [(HOUR, False), (HOUR + WAIT, True)]


def test_a_flood_of_one_kind_keeps_out_no_other_kind(connection):
    for each in range(MOST_AN_HOUR):
        number = alert(connection, each, str(each), is_urgent=True)
    alert(connection, 100, "other", is_urgent=True, kind="abuse")
    assert cases.alerts_in(connection, [number])[number][0].words == "other"


def test_a_flood_is_cut_short_but_keeps_out_nothing_graver(connection):
    for each in range(MOST_AN_HOUR + 5):
        number = alert(connection, each, str(each))
    alert(connection, 100, "grave", is_urgent=True)
    alert(connection, 101, "", is_urgent=True, kind="talk")
    assert len(cases.alerts_in(connection, [number])[number]) == MOST_AN_HOUR + 2


def test_closed_cases_expire_and_open_ones_only_once_there_is_no_lead(connection):
    old, recent, still_open = (alert(connection, 1, "words", who=who) for who in "abc")
    move(connection, old, Status.CLOSED, 10)
    move(connection, recent, Status.CLOSED, 30)
    cases.expire_cases(connection, 20)
    assert {case.id for case in cases.all_cases(connection)} == {recent, still_open}
    assert cases.alerts_in(connection, [old]) == {old: []}
    remove_lead(connection, "lead")
    cases.expire_cases(connection, 40)
    assert alert(connection, 50, "words") is None and cases.all_cases(connection) == []


def test_one_bad_address_keeps_no_mail_from_the_others_on_a_relay_without_tls(database):
    class Relay:
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 No such user" if address.startswith("gone") else "250 OK"

        async def handle_DATA(self, server, session, envelope):
            reached.extend(envelope.rcpt_tos)
            return "250 OK"

    reached, relay = [], Controller(Relay(), "127.0.0.1", free_port(), ready_timeout=60)
    with database.write() as connection:
        save_lead(connection, Lead("gone", "gone@school.test"))
        number = alert(connection, time.time(), "words", is_urgent=True)
    relay.start()
    try:
        send_due(Settings(alert_smtp=f"smtp://name:secret@127.0.0.1:{relay.port}"), database)
        assert reached == []  # a password never travels in the clear
        with database.write() as connection:
            change_mail(connection, mail_of(connection, number)[0], due=1)
        send_due(Settings(alert_smtp=f"smtp://127.0.0.1:{relay.port}"), database)
    finally:
        relay.stop()
    with database.read() as connection:
        mail = mail_of(connection, number)[0]
    assert reached == ["lead@school.test"] and mail.told == ["lead"] and mail.due and "550" in mail.error


def test_history_and_the_help_page_are_kept_and_history_expires(connection):
    page = HelpPage("FR", False, (Helpline("Our line", "0100", "line.test"),), "Room 4")
    save_help_page(connection, page)
    keep_history_for(connection, ["3B"])
    assert read_help_page(connection) == page and read_safeguarding(connection).history_groups == {"3B"}
    old, new = (
        Step(time.time() - 31 * 86400, "https://a.test/", ""),
        Step(time.time(), "https://b.test/", "tides"),
    )
    for step in (old, new):
        add_step(connection, "pupil1", "3B", step)
    assert history_of(connection, "pupil1", before=new.time) == [old]
    delete_expired(connection, 30)
    assert history_of(connection, "pupil1") == [new]
