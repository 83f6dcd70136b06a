"""Behind a real Postfix."""

import itertools
import re
import smtplib
import socket
import sqlite3
from contextlib import closing

import pytest

from poesia.channels.mail.mime import LARGEST_MESSAGE
from support.gateway import eventually
from support.groups import make_group
from support.mail import message, nested
from support.outside import outside_address
from support.pages import BAD_TEXT, OK_TEXT, RUDE_TEXT
from support.postfix import new_address
from support.staff import Staff, administrator
from support.tiny_classifier import plain_picture

HELD = "sent (250 2.0.0 Held"


@pytest.fixture(scope="module")
def staff(school):
    return administrator(school)


def outcome(postfix, recipient):
    return eventually(lambda: postfix.outcomes(recipient))[0]


def delivered(postfix, recipient):
    (raw,) = eventually(lambda: postfix.inbox(recipient))
    return raw


def hold(postfix, staff, raw, *recipients):
    """Gives the recipient, and the message's page in the admin."""
    recipient = postfix.send(bytes(raw), *recipients)
    assert outcome(postfix, recipient).startswith(HELD)
    return recipient, re.search(r'href="(/quarantine/\w+)"', staff.get("/quarantine").text)[1]


def to_filter(postfix, source="127.0.0.1"):
    return smtplib.SMTP("127.0.0.1", postfix.filter_port, "test", 60, (source, 0))


def test_clean_mail_arrives_unchanged_but_for_its_verdict(postfix):
    body = f"{OK_TEXT}\n.\n..dots \nPerché sì.\n{'leaf ' * 500}\nX-Poesia-Verdict: quoted\n".encode()
    raw = b"X-Poesia-Verdict: forged\nSubject: Leaves\nContent-Type: text/plain; charset=utf-8\n\n" + body
    recipients = new_address(), new_address()
    postfix.send(raw.replace(b"\n", b"\r\n"), *recipients, sender="")
    for recipient in recipients:
        head, _, arrived = delivered(postfix, recipient).partition(b"\n\n")
        assert arrived == body
        assert re.findall(rb"X-Poesia.*", head) == [b"X-Poesia-Verdict: allow"]
        assert head.startswith(b"Return-Path: <>")


@pytest.mark.parametrize(
    "raw",
    [
        message(subject=BAD_TEXT.splitlines()[-1]),
        message(html=f"<p>{BAD_TEXT}"),
        message(attached=message(BAD_TEXT)),
        nested(40),
    ],
    ids=["subject", "one version of two", "forwarded", "past a limit"],
)
def test_harmful_mail_is_held(postfix, raw):
    assert outcome(postfix, postfix.send(bytes(raw))).startswith(HELD)


def test_nothing_is_fetched(postfix, origin):
    url = origin.publish(BAD_TEXT)
    delivered(postfix, postfix.send(bytes(message(f"{OK_TEXT}\n{url}", html=f'<img src="{url}">'))))
    assert not origin.requests_for(url)


def test_the_strictest_recipient_decides(school, postfix):
    teacher, raw = new_address(), bytes(message(RUDE_TEXT))
    make_group(school, "mail staff", "adult", teacher.partition("@")[0])
    with to_filter(postfix) as smtp:
        eventually(lambda: smtp.sendmail("", [teacher], raw) or postfix.inbox(teacher))
    assert outcome(postfix, postfix.send(raw, new_address(), teacher)).startswith(HELD)


def test_staff_read_held_mail_inertly_and_release_it(postfix, staff):
    raw = message(
        f"{OK_TEXT}\n<script>alert(1)</script> http://link.test/",
        subject="<img src=x> \u202eevil",
        attached=("image/png", plain_picture()),
    )
    recipient, path = hold(postfix, staff, raw)
    shown = staff.get(path).text
    assert "chlorophyll" in shown and "&lt;img src=x&gt;" in shown
    assert not re.search(r'<img|<script>|iVBOR|href="http|\u202e', shown)
    assert Staff(staff.gateway).get(path).status == 303
    assert not postfix.inbox(recipient)
    assert staff.post(f"{path}/release").status == 303
    arrived = delivered(postfix, recipient)
    assert b"X-Poesia-Verdict: released\n" in arrived
    assert arrived.endswith(bytes(raw).partition(b"\r\n\r\n")[2].replace(b"\r\n", b"\n"))
    eventually(lambda: staff.get(path).status == 404)


