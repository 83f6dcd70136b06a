"""What teachers' answers would teach the filter: see which verdicts would change, apply it, roll it back."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.learning import SUBJECT, Subject, likeness
from poesia.core.report import Report
from poesia.core.rule import Action
from poesia.core.school import Group
from poesia.core.verdict import Verdict
from poesia.decision.decide import decide_again
from poesia.decision.learning_fit import FEWEST_ANSWERS, learn
from poesia.decision.policy import policy_for
from poesia.store import learning as stored
from poesia.store.blocks import Block, find_block
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record

BLOCKS_TRIED = 2000
ANSWERS_TRIED = 100
ANSWERS_A_PAGE = 20
SAME_SUBJECT = 0.8  # the least likeness of a subject's centre to itself after more answers

pages = administrators_only(Blueprint("learning", __name__, url_prefix="/learning"))


@pages.get("")
def show() -> str:
    start = max(request.args.get("start", 0, type=int), 0)
    with services().database.read() as connection:
        answers, in_force = stored.latest_corrections(connection), stored.learning_in_force(connection)
        applied, proposed = (
            in_force.subjects if in_force else [],
            learn([*map(stored.as_correction, answers)]),
        )
        logged = list(stored.latest_content_blocks(connection, BLOCKS_TRIED)) if proposed != applied else []
        shown = [(each, find_block(connection, each.reference)) for each in answers[start:][:ANSWERS_A_PAGE]]
    changes = _changes(logged, applied, proposed)
    is_new = proposed != applied and bool(
        changes or _takes_back(applied, proposed) or _changes(_as_blocks(answers), applied, proposed)
    )
    return render_template(
        "admin/learning.html",
        in_force=in_force,
        is_new=is_new,
        proposed=proposed,
        seal=_seal(proposed),
        changes=changes,
        answers=shown,
        older=start + ANSWERS_A_PAGE if len(answers) > start + ANSWERS_A_PAGE else None,
        fewest=FEWEST_ANSWERS,
        days=stored.KEEP_DAYS,
    )


@pages.post("/apply")
@on_error(show)
def apply() -> ResponseReturnValue:
    with services().database.read() as connection:
        proposed = learn([*map(stored.as_correction, stored.latest_corrections(connection))])
    if typed("seal") != _seal(proposed):
        raise PoesiaError(_("The answers have changed meanwhile. Look again before you apply them."))
    with services().database.write() as connection:
        if proposed != list(stored.applied_learning(connection).values()):  # a double click is one step back
            stored.apply_learning(connection, proposed, g.account.name)
            record(connection, N_("Applied the learning"), _sites(proposed))
    return done(_("Applied. You can roll it back at any time."), url_for(".show"))


@pages.post("/roll-back")
@on_error(show)
def roll_back() -> ResponseReturnValue:
    with services().database.write() as connection:
        in_force = stored.learning_in_force(connection)
        if not in_force or typed("id") != str(in_force.id):
            raise PoesiaError(_("That learning is no longer in force."))
        stored.roll_back(connection)
        record(connection, N_("Rolled back the learning"), _sites(in_force.subjects))
    return done(_("Rolled back."), url_for(".show"))


@pages.post("/discard")
@on_error(show)
def discard() -> ResponseReturnValue:
    with services().database.write() as connection:
        if site := stored.discard_correction(connection, typed("page")):
            record(connection, N_("Discarded a teacher's answer"), site)
    return done(_("Discarded. What is in force stays until you apply again."), url_for(".show"))


def _changes(
    logged: Iterable[Block], applied: Sequence[Subject], proposed: Sequence[Subject]
) -> list[tuple[Block, bool]]:
    """Each page once, and whether it would now be allowed. The likeliest to be harmful come first."""
    school, changes = current_school(), dict[str, tuple[Block, bool]]()
    for block in logged:
        policy = policy_for(school.groups.get(block.group, Group()), services().settings, school)
        now, then = (
            decide_again(block.verdict, replace(policy, learned=each)) for each in (applied, proposed)
        )
        if now.allowed != then.allowed:
            changes.setdefault(block.address, (block, then.allowed))
    return sorted(changes.values(), key=lambda change: -(change[0].verdict.probability or 0))


def _as_blocks(answers: Sequence[sa.Row[*tuple[Any, ...]]]) -> Iterator[Block]:
    """The answered pages, which the log may no longer hold, for a group of each strictness."""
    groups = {(group.preset, repr(group.costs)): group.name for group in current_school().groups.values()}
    for each in answers[:ANSWERS_TRIED]:
        reports = {SUBJECT: Report(SUBJECT, measures=each.vector)}
        verdict = Verdict(
            Action.BLOCK, category=each.category, probabilities=each.probabilities, reports=reports
        )
        yield from (Block("", each.time, "", group, each.page, verdict) for group in groups.values())


def _takes_back(applied: Sequence[Subject], proposed: Sequence[Subject]) -> bool:
    """Whether some page may be blocked again. The log cannot show that, as it has no allowed pages."""
    return not all(
        any(
            likeness(old.centre, new.centre) >= SAME_SUBJECT
            and all(new.ceilings.get(name, 0) >= ceiling for name, ceiling in old.ceilings.items())
            for new in proposed
        )
        for old in applied
    )


def _seal(subjects: Sequence[Subject]) -> str:
    """So that what is applied is what was looked at."""
    return hashlib.sha256(repr(subjects).encode()).hexdigest()


def _sites(subjects: Iterable[Subject]) -> str:
    return ", ".join(dict.fromkeys(site for subject in subjects for site in subject.sites))
