"""Who is told, who is not, and that the telling survives faults."""

import json
import sqlite3
import time

from poesia.store.database import FILE_NAME
from poesia.store.safeguarding_schema import alert_mail
from support.gateway import eventually
from support.pages import OK
from support.safeguarding import ABUSE, DESPAIR, case_with, mailed, open_cases
from support.staff import message

URGENT = "POESIA: Urgent safeguarding alert"


def bring_mail_forward(database):
    with database.write() as connection:
        connection.execute(alert_mail.update().where(alert_mail.c.due.is_not(None)).values(due=time.time()))


def test_only_leads_see_an_alert(admin, lead, pupil, search):
    group = admin.make_group()
    admin.do("/pupils", client=pupil.address, name="Year nine tablet", group=group)
    teacher = admin.make_teacher(group)
    pages = ["/blocks/export", f"/pupils/records/export?whose={pupil.address}"]
    before = admin.get(pages[0]).text
    pupil.get(search(DESPAIR))
    case = case_with(lead, "Year nine tablet")
    for staff in (admin, teacher):
        assert [staff.get(path).status for path in ("/alerts", case, "/history")] == [403] * 3
        assert staff.post(case, action="closed", seen="1").status == 403
        assert "wait for an answer" not in staff.get("/").text
    assert "wait for an answer: 1" in lead.get("/").text
    assert admin.get(pages[0]).text == before
    assert {kind for kind, rows in json.loads(admin.get(pages[1]).text).items() if rows} <= {
        "person",
        "decisions",
    }
    assert "kill" not in admin.get("/decisions/export").text and "concern" not in admin.get("/metrics").text
    assert "Minutes to the first" in lead.get("/review").text
    assert "Minutes to the first" not in admin.get("/review").text

    admin.do(f"/pupils/records/erase?whose={pupil.address}", sure="on", has_left="on")
    assert "Year nine tablet" in lead.get(case).text


def test_only_an_administrator_names_a_lead_and_it_is_recorded(admin, lead):
    assert lead.post("/safeguarding/leads", account=admin.name, email="a@school.test").status == 403
    assert "one mail address" in message(admin.post("/safeguarding/leads", account=admin.name, email="a, b"))
    other = admin.make_teacher()
    admin.do("/safeguarding/leads", account=other.name, email="other@school.test")
    admin.post("/accounts/link", account=other.name)
    assert f"Named a safeguarding lead</b> {other.name}" in admin.get("/decisions").text
    for action in ("Named a safeguarding lead", "Made a password link"):
        assert f"{action}</b> {other.name}" in lead.get("/history").text
    admin.do("/accounts/remove", account=other.name)
    assert admin.make_teacher(name=other.name).get("/alerts").status == 403


def test_a_case_cannot_be_closed_over_an_unread_alert(lead, pupil, search):
    pupil.get(search(DESPAIR))
    case = case_with(lead, DESPAIR)
    pupil.get(search(ABUSE))
    assert case_with(lead, ABUSE) == case
    refused = lead.post(case, action="closed", seen="1", note="My long note")
    assert "A new alert has joined" in message(refused) and "My long note" in refused.text
    lead.do(case, action="closed", seen="2")
    pupil.get(search(DESPAIR))
    [later] = eventually(lambda: open_cases(lead))
    assert later != case and ABUSE in lead.get(later).text


def test_an_alert_outlives_a_mail_outage_and_a_restart_and_then_goes_to_the_deputy(
    gateway, admin, lead, database, mail, pupil, search
):
    mail.answer = "451 Try later"
    pupil.get(search(DESPAIR))
    eventually(lambda: "Mail is not reaching" in admin.get("/").text)
    assert "Try later" in lead.get(case_with(lead, DESPAIR)).text
    assert "kill" not in gateway.output and pupil.address not in gateway.output
    gateway.stop()
    mail.answer = "250 OK"
    gateway.start()
    eventually(lambda: mailed(mail) == [("lead", URGENT)], 60)
    eventually(lambda: "Mail is not reaching" not in admin.get("/").text)
    bring_mail_forward(database)
    eventually(lambda: len(mail.messages) == 2)
    assert mailed(mail)[1] == ("deputy", "POESIA: An urgent safeguarding alert has not been answered")


def test_an_alert_waits_for_a_locked_database(gateway, lead, mail, pupil, search):
    with sqlite3.connect(gateway.data_dir / FILE_NAME, isolation_level=None) as lock:
        lock.execute("BEGIN IMMEDIATE")
        assert "An adult will be told" in pupil.get(search(DESPAIR)).text
        eventually(lambda: "wait in memory" in gateway.output)
    lock.close()
    assert case_with(lead, DESPAIR)
    eventually(lambda: ("lead", URGENT) in mailed(mail))


def test_a_test_alert_reaches_leads_and_deputies_in_their_language(admin, lead, mail):
    admin.do(
        "/safeguarding/leads", account="deputy", role="deputy", email="deputy@school.test", language="fr"
    )
    admin.do("/safeguarding/test")
    eventually(lambda: "took the mail for deputy" in admin.get("/safeguarding").text)
    assert mailed(mail) == [
        ("lead", "POESIA: Test of the safeguarding alerts"),
        ("deputy", "POESIA: Essai des alertes de protection"),
    ]
    lead.do(case_with(lead, "only a test"), action="closed", seen="1")
    assert ">Acknowledged<" in admin.get("/safeguarding").text


def test_history_is_off_until_asked_for_and_each_look_is_recorded(admin, lead, pupil, origin, search):
    group, look = admin.make_group(pupil), {"whose": pupil.address, "reason": "A parent called"}
    pupil.get(search("before"))
    assert lead.post("/safeguarding/history", groups=group).status == 403
    admin.do("/safeguarding/history", groups=group)
    assert "keeps a list of your pages" in pupil.get("http://poesia.internal/.poesia/privacy").text
    url = origin.publish(OK)
    pupil.get(origin.publish(OK), {"Accept": "image/*", "Referer": url})
    pupil.get(f"{url}?token=secret")
    pupil.get(search("rivers of spain"))
    eventually(lambda: "rivers of spain" in lead.post("/history", **look).text)
    kept = json.loads(lead.post("/history/export", **look).text)["history"]
    assert [(step["search"], "?" in step["address"]) for step in kept] == [
        ("rivers of spain", False),
        ("", False),
    ]
    assert "Say why" in message(lead.post("/history", whose=pupil.address))
    assert "record</b> A parent called" in lead.get("/history").text
    assert "A parent called" not in admin.get("/decisions").text
    assert "rivers" not in admin.get(f"/pupils/records/export?whose={pupil.address}").text
    lead.do("/history/erase", sure="on", **look)
    assert "No pages or searches are kept" in lead.post("/history", **look).text
    admin.do(f"/groups/remove?group={group}")
    assert "History is off" in lead.get("/history").text
