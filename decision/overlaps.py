"""Where rules meet: which one overrules another, and which permissions a denial ends."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from poesia.core.address import sites_with_www
from poesia.core.rule import EVERY_SITE, Rule
from poesia.core.school import Client, Group, School
from poesia.decision.rules import NO_GROUP, for_page, group_of_pupil, rules_on_site, strongest

MOST_MEETINGS = 2000
ANY_GROUP = "\t"  # stands for a group with no rules of its own; typed names are stripped


def someone_under(rule: Rule, school: School) -> tuple[Client, Group]:
    """A pupil whom the rule is for, and who has no narrower rules."""
    client = school.client_for(rule.who)
    if not (rule.group or rule.who):
        return client, replace(school.groups.get("", Group()), name=ANY_GROUP)
    name = "" if rule.group == NO_GROUP else rule.group or group_of_pupil(rule.who, school)
    return client, school.groups.get(name, Group(name))


def rules_at(rule: Rule, school: School, now: float) -> list[Rule]:
    """All that are in force for the rule's own place and pupils."""
    found = rules_on_site(rule.url, *someone_under(rule, school), school, now)
    return for_page(found, rule.url) if rule.page else [each for each in found if not each.page]


def first_moment(rule: Rule, school: School, now: float) -> float:
    """Now, or when its weekly hours next begin."""
    moment = datetime.fromtimestamp(now, school.time_zone)
    is_waiting = rule.schedule and not rule.schedule.covers(moment)
    return rule.schedule.next_start(moment).timestamp() if rule.schedule and is_waiting else now


def overruled_by(rule: Rule, school: School, now: float) -> Rule | None:
    winner = strongest(rules_at(rule, school, first_moment(rule, school, now)))
    return winner if winner and winner.action is not rule.action else None


def exceptions_to(rules: Sequence[Rule], school: School, now: float) -> list[Rule]:
    """The opposite rules that win for some of these rules' pages, pupils or hours."""
    return list(
        dict.fromkeys(
            other for other, present in _meetings(rules, school, now) if strongest(present) is other
        )
    )


def ended_by(denials: Sequence[Rule], school: School, now: float) -> list[Rule]:
    """The permissions that would win, if these denials did not override."""
    ids, ended = {rule.id for rule in denials}, dict[Rule, None]()
    for other, present in _meetings([rule for rule in denials if rule.overrides], school, now):
        milder = [replace(rule, overrides=False) if rule.id in ids else rule for rule in present]
        if strongest(milder) is other and strongest(present) is not other:
            ended[other] = None
    return list(ended)


def _meetings(rules: Sequence[Rule], school: School, now: float) -> Iterator[tuple[Rule, list[Rule]]]:
    """Each opposite rule that is in force together with one of these, and all the rules that then are."""
    for rule, other in islice(_neighbours(rules, school), MOST_MEETINGS):
        narrower = max(rule, other, key=lambda each: (bool(each.page), len(each.site)))
        pupil = other if other.who else rule
        common = replace(narrower, client=pupil.client, person=pupil.person, group=rule.group or other.group)
        if common.who and common.group not in ("", group_of_pupil(common.who, school) or NO_GROUP):
            continue
        for moment in {first_moment(each, school, now) for each in (rule, other)}:
            present = rules_at(common, school, moment)
            if {rule.id, other.id} <= {each.id for each in present}:
                yield other, present


def _neighbours(rules: Sequence[Rule], school: School) -> Iterator[tuple[Rule, Rule]]:
    """Each with the opposite rules whose site holds its own, or lies in it. They are all of one action."""
    actions, groups = {rule.action for rule in rules}, {rule.group for rule in rules}
    own, others = (
        School(tuple(rules)),
        School(
            tuple(
                other
                for other in school.rules
                if other.action not in actions and ("" in groups or not other.group or other.group in groups)
            )
        ),
    )
    for rule in rules:
        yield from ((rule, other) for other in _on_or_above(rule, others))
    for other in others.rules:
        yield from ((rule, other) for rule in _on_or_above(other, own) if rule.site != other.site)


def _on_or_above(rule: Rule, school: School) -> Iterator[Rule]:
    for site in {*sites_with_www(rule.site), EVERY_SITE}:
        yield from school.rules_by_site.get(site, ())
