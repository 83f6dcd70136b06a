"""Which rule holds. Locked rules win; then a pupil's over a group's over everyone's; then a page's over a
site's; then the newest. A denial that overrides, as "only these sites" does, sets aside the unlocked
permissions given before it."""

import re
from collections.abc import Iterable
from datetime import datetime

from poesia.core.address import host_of, page_of, parent_sites, sites_with_www
from poesia.core.networks import ip
from poesia.core.people import Who
from poesia.core.rule import EVERY_SITE, Rule
from poesia.core.school import Client, Group, School

# A rule's word for "Pupils in no group", since "" there means any group. Typed names are stripped.
NO_GROUP = " "
# Parts of a query that say how a page was shared or where a video starts, not which page it is.
SHARING = re.compile(r"(utm_\w+|fbclid|gclid|msclkid)=.*|t=(\d+[hms])+")
SHARING_A_VIDEO = re.compile(r"(t|start|time_continue|si|feature|pp|ab_channel|index|themeRefresh)=.*")
VIDEO_SITES = {"youtube.com", "youtu.be", "youtube-nocookie.com"}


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


def group_of_pupil(who: Who, school: School) -> str:
    person = school.people.get(who) if isinstance(who, int) else None
    if person and person.group is not None:
        return person.group
    return group_of(school.client_for(who), school).name


def rules_on_site(url: str, client: Client, group: Group, school: School, now: float) -> list[Rule]:
    """Those in force for this client anywhere on the address's site."""
    if not school.rules:
        return []
    host, names = host_of(url), {"", *school.known_as(client)}
    moment = datetime.fromtimestamp(now, school.time_zone)
    return [
        rule
        for site in (*sites_with_www(host), EVERY_SITE)
        for rule in school.rules_by_site.get(site, ())
        if rule.who in names
        and rule.group in ("", group.name or NO_GROUP)
        and (_same_host(site, host) if rule.page else site != f"www.{host}")
        and rule.in_force(moment)
    ]


def for_page(rules: Iterable[Rule], url: str) -> list[Rule]:
    return [rule for rule in rules if not rule.page or is_same_page(rule.page, url)]


def is_same_page(page: str, url: str) -> bool:
    if (other := page_of(url)) == page:
        return True
    is_video = not VIDEO_SITES.isdisjoint(parent_sites(host_of(url)))
    return _essence(page, is_video) == _essence(other, is_video)


def strongest(rules: Iterable[Rule]) -> Rule | None:
    """Of those that cover one page. On a lesson's own sites, the usual permissions still hold."""
    if not (rules := list(rules)):
        return None
    inside = {rule.batch for rule in rules if rule.is_lessons_site}
    rules = [rule for rule in rules if not (rule.starts_lesson and rule.batch in inside)]
    since = max((rule.created for rule in rules if rule.overrides or rule.starts_lesson), default=0)
    best = max(
        (rule for rule in rules if rule.created >= since or rule.locked or not rule.allows), key=_precedence
    )
    usual = strongest(rule for rule in rules if not rule.in_lesson) if best.is_lessons_site else None
    return usual if usual and usual.allows else best


def _essence(page: str, is_video: bool) -> tuple[str, list[str]]:
    path, _, query = page.partition("?")
    parts = (part for part in query.split("&") if part and not SHARING.fullmatch(part))
    return path, [part for part in parts if not (is_video and SHARING_A_VIDEO.fullmatch(part))]


def _precedence(rule: Rule) -> tuple[float, ...]:
    narrowness = 2 if rule.who else 1 if rule.group else 0
    return rule.locked, narrowness, bool(rule.page), rule.created, rule.id or 0


def _same_host(site: str, host: str) -> bool:
    """A page of example.org is not a page of blog.example.org."""
    return host.removeprefix("www.") == site.removeprefix("www.")
