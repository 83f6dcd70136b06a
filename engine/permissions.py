"""The rule that holds for a visit, counting the one that a page lends to its styles, pictures and video."""

import hashlib
import time
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from poesia.cache.opening import Cache
from poesia.core.address import host_of
from poesia.core.messages import Visit
from poesia.core.mirrors import behind_mirror
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import Group, School
from poesia.decision.rules import for_page, rules_on_site, strongest

OPEN_PAGE_SECONDS = 8 * 3600


class Ruling(NamedTuple):
    own: Rule | None
    inherited: Rule | None = None  # by the page that the visit is a part of; it outranks `own`


def ruling(visit: Visit, group: Group, school: School, notes: Cache, is_new: bool) -> Ruling:
    if not school.rules:
        return Ruling(None)
    now = time.time()

    def on_site(url: str) -> list[Rule]:
        return rules_on_site(url, visit.client, group, school, now)

    def on_page(url: str) -> list[Rule]:
        return for_page(on_site(url), url)

    def on_referrer(url: str) -> list[Rule]:
        return _rules_of_referrer(visit, url, on_site(url), notes)

    here = on_site(visit.url)
    rules = _through_mirror(visit.url, for_page(here, visit.url), on_page)
    if visit.method == "CONNECT":  # a tunnel leads to every page of the site
        return Ruling(strongest(rule for rule in rules if not _allows_page(rule)))
    own = strongest(rules)
    if not visit.is_page_part:
        # A frame leaves the page around it open, but may itself be the allowed page.
        is_opened = is_new and (not visit.is_frame or (own and _allows_page(own)))
        if is_opened and any(map(_allows_page, here)):
            notes.set(_open_page_key(visit, visit.url), own.id if own else None, OPEN_PAGE_SECONDS)
        return Ruling(own)
    # A font's referrer is its style sheet, which may be on another host; its origin is the page's.
    for page in filter(host_of, dict.fromkeys([visit.referrer, visit.headers.get("origin", "")])):
        parent = strongest(_through_mirror(page, on_referrer(page), on_referrer))
        if parent and _allows(parent):
            # A mirror's own permission, set aside above, must not come back as a loan.
            is_set_aside = not parent.page and parent in here and parent not in rules
            return Ruling(own, parent if not is_set_aside and _outranks(parent, own, rules) else None)
    return Ruling(own)


def _through_mirror(url: str, rules: list[Rule], rules_for: Callable[[str], list[Rule]]) -> list[Rule]:
    """To allow a translator or an archive is not to allow all that it can show, nor the other way round."""
    if (behind := behind_mirror(url)) == url:
        return rules
    by_name = strongest(rule for rule in rules if rule.site != EVERY_SITE)
    if by_name and not _allows(by_name):
        return [rule for rule in rules + rules_for(behind) if not _allows(rule)]
    return [rule for rule in rules if rule.page or not _allows(rule)] + rules_for(behind)


def _outranks(parent: Rule, own: Rule | None, rules: list[Rule]) -> bool:
    """Whoever denies another site by name after the permission was given means it."""
    if own is None:
        return True
    is_named_since = any(
        not _allows(rule) and rule.site not in (EVERY_SITE, parent.site) and rule.created > parent.created
        for rule in rules
    )
    return not (own is parent or own.trusted or is_named_since) and strongest((own, parent)) is parent


def _rules_of_referrer(visit: Visit, page: str, on_site: list[Rule], notes: Cache) -> list[Rule]:
    parts = urlsplit(page)
    names_the_page = (parts.path.strip("/") or parts.query) and not parts.path.endswith((".css", ".js"))
    if names_the_page or not any(rule.page for rule in on_site):
        return for_page(on_site, page)
    # Across sites a browser names only the origin, so go by the last page that this client opened there.
    opened = notes.get(_open_page_key(visit, page))
    return [rule for rule in on_site if not rule.page or rule.id == opened]


def _allows(rule: Rule) -> bool:
    return rule.action is Action.ALLOW


def _allows_page(rule: Rule) -> bool:
    return bool(rule.page) and _allows(rule)


def _open_page_key(visit: Visit, url: str) -> str:
    return hashlib.sha256(f"open page {visit.client} {host_of(url)}".encode()).hexdigest()
