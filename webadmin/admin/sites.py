"""Allowed and denied sites and pages."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import time as clock_time

from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.rule import EVERY_SITE, Action, Rule, Schedule
from poesia.core.school import School
from poesia.decision.overlaps import ended_by, overruled_by
from poesia.decision.rules import NO_GROUP
from poesia.store.learning import discard_corrections_of
from poesia.store.people import columns_for
from poesia.store.requests import RequestStatus, answer, answered_in
from poesia.store.rules import change_rules, rules_of_batch
from poesia.webadmin.forms import chosen, done, on_error, typed
from poesia.webadmin.granting import (
    chosen_end,
    grant,
    group_of_rule,
    may_change,
    record_rule,
    require_unlocked,
    take_back,
    whole_site,
)
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.outcomes import after_adding, pupils_of, what_holds
from poesia.webadmin.pasted import Pasted, read_pasted, skipped_lines
from poesia.webadmin.picking import picked
from poesia.webadmin.services import current_school, services
from poesia.webadmin.settling import changing_rules
from poesia.webadmin.staff import own_groups, record, require_group

MOST_ROWS = 200

pages = Blueprint("sites", __name__, url_prefix="/sites")


@pages.get("")
def show() -> str:
    school, sought, now = current_school(), request.args.get("q", "").strip().casefold(), time.time()
    seen = (
        rule
        for rule in school.rules
        if (rule.expires or now) >= now
        and ((group := group_of_rule(rule, school)) is None or g.account.may_act_on(group))
    )
    found = [rules for rules in _rows(seen) if not sought or any(sought in _words(rule) for rule in rules)]
    rows = [
        (rules, all(may_change(rule, school) for rule in rules), overruled_by(rules[0], school, now))
        for rules in found[:MOST_ROWS]
    ]
    return render_template("admin/sites.html", rows=rows, hidden=len(found) - len(rows), groups=own_groups())


@pages.post("")
@on_error(show)
def add() -> ResponseReturnValue:
    school, text = current_school(), request.form.get("sites", "")
    common = _rule_in_form(school)
    is_everything = text.strip() == EVERY_SITE and common.action is Action.BLOCK
    pasted = Pasted([(EVERY_SITE, "")], []) if is_everything else read_pasted(text)
    rules = rules_for(pasted, common, school)
    with changing_rules() as connection:
        rules = grant(connection, rules)
    is_repeated = any(rule.batch == rules[0].batch for rule in school.rules)
    return _said_after_adding(rules, skipped_lines(pasted), may_undo=not is_repeated)


@pages.post("/keep")
@on_error(show)
def keep_permissions() -> ResponseReturnValue:
    """Those that a denial has set aside hold again, beside it."""
    with changing_rules() as connection:
        rules = _changeable(rules_of_batch(connection, typed("batch")))
        if not rules:
            raise PoesiaError(_("That rule is no longer there."))
        change_rules(connection, rules, overrides=False)
        record_rule(connection, N_("Kept earlier permissions"), rules[0])
    return _said_after_adding([replace(rule, overrides=False) for rule in rules])


@pages.post("/remove")
@on_error(show)
def remove() -> ResponseReturnValue:
    named = set(request.form.get("rules", "").split())
    rows = (row for row in _rows(current_school().rules) if any(str(rule.id) in named for rule in row))
    if not (rules := _changeable(rule for row in rows for rule in row)):
        return done(_("That rule is no longer there."), url_for(".show"))
    with changing_rules() as connection:
        take_back(connection, rules)
    return done(
        "\n".join([_("The rule is removed."), *what_holds(rules, current_school())]), url_for(".show")
    )


@pages.post("/undo")
@on_error(show)
def undo() -> ResponseReturnValue:
    """Takes back a batch's rules and what it taught. The requests that it answered wait again."""
    batch, back = typed("batch"), "/" if typed("back") == "/" else url_for(".show")
    with changing_rules() as connection:
        rules, answered = _changeable(rules_of_batch(connection, batch)), answered_in(connection, batch)
        take_back(connection, rules)
        for asked in answered:
            require_group(asked.group)
            answer(connection, asked, RequestStatus.WAITING, "")
            record(connection, N_("Took back an answer"), who=asked.who, group=asked.group)
        if answered:
            discard_corrections_of(connection, batch)
    said = _("That is undone.") if rules or answered else _("That rule is no longer there.")
    return done("\n".join([said, *what_holds(rules, current_school())]), back)


