"""Allowed and denied sites and pages."""

import time
from collections import defaultdict
from dataclasses import replace
from datetime import time as clock_time

from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.rule import EVERY_SITE, Action, Rule, Schedule
from poesia.core.school import School
from poesia.decision.rules import NO_GROUP
from poesia.store.people import columns_for
from poesia.store.rules import remove_rules
from poesia.webadmin.forms import chosen, done, on_error, shortened, typed
from poesia.webadmin.granting import (
    chosen_end,
    grant,
    group_of_rule,
    record_rule,
    require_unlocked,
    whole_site,
)
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.pasted import Pasted, read_pasted, skipped_lines
from poesia.webadmin.picking import picked, pupil_name
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import own_groups, require_group
from poesia.webadmin.wording import when

MOST_ROWS = 200

pages = Blueprint("sites", __name__, url_prefix="/sites")


@pages.get("")
def show() -> str:
    school, sought, now = current_school(), request.args.get("q", "").strip().casefold(), time.time()
    together = defaultdict(list)  # one answer to thirty pupils is one row
    for rule in school.rules:
        group = group_of_rule(rule, school)
        is_theirs = group is None or g.account.may_act_on(group)
        words = f"{rule.site}{rule.page} {pupil_name(rule.who)} {rule.group} {rule.author}"
        if is_theirs and (rule.expires or now) >= now and sought in words.casefold():
            together[replace(rule, client="", person=None, id=bool(rule.who))].append(rule)
    rows = [(rules, _may_remove(rules[0], school)) for rules in list(together.values())[:MOST_ROWS]]
    groups = list(filter(None, own_groups()))
    return render_template("admin/sites.html", rows=rows, hidden=len(together) - len(rows), groups=groups)


@pages.post("")
@on_error(show)
def add() -> ResponseReturnValue:
    school, text = current_school(), request.form.get("sites", "")
    common = _rule_in_form(school)
    is_everything = text.strip() == EVERY_SITE and common.action is Action.BLOCK
    pasted = Pasted([(EVERY_SITE, "")], []) if is_everything else read_pasted(text)
    rules = rules_for(pasted, common, school)
    with services().database.write() as connection:
        grant(connection, rules)
    sites = ", ".join(shortened(rule.site + rule.page, 50) for rule in rules[:4])
    sites += f" (+{len(rules) - 4})" if len(rules) > 4 else ""
    said = (
        _("Allowed: %(sites)s", sites=sites)
        if common.action is Action.ALLOW
        else _("Denied: %(sites)s", sites=sites)
    )
    if common.expires:
        said += "\n" + _("Until %(time)s", time=when(common.expires))
    return done(said + skipped_lines(pasted), url_for(".show"))


@pages.post("/remove")
@on_error(show)
def remove() -> ResponseReturnValue:
    school, named = current_school(), set(request.form.get("rules", "").split())
    rules = [rule for rule in school.rules if str(rule.id) in named]
    if not all(_may_remove(rule, school) for rule in rules):
        abort(403)
    with services().database.write() as connection:
        remove_rules(connection, rules)
        for rule in rules:
            record_rule(connection, N_("Removed a rule"), rule)
    return done(_("The rule is removed."), url_for(".show"))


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
        group=who.removeprefix("group:") if who.startswith("group:") else "",
        author=g.account.name,
        expires=chosen_end(school, "always", "schedule"),
        schedule=_schedule() if request.form.get("length") == "schedule" else None,
        locked="locked" in request.form,
        trusted="trusted" in request.form and action is Action.ALLOW,
    )
    if not (rule.who or rule.group or who == "everyone") or rule.group not in school.groups:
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


def _may_remove(rule: Rule, school: School) -> bool:
    group = group_of_rule(rule, school)
    is_theirs = not rule.locked and group is not None and g.account.may_act_on(group)
    return bool(g.account.is_administrator or is_theirs)
