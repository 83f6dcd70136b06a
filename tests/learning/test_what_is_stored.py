import contextlib
import hashlib
import time
from dataclasses import replace

import pytest

from poesia.core.categories import HATE
from poesia.core.learning import LEARNING, SUBJECT, Subject
from poesia.core.report import Report
from poesia.core.rule import Action
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.store import learning
from poesia.store.blocks import Block
from poesia.store.database import Database
from poesia.store.retention import delete_expired
from poesia.store.revision import revision
from poesia.store.school import read_school

REPORTS = {SUBJECT: Report(SUBJECT, measures={"7": 1.0})}
VERDICT = Verdict(
    Action.BLOCK, Ground.CONTENT, HATE, {HATE: 0.4}, REPORTS, passages=(Quote("quoted", HATE, 1),)
)
BLOCK = Block("ABCDE-FGHJK", 0, "ada", "year-nine", "https://history.test/diary", VERDICT)
FIRST, SECOND = (Subject({"7": 1.0}, 0.2, {HATE: 0.4}, answers, ["history.test"]) for answers in (5, 6))


@pytest.fixture
def connection(tmp_path):
    with (
        contextlib.closing(Database.open(Settings(data_dir=tmp_path))) as database,
        database.write() as opened,
    ):
        yield opened


def in_force(connection):
    return list(read_school(connection).learned.values())


def test_a_page_counts_once_and_names_no_pupil_path_or_passage(connection):
    for pupil in range(30):
        learning.record_judgement(connection, replace(BLOCK, client=f"ada{pupil}"), False, "first")
    learning.record_judgement(connection, BLOCK, True, "second")
    [row] = learning.latest_corrections(connection)
    assert learning.as_correction(row) == ({"7": 1.0}, {HATE: 0.4}, HATE, True, "history.test")
    assert not any(word in repr(row) for word in ("ada'", "year-nine", "diary", "quoted"))


def test_pages_that_differ_only_in_their_query_are_told_apart_by_their_text(connection):
    def judge(vector, was_right):
        verdict = replace(VERDICT, reports={SUBJECT: Report(SUBJECT, measures=vector)})
        learning.record_judgement(connection, replace(BLOCK, verdict=verdict), was_right, "teacher")
        return sorted(row.was_right for row in learning.latest_corrections(connection))

    judge({"7": 1.0}, False)
    released_key = hashlib.sha256(BLOCK.address.encode()).hexdigest()
    connection.execute(learning.corrections.update().values(page=released_key))
    assert judge({"7": 0.6, "8": 0.8}, True) == [False, True]
    assert judge({"7": 0.96, "9": 0.28}, True) == [True, True]  # the first again, a little changed


@pytest.mark.parametrize("change", [{"ground": Ground.SEARCH}, {"ground": Ground.LIST}, {"reports": {}}])
def test_only_a_page_that_was_read_teaches(connection, change):
    learning.record_judgement(
        connection, replace(BLOCK, verdict=replace(VERDICT, **change)), False, "teacher"
    )
    assert not learning.latest_corrections(connection)


def test_learning_does_not_feed_on_itself(connection):
    lowered = replace(VERDICT, reports=REPORTS | {LEARNING: Report(LEARNING, scores={HATE: 0.8})})
    learning.record_judgement(connection, replace(BLOCK, verdict=lowered), False, "teacher")
    assert learning.latest_corrections(connection)[0].probabilities == {HATE: 0.8}


def test_rolling_back_goes_a_step_at_a_time_and_tells_the_gateways(connection):
    start = revision(connection)
    for subject in (FIRST, SECOND):
        learning.apply_learning(connection, [subject], "technician")
    for expected in ([SECOND], [FIRST]):
        assert in_force(connection) == expected
        learning.roll_back(connection)
    assert in_force(connection) == [] and revision(connection) == start + 4


@pytest.mark.parametrize(("days", "is_kept"), [(364, True), (366, False)])
def test_after_a_year_only_what_is_in_force_remains(connection, days, is_kept):
    learning.record_judgement(connection, BLOCK, False, "teacher")
    for subject in (FIRST, SECOND):
        learning.apply_learning(connection, [subject], "technician")
    for table in (learning.corrections, learning.learnings):
        connection.execute(table.update().values(time=time.time() - days * 86400))
    delete_expired(connection, keep_days=30)
    assert bool(learning.latest_corrections(connection)) is is_kept
    assert in_force(connection) == [SECOND]
    learning.roll_back(connection)
    assert in_force(connection) == [FIRST] * is_kept