def test_staff_delete_held_mail(postfix, staff):
    recipient, path = hold(postfix, staff, message(BAD_TEXT))
    assert staff.post(f"{path}/delete").status == 303
    assert (staff.get(path).status, postfix.inbox(recipient)) == (404, [])


def test_a_teacher_sees_only_mail_that_is_all_for_their_groups(school, postfix, staff):
    pupil, raw = new_address(), bytes(message(BAD_TEXT))
    make_group(school, "mail class", "primary", pupil)
    teacher = staff.make_teacher("mail class")
    with to_filter(postfix) as smtp:  # until the filter has heard of the group
        senders = (f"sender{number}@outside.test" for number in itertools.count())
        eventually(
            lambda: smtp.sendmail(next(senders), [pupil], raw) or pupil in teacher.get("/quarantine").text
        )
    _, own = hold(postfix, staff, raw, pupil)
    _, shared = hold(postfix, staff, raw, new_address(), pupil)
    assert (teacher.get(own).status, teacher.get(shared).status) == (200, 403)
    assert [teacher.post(f"{shared}/{action}").status for action in ("release", "delete")] == [403, 403]
    assert shared not in teacher.get("/quarantine").text


def test_a_filter_killed_in_mid_delivery_loses_nothing(school, postfix):
    (process,) = (each for each in school.processes("channels.process") if "mail" in each.cmdline())
    tally = school.data_dir / "scorings"
    tally.unlink(missing_ok=True)
    recipient = postfix.send(bytes(message(f"{OK_TEXT} RIG-COUNT RIG-SLOW")))
    eventually(tally.exists)
    process.kill()
    assert re.match("deferred .*lost connection.* end of data", outcome(postfix, recipient))
    postfix.retry()
    assert b"chlorophyll" in delivered(postfix, recipient)


def test_mail_that_cannot_be_stored_waits_in_postfix(school, postfix):
    with closing(sqlite3.connect(school.data_dir / "poesia.sqlite")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        recipient = postfix.send(bytes(message(BAD_TEXT)))
        assert re.match("deferred .* 451 ", outcome(postfix, recipient))
    postfix.retry()
    eventually(lambda: postfix.outcomes(recipient)[-1].startswith(HELD))


@pytest.mark.parametrize(
    ("text", "also_to"),
    [(f"{OK_TEXT} RIG-CRASH", []), (OK_TEXT, ["-refused@school.test"])],
    ids=["a filter fails", "the relay refuses one recipient"],
)
def test_mail_that_cannot_be_passed_on_is_deferred(postfix, text, also_to):
    recipient = new_address()
    with to_filter(postfix) as smtp, pytest.raises(smtplib.SMTPDataError) as refusal:
        smtp.sendmail("someone@outside.test", [recipient, *also_to], bytes(message(text)))
    assert (refusal.value.smtp_code, postfix.inbox(recipient)) == (451, [])


def test_a_message_past_the_size_limit_is_refused_before_it_is_sent(postfix):
    with to_filter(postfix) as smtp:
        smtp.ehlo()
        assert smtp.mail("someone@outside.test", [f"SIZE={LARGEST_MESSAGE + 1}"])[0] == 552


def test_it_is_no_open_relay(postfix):
    with pytest.raises(smtplib.SMTPRecipientsRefused):
        postfix.send(bytes(message()), "someone@elsewhere.test")
    with to_filter(postfix, outside_address()) as smtp, pytest.raises(smtplib.SMTPSenderRefused):
        smtp.sendmail("someone@outside.test", [new_address()], bytes(message()))


def test_a_web_request_is_hung_up_on(postfix):
    with socket.create_connection(("127.0.0.1", postfix.filter_port), 60) as connection:
        connection.sendall(b"POST / HTTP/1.1\r\nHost: filter\r\n\r\nHELO pupil\r\n")
        assert [line[:3] for line in connection.makefile("rb")] == [b"220", b"500"]


def test_while_postfix_is_down_nothing_is_taken_and_released_mail_is_kept(postfix, staff):
    _, path = hold(postfix, staff, message(BAD_TEXT))
    postfix.stop()
    try:
        with to_filter(postfix) as smtp, pytest.raises(smtplib.SMTPDataError, match="451"):
            smtp.sendmail("someone@outside.test", [new_address()], bytes(message()))
        staff.post(f"{path}/release")
        assert "not yet delivered" in eventually(
            lambda: "did not take it" in (page := staff.get(path).text) and page
        )
    finally:
        postfix.start()
