"""What holds after a change of the rules, as the gate itself finds it, put into sentences."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime

from poesia.core.messages import Visit
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import School
from poesia.core.verdict import Ground, Verdict
from poesia.decision.overlaps import ended_by, exceptions_to, overruled_by, someone_under
from poesia.decision.rules import NO_GROUP
from poesia.webadmin.forms import shortened
from poesia.webadmin.i18n import _
from poesia.webadmin.picking import pupil_name
from poesia.webadmin.readable import readable
from poesia.webadmin.services import is_passed_unread, screen, services
from poesia.webadmin.wording import category_name, group_name, hours, when

MOST_NAMED = 4
UNREAD = Verdict.unjudged(Exception())  # stands for a connection that is passed on without being decrypted


def place_of(rule: Rule) -> str:
    return _("Every site") if rule.site == EVERY_SITE else shortened(readable(rule.site) + rule.page, 60)


def pupils_of(rule: Rule) -> str:
    if rule.who:
        return pupil_name(rule.who)
    return group_name("") if rule.group == NO_GROUP else rule.group or _("Everyone")


def in_words(rule: Rule) -> str:
    """Enough to find it among the rules."""
    action = _("Allowed") if rule.allows else _("Denied")
    what = _("Only these sites") if rule.in_lesson else f"{place_of(rule)}, {action.lower()}"
    until = _("Until %(time)s", time=when(rule.expires)) if rule.expires else _("Always")
    details = (pupils_of(rule), hours(rule.schedule) if rule.schedule else until.lower(), rule.author)
    lock = _("Locked").lower() if rule.locked else ""
    return f"{what} ({', '.join(filter(None, (*details, lock)))})"


def after_adding(rules: Sequence[Rule], school: School) -> list[str]:
    """Names as allowed or denied only what now is, and then each rule that overrules a part of it."""
    now = time.time()
    failed = failures(rules, school)
    lines = list(dict.fromkeys(failed.values()))
    lines = lines[:MOST_NAMED] + [_("and %(count)s more", count=len(lines) - MOST_NAMED)] * (
        len(lines) > MOST_NAMED
    )
    if not (holding := [rule for rule in rules if rule not in failed]):
        return [_("The rule is saved, but it is overruled."), *lines]
    first, sites = holding[0], _listed(map(place_of, holding), ", ")
    said = [_("Allowed: %(sites)s", sites=sites) if first.allows else _("Denied: %(sites)s", sites=sites)]
    if first.expires or first.schedule:
        said.append(
            hours(first.schedule) if first.schedule else _("Until %(time)s", time=when(first.expires or 0))
        )
    if ended := ended_by(holding, school, now):
        said.append(_("This ends these permissions: %(rules)s.", rules=_listed(map(in_words, ended))))
    return said + still_winning(holding, school) + lines


def still_winning(rules: Sequence[Rule], school: School) -> list[str]:
    """Names the rules that overrule these for some of their pages, pupils or hours."""
    listed = _listed(map(in_words, exceptions_to(rules, school, time.time())))
    return [_("These rules still win: %(rules)s.", rules=listed)] if listed else []


def failures(rules: Sequence[Rule], school: School) -> dict[Rule, str]:
    """Those that do not have their way, each with a sentence that says why."""
    now = time.time()
    return {rule: failure for rule in rules if (failure := _failure(rule, school, now))}


def what_holds(places: Sequence[Rule], school: School) -> list[str]:
    """For the places and pupils of these rules, which need not exist any more."""
    distinct = list({(rule.site, rule.page, rule.who, rule.group): rule for rule in places}.values())
    return [_sentence(rule, _verdict(rule, school)) for rule in distinct[:MOST_NAMED]]


def _failure(rule: Rule, school: School, now: float) -> str:
    if not rule.in_force(datetime.fromtimestamp(now, school.time_zone)):
        winner = overruled_by(rule, school, now)
        return f"{place_of(rule)}: {_('Overruled by %(rule)s', rule=in_words(winner))}" if winner else ""
    verdict = _verdict(rule, school)
    is_open = verdict.allowed or verdict is UNREAD
    return "" if is_open == rule.allows else _sentence(rule, verdict)


def _verdict(rule: Rule, school: School) -> Verdict:
    client, group = someone_under(rule, school)
    url = rule.url if rule.page else f"{rule.url}any-page"  # the home page may have a rule of its own
    if is_passed_unread(Visit(client, url), group):
        return UNREAD
    admission = screen(Visit(client, url), group)
    is_unlocked = admission.verdict.allowed and services().gate.is_unlocked_search(admission)
    return Verdict(Action.BLOCK, Ground.NO_SAFE_SEARCH) if is_unlocked else admission.verdict


def _sentence(rule: Rule, verdict: Verdict) -> str:
    about = {"site": place_of(rule), "pupils": pupils_of(rule)}
    if verdict is UNREAD:
        return _(
            "%(site)s is open for %(pupils)s: it is not decrypted, so its pages cannot be told apart.",
            **about,
        )
    if verdict.ground is Ground.HELPLINE:
        return f"{about['site']}: " + _("A helpline's site, which is always open")
    if verdict.allowed and not verdict.rule:
        return _("%(site)s is judged as usual for %(pupils)s.", **about)
    if verdict.rule:
        why = in_words(verdict.rule)
    elif verdict.ground is Ground.LOCKED:
        why = _("On a locked list, which nothing opens")
    elif verdict.is_locked:
        why = _(
            "On a list for %(category)s, which only an administrator opens",
            category=category_name(verdict.category),
        )
    elif verdict.ground is Ground.NO_SAFE_SEARCH:
        why = _("A search engine that cannot be kept in SafeSearch")
    elif verdict.ground is Ground.LIST:
        why = _("On a list for %(category)s", category=category_name(verdict.category))
    else:
        why = category_name(verdict.category or verdict.ground)
    if verdict.allowed:
        return _("%(site)s is open for %(pupils)s: %(why)s.", why=why, **about)
    return _("%(site)s is closed for %(pupils)s: %(why)s.", why=why, **about)


def _listed(items: Iterable[str], separator: str = "; ") -> str:
    every = list(dict.fromkeys(items))
    return separator.join(every[:MOST_NAMED]) + (
        f" (+{len(every) - MOST_NAMED})" if every[MOST_NAMED:] else ""
    )