def _said_after_adding(rules: list[Rule], remark: str = "", may_undo: bool = True) -> ResponseReturnValue:
    """A rule that was only repeated has no Undo, which would take back more than this form did."""
    school = current_school()
    said, may_keep = "\n".join(after_adding(rules, school)), bool(ended_by(rules, school, time.time()))
    return done(said + remark, url_for(".show"), rules[0].batch if may_undo else "", may_keep)


def _rows(rules: Iterable[Rule]) -> list[list[Rule]]:
    """An answer or a lesson is one row, however many rules it needs. Each pasted address has its own."""
    rows = defaultdict(list)
    for rule in rules:
        is_whole = rule.entry or rule.in_lesson
        rows[rule.batch or rule.id, "" if is_whole else rule.site + rule.page].append(rule)
    return [row[::-1] for row in rows.values()]


def _words(rule: Rule) -> str:
    return f"{rule.site}{rule.page} {pupils_of(rule)} {rule.group} {rule.author}".casefold()


def _changeable(rules: Iterable[Rule]) -> list[Rule]:
    school, named = services().gate.school.current, list(rules)
    return named if all(may_change(rule, school) for rule in named) else abort(403)


def rules_for(pasted: Pasted, common: Rule, school: School) -> list[Rule]:
    is_whole = "whole" in request.form
    places = [
        (site, page) if page and not is_whole else (whole_site(site), "") for site, page in pasted.places
    ]
    rules = [replace(common, site=site, page=page) for site, page in dict.fromkeys(places)]
    for rule in rules:
        require_unlocked(school, rule)
    return rules


def _rule_in_form(school: School) -> Rule:
    action = Action(chosen("action", (Action.BLOCK, Action.ALLOW)))
    who = request.form.get("who", "")
    rule = Rule(
        action,
        site="",
        **columns_for(picked("client", school) if who == "client" else ""),
        group=(who.removeprefix("group:") or NO_GROUP) if who.startswith("group:") else "",
        author=g.account.name,
        expires=chosen_end(school, "always", "schedule"),
        schedule=_schedule() if request.form.get("length") == "schedule" else None,
        locked="locked" in request.form,
        trusted="trusted" in request.form and action is Action.ALLOW,
        overrides=action is Action.BLOCK,
    )
    if not (rule.who or rule.group or who == "everyone") or rule.group not in (NO_GROUP, *school.groups):
        raise PoesiaError(_("Choose who it is for."))
    if g.account.is_administrator:
        return rule
    if rule.locked or (group := group_of_rule(rule, school)) is None:
        abort(403)
    if rule.who and not g.account.may_act_on(group):
        raise PoesiaError(_("%(client)s is not in one of your groups.", client=request.form["client"]))
    require_group(group)
    return replace(rule, group=group or NO_GROUP)  # so that it never holds in another teacher's group


def _schedule() -> Schedule:
    days = frozenset(day for day in range(7) if str(day) in request.form.getlist("days"))
    try:
        start, end = (clock_time.fromisoformat(typed(field)) for field in ("start", "end"))
    except ValueError as error:
        raise PoesiaError(_("Give the hours as 09:00 and 10:30.")) from error
    if not days:
        raise PoesiaError(_("Tick at least one day."))
    return Schedule(days, start.hour * 60 + start.minute, end.hour * 60 + end.minute)
