"""What each answer opens, for whom, and what it teaches."""

import time
from contextlib import closing
from datetime import datetime
from urllib.parse import urlsplit

import pytest

from poesia.core.learning import SUBJECT
from poesia.core.report import Report
from poesia.core.rule import Action
from poesia.core.settings import Settings
from poesia.core.verdict import Verdict
from poesia.store.blocks import log_block
from poesia.store.database import Database
from poesia.store.decisions import latest_decisions
from poesia.store.learning import latest_corrections
from poesia.store.school import read_school
from support.gateway import eventually
from support.pages import BAD, OK, RUDE
from support.staff import ask, message


def stored(gateway, work):
    with closing(Database(Settings(data_dir=gateway.data_dir))) as database, database.write() as connection:
        return work(connection)


def test_a_site_opens_with_the_page_asked_for_but_not_its_other_pornography(teacher, group, pupil, origin):
    asked, rude, bad = (origin.publish(body, host="site.origin.test") for body in (BAD, RUDE, BAD))
    teacher.do("/requests", references=ask(pupil, asked), answer="allowed", where="site")
    eventually(lambda: pupil.status(asked) == 200)
    assert (pupil.status(rude), pupil.status(bad)) == (200, 403)
    teacher.do("/requests", references=ask(pupil, bad), answer="allowed", where="trusted")
    eventually(lambda: pupil.status(origin.publish(BAD, host="site.origin.test")) == 200)


def test_a_yes_for_the_class_also_overrules_a_denial_for_the_pupil_who_asked(
    gateway, teacher, group, pupil, origin
):
    url = origin.publish(RUDE, host="class.origin.test")
    gateway.poesia("deny", "class.origin.test", "--client", pupil.address)
    teacher.do("/requests", references=ask(pupil, url), answer="allowed", who="group")
    eventually(lambda: pupil.status(url) == 200)
    assert gateway.pupil().status(url) == 403


def test_when_each_permission_ends(gateway, teacher, group, pupil, origin):
    def end_of(length):
        teacher.do("/requests", references=ask(pupil, origin.publish(BAD)), answer="allowed", length=length)
        return stored(gateway, read_school).rules[0].expires

    before = time.time()
    assert before + 3600 <= end_of("lesson") <= time.time() + 3600
    midnight = datetime.fromtimestamp(end_of("today"), stored(gateway, read_school).time_zone)
    assert (midnight.hour, midnight.minute) == (
        0,
        0,
    ) and before < midnight.timestamp() <= time.time() + 25 * 3600
    assert end_of("always") is None


def test_only_what_the_teacher_saw_is_answered_and_only_once(teacher, group, pupil, origin):
    seen, later = ask(pupil, origin.publish(BAD)), ask(pupil, origin.publish(BAD))
    teacher.do("/requests", references=seen, answer="refused")
    assert later in teacher.get("/").text
    assert "already been answered" in message(teacher.post("/requests", references=seen, answer="allowed"))


@pytest.mark.parametrize(("judgement", "lessons"), [("", []), ("wrong", ["The filter was wrong"])])
def test_a_judgement_counts_once_a_page_and_an_exception_not_at_all(
    gateway, admin, teacher, group, pupil, origin, judgement, lessons
):
    url, classmate = origin.publish(RUDE), gateway.pupil()
    admin.do("/pupils", client=classmate.address, group=group)
    references = f"{ask(pupil, url)} {ask(classmate, url)}"
    teacher.do("/requests", references=references, answer="allowed", judgement=judgement)
    decisions = [
        each
        for each in stored(gateway, lambda c: latest_decisions(c, 9))
        if each.subject.endswith(urlsplit(url).path)
    ]
    assert {each.account for each in decisions if each.action == "Allowed"} == {teacher.name}
    assert [each.action for each in decisions if "filter" in each.action] == lessons


def test_a_judgement_reaches_the_learning(gateway, teacher, group):
    reports = {SUBJECT: Report(SUBJECT, measures={"0": 1.0})}
    verdict = Verdict(Action.BLOCK, category="violence", probabilities={"violence": 0.6}, reports=reports)
    reference = stored(gateway, lambda c: log_block(c, "p01", group, "https://history.test/war", verdict))
    teacher.do(f"/why/{reference}", judgement="wrong")
    latest = stored(gateway, latest_corrections)[0]
    assert (latest.site, latest.was_right, latest.teacher) == ("history.test", False, teacher.name)


def test_a_refused_or_pornographic_page_does_not_ride_on_another(teacher, group, pupil, origin):
    plain, refused, adult = (origin.publish(body, host="row.origin.test") for body in (RUDE, RUDE, BAD))
    teacher.do("/requests", references=ask(pupil, refused), answer="refused")
    references = [ask(pupil, url) for url in (plain, refused, adult)]
    queue = teacher.get("/").text
    assert [f'id="page-{each}" checked' in queue for each in references] == [True, False, False]
    assert f"Refused before, by {teacher.name}" in queue


def test_a_lesson_lies_over_a_timed_denial_and_names_a_pupils_own(admin, pupil, origin):
    group, url = admin.make_group(pupil), origin.publish(OK, host="other.test")
    admin.do("/sites", sites="*", action="block", who=f"group:{group}", length="three-hours")
    admin.do("/sites", sites="denied.test", action="block", who="client", client=pupil.address)
    said = admin.do("/lesson", group=group, sites="other.test denied.test")
    assert "still win: denied.test, denied" in said and pupil.status(url) == 200
    assert "Every site is closed" in admin.do("/lesson/end", group=group)
    assert pupil.status(url) == 403
    admin.do("/lesson/end", group=group)  # the page now shows that denial, as a lesson with no sites
    assert pupil.status(url) == 200
