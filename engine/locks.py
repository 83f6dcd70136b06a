"""Lists that stand above the rules: locked lists, which nothing opens, and the categories that only an
administrator's rule opens."""

from poesia.core.address import host_of, sites_with_www
from poesia.core.errors import PoesiaError
from poesia.core.mirrors import behind_mirror, is_mirror
from poesia.core.policy import Policy
from poesia.core.rule import Action, Rule
from poesia.core.school import School
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Verdict
from poesia.filters.category_lists import CategoryLists, report_on
from poesia.filters.lists.categories import category_named
from poesia.filters.lists.store import ListStore


class Locks:
    """Not a filter, so that `skip-filter` cannot take the locked lists out."""

    def __init__(self, settings: Settings) -> None:
        self._store = ListStore(settings.data_dir)
        is_skipped = CategoryLists.name in settings.skip_filter
        self._categories = set() if is_skipped else set(map(category_named, settings.locked_category))

    def verdict_on(self, url: str, policy: Policy, rule: Rule | None, school: School) -> Verdict | None:
        """A block, if a lock holds in spite of `rule`."""
        try:
            index = self._store.current()
        except PoesiaError as error:
            return Verdict.unjudged(error)
        if not (listings := index.find(url)):
            return None
        if locked := {each for each in listings if each.source in index.locked}:
            ground = Ground.LOCKED
        elif _is_opened(url, rule, school):
            return None
        else:
            closed = {category for category in self._categories if policy.threshold(category) < 1}
            ground, locked = Ground.LIST, {each for each in listings if each.category in closed}
        if not locked:
            return None
        report = report_on(locked)
        return Verdict(
            Action.BLOCK, ground, min(report.scores), report.scores, {report.filter: report}, is_locked=True
        )

    def names(self, host: str) -> bool:
        """Whether a locked list names the host or any page of it."""
        try:
            index = self._store.current()
        except PoesiaError:
            return True
        return bool(index.locked) and any(each.source in index.locked for each in index.on_host(host))

    def needs_decryption(self, host: str) -> bool:
        """Whether a tunnel to it could carry a page of a locked list."""
        return self.names(host) or (is_mirror(host) and bool(self._store.current().locked))


def _is_opened(url: str, rule: Rule | None, school: School) -> bool:
    """By an administrator's rule for this very site."""
    if not rule or not rule.allows or rule.in_lesson:
        return False
    is_named = rule.site in sites_with_www(host_of(behind_mirror(url)))
    return is_named and (rule.locked or school.is_administrator(rule.author))
