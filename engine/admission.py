"""What is known of a visit before the site is contacted, and what follows from it for the reply."""

from collections.abc import Collection
from dataclasses import dataclass

from poesia.core.content import Kind
from poesia.core.messages import HeaderChanges, Reply, Visit
from poesia.core.policy import Policy
from poesia.core.rule import Rule
from poesia.core.school import Group
from poesia.core.verdict import Ground, Verdict
from poesia.engine.inheritance import Inheritance


@dataclass(frozen=True)
class Admission:
    visit: Visit
    group: Group
    policy: Policy
    verdict: Verdict
    filters: Collection[str] | None  # the filters to run; None for all
    is_inherited: bool = False  # its rule is that of the page it claims to be a part of
    in_adult_mode: bool = False
    is_confidential: bool = False  # a helpline's page or a part of one, of which nothing is recorded
    passes_on: Inheritance | None = None  # to its parts and frames, if it is a page that a rule opens
    covers_redirect: bool = False  # where it redirects to inherits that too

    @property
    def permission(self) -> Rule | None:
        return self.verdict.rule if self.verdict.allowed else None

    def covers(self, kind: Kind) -> bool:
        """A page's parts inherit its permission. Another page never does."""
        return self.permission is not None and not (self.is_inherited and kind is Kind.PAGE)

    def needs_reading(self, kind: Kind) -> bool:
        if self.verdict.ground is Ground.HELPLINE:
            return False
        rule = self.permission
        # An app loads its next page as data, which the teacher who allowed one page has not seen.
        is_seen = rule and rule.page and not (self.is_inherited and kind in (Kind.DATA, Kind.TEXT))
        return not (rule and (is_seen or rule.trusted) and self.covers(kind))

    def waives_size(self, reply: Reply, kind: Kind) -> bool:
        """A large file to be saved is a download like any other. An <img> would show it all the same."""
        is_embedded = self.visit.is_page_part or self.visit.wants_picture
        is_saved = reply.is_attachment and (kind in (Kind.TEXT, Kind.DATA) or not is_embedded)
        return self.covers(kind) or is_saved

    def reply_changes(self) -> HeaderChanges:
        changes: HeaderChanges = {"alt-svc": None}  # QUIC would go round the gateway
        if (self.permission or self.in_adult_mode) and not self.visit.is_never_read:
            changes["cache-control"] = "no-store"  # or a page or picture would outlive the permission
        return changes
