"""“Only these sites”, for a lesson or an exam: a timed denial of every site, and permissions made with it."""

import time
from dataclasses import replace

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import School
from poesia.store.rules import add_rules, remove_rules
from poesia.webadmin.admin.sites import rules_for
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.granting import chosen_end
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.pasted import read_pasted, skipped_lines
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import own_groups, record, require_group

pages = Blueprint("lesson", __name__, url_prefix="/lesson")


@pages.get("")
def show() -> str:
    school, groups = current_school(), list(filter(None, own_groups()))
    running = {group: rules for group in groups if (rules := _rules_of_lesson(school, group))}
    return render_template("admin/lesson.html", groups=groups, running=running)


@pages.post("")
@on_error(show)
def start() -> ResponseReturnValue:
    school = current_school()
    group, pasted = _group(school), read_pasted(request.form.get("sites", ""))
    denial = Rule(Action.BLOCK, EVERY_SITE, group=group, author=g.account.name, expires=chosen_end(school))
    allowed = rules_for(pasted, replace(denial, action=Action.ALLOW), school)
    with services().database.write() as connection:
        remove_rules(connection, _rules_of_lesson(school, group))
        add_rules(connection, [denial, *allowed])
        record(connection, N_("Only these sites"), ", ".join(rule.site for rule in allowed), group=group)
    return done(
        _("%(group)s can now open only these sites.", group=group) + skipped_lines(pasted), url_for(".show")
    )


@pages.post("/end")
@on_error(show)
def end() -> ResponseReturnValue:
    school = current_school()
    group = _group(school)
    with services().database.write() as connection:
        remove_rules(connection, _rules_of_lesson(school, group))
        record(connection, N_("Ended “only these sites”"), group=group)
    return done(_("%(group)s has its usual rules again.", group=group), url_for(".show"))


def _group(school: School) -> str:
    if not (group := typed("group")) or group not in school.groups:
        raise PoesiaError(_("Choose who it is for."))
    require_group(group)
    return group


def _rules_of_lesson(school: School, group: str) -> list[Rule]:
    timed = [
        rule
        for rule in reversed(school.rules)
        if (rule.group, rule.who, rule.locked) == (group, "", False) and (rule.expires or 0) > time.time()
    ]
    starts = {rule.created for rule in timed if rule.starts_lesson}
    return [rule for rule in timed if rule.created in starts]
