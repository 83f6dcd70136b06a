"""Behind a real Postfix."""

import itertools
import re
import smtplib
import socket
import sqlite3
from contextlib import closing
from email import message_from_bytes, policy
from functools import partial

import pytest

from poesia.channels.mail.mime import LARGEST_MESSAGE
from support.documents import docx
from support.gateway import eventually
from support.groups import make_group
from support.mail import message, nested, winmail
from support.outside import outside_address
from support.pages import BAD_TEXT, OK_TEXT, RUDE_TEXT
from support.postfix import alias, new_address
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
    return recipient, paths(staff, recipient)[0]


def paths(staff, words):
    return re.findall(r'href="(/quarantine/\w+)"', staff.get(f"/quarantine?q={words}").text)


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
        message(attached=("application/ms-tnef", winmail(rtf=BAD_TEXT), "winmail.dat")),
        message(attached=("application/ms-tnef", winmail(attached=("a.docx", docx(BAD_TEXT))))),
    ],
    ids=[
        "subject",
        "one version of two",
        "forwarded",
        "past a limit",
        "winmail.dat",
        "a document in winmail.dat",
    ],
)
def test_harmful_mail_is_held(postfix, raw):
    assert outcome(postfix, postfix.send(bytes(raw))).startswith(HELD)


def test_nothing_is_fetched(postfix, origin):
    url = origin.publish(BAD_TEXT)
    delivered(postfix, postfix.send(bytes(message(f"{OK_TEXT}\n{url}", html=f'<img src="{url}">'))))
    assert not origin.requests_for(url)


def test_each_recipient_gets_their_groups_verdict_behind_an_alias_too(school, postfix):
    teacher, pupil, raw = new_address(), new_address(), bytes(message(RUDE_TEXT))
    make_group(school, "mail staff", "adult", teacher.partition("@")[0])
    with to_filter(postfix) as smtp:
        eventually(lambda: smtp.sendmail("", [teacher], raw) or postfix.inbox(teacher))
    postfix.send(raw, alias(pupil, teacher), sender="both@outside.test")
    eventually(lambda: postfix.inbox(pupil, notices=True))
    assert len(eventually(lambda: [each for each in postfix.inbox(teacher) if b"<both@" in each])) == 1
    assert not postfix.inbox(pupil)


def test_each_recipient_is_told_and_can_ask_and_staff_see_it(postfix, staff):
    recipients = new_address(), new_address()
    _, path = hold(postfix, staff, message(BAD_TEXT, subject="Zebras"), *recipients)
    links = []
    for recipient in recipients:
        (raw,) = eventually(partial(postfix.inbox, recipient, notices=True))
        assert not re.search(b"Zebras|porn|outside.test|A Sender", raw)
        links.append(
            re.search(r"https://\S+", message_from_bytes(raw, policy=policy.default).get_content())[0]
        )
    pupil = Staff(staff.gateway)
    assert "Ask for the message" in pupil.get(links[0]).text and "Asked for" not in staff.get(path).text
    assert 'data-count="/quarantine">' in staff.get("/").text
    assert "no longer held" in pupil.post(links[0] + "x").text
    for _ in range(2):
        pupil.post(links[0])
    assert ["You have asked" in pupil.get(link).text for link in links] == [True, False]
    assert "have asked for: 1" in staff.get("/sites").text
    assert f"Asked for by</span> {recipients[0]}<" in staff.get(path).text
    staff.post(f"{path}/release")
    for recipient in recipients:
        delivered(postfix, recipient)
    eventually(lambda: "have asked for" not in staff.get("/sites").text)


@pytest.mark.parametrize("text", [BAD_TEXT, OK_TEXT], ids=["released", "clean"])
def test_one_who_has_left_keeps_mail_from_nobody_and_is_named(postfix, staff, text):
    pupil, gone = new_address(), new_address().replace("@", "-left@")
    postfix.send(bytes(message(text)), alias(pupil, gone))
    path = eventually(lambda: paths(staff, gone))[0]
    for _ in range(2):
        staff.post(f"{path}/release")
        eventually(lambda: f"The mail server refused {gone}" in staff.get(path).text)
    assert f"Not delivered to {gone}" in staff.get("/quarantine").text
    delivered(postfix, pupil)


def test_staff_find_mail_by_its_author_and_answer_several_at_once(postfix, staff):
    raw = message(BAD_TEXT)
    raw.replace_header("From", "Zoë Bulk <news@elsewhere.test>")
    first, second, third = (hold(postfix, staff, raw)[0] for _ in range(3))
    found = staff.get("/quarantine?q=zoe+bulk").text
    assert "Messages: 3" in found and "Zoë Bulk" in found
    digests = [path.rpartition("/")[2] for each in (first, second, third) for path in paths(staff, each)]
    assert staff.do("/quarantine/delete", mail=digests[:1]) == "Deleted: 1."
    said = staff.do("/quarantine/release", all=digests, every="on")
    assert "Already delivered or deleted: 1." in said and "Released, to be delivered: 2." in said
    assert delivered(postfix, second) and delivered(postfix, third) and not postfix.inbox(first)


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


def test_a_teacher_sees_only_their_groups_copy(school, postfix, staff):
    pupil, raw = new_address(), bytes(message(BAD_TEXT))
    make_group(school, "mail class", "primary", pupil)
    teacher = staff.make_teacher("mail class")
    with to_filter(postfix) as smtp:  # until the filter has heard of the group
        senders = (f"sender{number}@outside.test" for number in itertools.count())
        eventually(
            lambda: smtp.sendmail(next(senders), [pupil], raw) or pupil in teacher.get("/quarantine").text
        )
    _, own = hold(postfix, staff, raw, pupil)
    postfix.send(raw, other := new_address(), pupil, sender="shared@outside.test")
    (theirs,), (shared,) = eventually(lambda: paths(staff, other)), paths(teacher, "shared@")
    assert [teacher.get(each).status for each in (own, shared, theirs)] == [200, 200, 403]
    assert other not in teacher.get(shared).text
    assert [teacher.post(f"{theirs}/{action}").status for action in ("release", "delete")] == [403, 403]
    assert teacher.post("/quarantine/delete", mail=theirs.rpartition("/")[2]).status == 403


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
    ("text", "name", "code"),
    [(f"{OK_TEXT} RIG-CRASH", "crash", 451), (OK_TEXT, "no-mailbox", 550)],
    ids=["a filter fails", "nobody has the address"],
)
def test_mail_that_cannot_be_passed_on_stays_with_the_mail_server(postfix, text, name, code):
    with to_filter(postfix) as smtp, pytest.raises(smtplib.SMTPDataError) as refusal:
        smtp.sendmail("someone@outside.test", [f"{name}@school.test"], bytes(message(text)))
    assert (refusal.value.smtp_code, postfix.inbox(f"{name}@school.test")) == (code, [])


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
