"""Releases, notices and reminders, with a mail server that answers as each test tells it to."""

import time
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from poesia.channels.mail import holding, notices
from poesia.channels.mail.relay import NotRelayed, relay
from poesia.core.rule import Action
from poesia.core.school import School
from poesia.core.settings import Endpoint, Settings
from poesia.core.verdict import Verdict
from poesia.store import quarantine
from poesia.store.clock import DAY
from poesia.store.database import Database
from poesia.store.quarantine import Mail
from poesia.webadmin.services import Services
from support.gateway import free_port
from support.staff import administrator

MAIL = Mail(
    "someone@outside.test", ("a@school.test", "b@school.test", "c@school.test"), b"Subject: Hi\r\n\r\n"
)
HATE = Verdict(Action.BLOCK, category="hate")


class Server:
    def __init__(self):
        self.endpoint, self.answers, self.reached = Endpoint("127.0.0.1", free_port()), {}, []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.answers:
            envelope.rcpt_tos.append(address)
        return self.answers.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.reached += envelope.rcpt_tos
        return "250 OK"


@pytest.fixture
def server():
    controller = Controller(handler := Server(), "127.0.0.1", handler.endpoint.port, ready_timeout=60)
    controller.start()
    yield handler
    controller.stop()


@pytest.fixture
def database(tmp_path, monkeypatch):
    for module in (holding, notices):
        monkeypatch.setattr(module, "RETRY_SECONDS", 1000)
    database = Database.open(Settings(data_dir=tmp_path))
    write(database, quarantine.hold, MAIL, HATE)
    return database


@pytest.fixture
def office(database, server):
    gate, settings = (
        SimpleNamespace(school=SimpleNamespace(current=School())),
        Settings(smtp_staff="it@school.test"),
    )
    return notices.Notices(Services(settings, database, gate, "secret", None), server.endpoint)


def write(database, change, *arguments, **options):
    with database.write() as connection:
        return change(connection, *arguments, **options)


def test_a_release_reaches_each_recipient_once_whatever_the_others_do(database, server):
    server.answers = {"b@school.test": "452 4.2.2 Full", "c@school.test": "550 5.1.1 Unknown"}
    write(database, quarantine.release, MAIL.digest())
    holding.send_released(database, server.endpoint)
    assert server.reached == ["a@school.test"]
    server.answers = {}
    write(database, quarantine.change_held, MAIL.digest(), due=0)
    holding.send_released(database, server.endpoint)
    held = write(database, quarantine.find_held, MAIL.digest())
    assert (held.due, held.refused) == (None, {"c@school.test": "550 5.1.1 Unknown"})
    write(database, quarantine.release, MAIL.digest())
    holding.send_released(database, server.endpoint)
    assert server.reached == list(MAIL.recipients) and not write(
        database, quarantine.find_held, MAIL.digest()
    )


@pytest.mark.parametrize("answer", ["452 4.2.2 Full", "554 5.7.1 Access denied"])
def test_mail_that_will_be_tried_again_goes_to_nobody_yet(server, answer):
    server.answers = {"b@school.test": answer}
    with pytest.raises(NotRelayed):
        relay(MAIL, "allow", server.endpoint, is_last_try=True)
    assert server.reached == []


@pytest.mark.parametrize("answer", ["452 4.2.2 Full", "554 5.7.1 Access denied"])
def test_each_recipient_gets_one_notice_though_it_takes_two_tries(database, server, office, answer):
    server.answers = {"b@school.test": answer}
    office.tell_recipients()
    server.answers = {}
    write(database, quarantine.change_held, MAIL.digest(), notice_due=0)
    for _ in range(2):
        write(database, quarantine.hold, MAIL, HATE)
        office.tell_recipients()
    assert sorted(server.reached) == list(MAIL.recipients)


def test_staff_are_reminded_once_before_mail_expires(database, server, office):
    office.remind_staff()
    write(database, quarantine.change_held, MAIL.digest(), time=time.time() - 27 * DAY)
    server.answers = {"it@school.test": "452 4.2.2 Full"}
    office.remind_staff()
    assert server.reached == []
    server.answers = {}
    for _ in range(2):
        office.remind_staff()
    assert server.reached == ["it@school.test"]


def test_the_admin_warns_of_expiry_and_never_calls_deleted_what_is_on_its_way(gateway):
    staff, database = administrator(gateway), Database(Settings(data_dir=gateway.data_dir))
    write(database, quarantine.hold, MAIL, HATE, time=time.time() - 27 * DAY)
    assert "will soon be deleted: 1" in staff.get("/sites").text
    staff.do(f"/quarantine/{MAIL.digest()}/release")
    write(database, quarantine.change_held, MAIL.digest(), due=time.time() + 600, is_claimed=True)
    assert staff.do(f"/quarantine/{MAIL.digest()}/delete").startswith("Not deleted")
    write(database, quarantine.note_delivery, MAIL.digest(), ["a@school.test"], {}, "", time.time() + 60)
    assert "already delivered to some" in staff.do(f"/quarantine/{MAIL.digest()}/delete")
