"""“Only these sites”, for a lesson or an exam: a timed denial of every site, and the sites that it leaves."""

import time
from collections.abc import Iterable
from dataclasses import replace

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import School
from poesia.decision.overlaps import exceptions_to, overruled_by
from poesia.decision.rules import NO_GROUP
from poesia.store.rules import add_rules, change_rules, current_rules, new_batch, remove_rules
from poesia.webadmin.admin.sites import rules_for
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.granting import chosen_end, take_back
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.outcomes import failures, still_winning, what_holds
from poesia.webadmin.pasted import read_pasted, skipped_lines
from poesia.webadmin.services import current_school, services
from poesia.webadmin.settling import changing_rules
from poesia.webadmin.staff import own_groups, record, require_group
from poesia.webadmin.wording import when

pages = Blueprint("lesson", __name__, url_prefix="/lesson")


def running_lessons() -> dict[str, float]:
    """When each ends, by group, among those of this account."""
    now, rules = time.time(), services().gate.school.current.rules
    denials = [rule for rule in rules if rule.starts_lesson and not (rule.who or rule.locked)]
    return {
        rule.group: rule.expires
        for rule in sorted(denials, key=lambda rule: (rule.in_lesson, rule.expires or 0))
        if rule.expires
        and rule.expires > now
        and rule.group not in ("", NO_GROUP)
        and g.account.may_act_on(rule.group)
    }


@pages.get("")
def show() -> str:
    school, groups, now = current_school(), list(filter(None, own_groups())), time.time()
    with_lesson = {rule.group for rule in school.rules if rule.starts_lesson}
    running = {
        group: {
            "until": max(rule.expires or 0 for rule in rules),
            "sites": [(rule, overruled_by(rule, school, now)) for rule in rules if rule.allows],
            "also_open": _also_open(rules, school),
        }
        for group in groups
        if group in with_lesson and (rules := _rules_of_lesson(school.rules, group))
    }
    return render_template("admin/lesson.html", groups=groups, running=running)


@pages.post("")
@on_error(show)
def start() -> ResponseReturnValue:
    """While one is running, this adds to its sites, and can make it longer but not shorter."""
    school = current_school()
    group, pasted = _group(school), read_pasted(request.form.get("sites", ""))
    with changing_rules() as connection:
        running = [rule for rule in _rules_of_lesson(current_rules(connection), group) if rule.in_lesson]
        ends = max([chosen_end(school) or 0, *(rule.expires or 0 for rule in running)])
        batch = running[0].batch if running else new_batch()
        denial = Rule(Action.BLOCK, EVERY_SITE, group=group, author=g.account.name, expires=ends)
        denial = replace(denial, batch=batch, in_lesson=True)
        allowed = rules_for(pasted, replace(denial, action=Action.ALLOW), school)
        places = {(rule.site, rule.page) for rule in allowed}
        remove_rules(connection, (rule for rule in running if (rule.site, rule.page) in places))
        change_rules(connection, running, expires=ends)
        rules = add_rules(connection, allowed if running else [denial, *allowed])
        record(connection, N_("Only these sites"), ", ".join(rule.site for rule in allowed), group=group)
    school = current_school()
    if _also_open(rules, school):
        said = _("%(group)s can now open only these sites, and those shown below as also open.", group=group)
    else:
        said = _("%(group)s can now open only these sites.", group=group)
    failed = failures(rules, school)
    lines = [said, _("Until %(time)s", time=when(ends)), *dict.fromkeys(failed.values())]
    lines += still_winning([rule for rule in rules if rule.allows and rule not in failed], school)
    return done("\n".join(lines) + skipped_lines(pasted), url_for(".show"))


@pages.post("/remove")
@on_error(show)
def remove_site() -> ResponseReturnValue:
    school = current_school()
    rules = [rule for rule in _rules_of_lesson(school.rules, _group(school)) if rule.allows]
    if not (named := [rule for rule in rules if str(rule.id) == typed("rule")]):
        return done(_("That rule is no longer there."), url_for(".show"))
    with changing_rules() as connection:
        take_back(connection, named)
    return done("\n".join(what_holds(named, current_school())), url_for(".show"))


@pages.post("/end")
@on_error(show)
def end() -> ResponseReturnValue:
    group = _group(current_school())
    with changing_rules() as connection:
        remove_rules(connection, _rules_of_lesson(current_rules(connection), group))
        record(connection, N_("Ended “only these sites”"), group=group)
    school = current_school()
    everywhere = Rule(Action.ALLOW, EVERY_SITE, group=group)
    still = what_holds([everywhere], school) if overruled_by(everywhere, school, time.time()) else []
    return done("\n".join([_("%(group)s has its usual rules again.", group=group), *still]), url_for(".show"))


def _group(school: School) -> str:
    if not (group := typed("group")) or group not in school.groups:
        raise PoesiaError(_("Choose who it is for."))
    require_group(group)
    return group


def _rules_of_lesson(rules: Iterable[Rule], group: str) -> list[Rule]:
    """Oldest first. Another timed denial of every site counts as one only while no lesson lies over it."""
    own = [rule for rule in rules if (rule.group, rule.who, rule.locked) == (group, "", False)]
    running = [rule for rule in reversed(own) if (rule.expires or 0) > time.time()]
    return [rule for rule in running if rule.in_lesson] or [rule for rule in running if rule.starts_lesson]


def _also_open(rules: list[Rule], school: School) -> list[Rule]:
    """Locked permissions, those given since it began, and those that its own sites keep."""
    denials = [rule for rule in rules if rule.starts_lesson]
    return [rule for rule in exceptions_to(denials, school, time.time()) if not rule.in_lesson]
