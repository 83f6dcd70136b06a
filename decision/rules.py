"""Which rule holds. Locked rules win; then a pupil's over a group's over everyone's; then a page's over a
site's; then the newest. "Only these sites" sets aside the permissions given before it, unless locked."""

from collections.abc import Iterable
from datetime import datetime

from poesia.core.address import host_of, page_of, sites_with_www
from poesia.core.networks import ip
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import Client, Group, School

# A rule's word for "Pupils in no group", since "" there means any group. Typed names are stripped.
NO_GROUP = " "


def group_of(client: Client, school: School) -> Group:
    """A sign-in says more than a device does, and a device more than the narrowest range that holds it."""
    for person in (school.person_of(client), school.members.get(client.address)):
        if person and person.group is not None:
            return school.groups[person.group]
    ranges = [
        (network.prefixlen, group.name)
        for group in school.groups.values()
        for network in group.networks
        if client.address and ip(client.address) in network
    ]
    return school.groups.get(max(ranges)[1] if ranges else "", Group())


def rules_on_site(url: str, client: Client, group: Group, school: School, now: float) -> list[Rule]:
    """Those in force for this client anywhere on the address's site."""
    if not school.rules:
        return []
    host, names = host_of(url), {"", *school.known_as(client)}
    moment = datetime.fromtimestamp(now, school.time_zone)
    rules = [
        rule
        for site in (*sites_with_www(host), EVERY_SITE)
        for rule in school.rules_by_site.get(site, ())
        if rule.who in names
        and rule.group in ("", group.name or NO_GROUP)
        and (_same_host(site, host) if rule.page else site != f"www.{host}")
        and rule.in_force(moment)
    ]
    started = max((rule.created for rule in rules if rule.starts_lesson), default=0)
    return [rule for rule in rules if rule.created >= started or rule.locked or rule.action is Action.BLOCK]


def for_page(rules: Iterable[Rule], url: str) -> list[Rule]:
    return [rule for rule in rules if not rule.page or rule.page == page_of(url)]


def strongest(rules: Iterable[Rule]) -> Rule | None:
    return max(rules, key=_precedence, default=None)


def _precedence(rule: Rule) -> tuple[float, ...]:
    narrowness = 2 if rule.who else 1 if rule.group else 0
    return rule.locked, narrowness, bool(rule.page), rule.created, rule.id or 0


def _same_host(site: str, host: str) -> bool:
    """A page of example.org is not a page of blog.example.org."""
    return host.removeprefix("www.") == site.removeprefix("www.")
