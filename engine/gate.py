"""A visit from start to end: who asks, their rules and the address before the site is contacted; then what
it sends. The proxy, ICAP and the command line all go through here."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from poesia.core.address import host_of, sites_with_www
from poesia.core.body import decode_start
from poesia.core.content import Content, Kind
from poesia.core.errors import Unreadable
from poesia.core.memory import map_large_blocks
from poesia.core.messages import HeaderChanges, Reply, Visit
from poesia.core.mirrors import behind_mirror, is_ambiguous
from poesia.core.rule import EVERY_SITE, Action
from poesia.core.school import Client, Group
from poesia.core.settings import Settings
from poesia.core.tasks import every, in_background
from poesia.core.verdict import Ground, Verdict
from poesia.decision.listed import is_dangerous
from poesia.decision.policy import on_an_allowed_site, policy_for
from poesia.decision.rules import group_of
from poesia.engine.admission import Admission
from poesia.engine.buffer_budget import BufferBudget
from poesia.engine.engine import Engine
from poesia.engine.inheritance import MARKUP_READ, Note, PageNotes, named_in, spelt
from poesia.engine.live_school import POLL_SECONDS, LiveSchool
from poesia.engine.locks import Locks
from poesia.engine.monitor import SAVE_SECONDS, Monitor
from poesia.engine.permissions import Permissions, Ruling
from poesia.engine.typed import judge_typed
from poesia.filters.search.engines import SearchEngines
from poesia.filters.search.typed import TypedKind, TypedRules
from poesia.store.database import Database

DECODERS = 2  # threads; few, since each may be inflating a bomb up to the size limit


class Gate:
    def __init__(self, engine: Engine, school: LiveSchool) -> None:
        self.engine = engine
        self.school = school
        self.searches = SearchEngines.load(engine.settings)
        self.typed = TypedRules.load(engine.settings)
        self.locks = Locks(engine.settings)
        self.monitor = Monitor(engine.settings, school, engine.cache)
        self.budget = BufferBudget()
        self._decoders = ThreadPoolExecutor(DECODERS)

    def group_of(self, client: Client) -> Group:
        group = group_of(client, self.school.current)
        if self.in_adult_mode(client):
            return Group(group.name, "adult", safe_search=False, youtube="off")
        return group

    def screen(
        self,
        visit: Visit,
        filters: Collection[str] | None = None,
        group: Group | None = None,
        *,
        is_new: bool = False,
    ) -> Admission:
        """Rules, lists and the address, from memory. `group` is for trying an address as someone else.
        Only a new visit changes which page counts as open: a second look at an old one must not."""
        group = group or self.group_of(visit.client)
        policy = policy_for(group, self.engine.settings, self.school.current)
        permissions = Permissions(visit, group, self.school.current, self.engine.cache)
        ruling = permissions.ruling(is_new)
        on_helpline = self._is_helpline(visit.url) and behind_mirror(visit.url) == visit.url
        in_helpline = not on_helpline and self._is_part_of_helpline(visit)
        if on_helpline or (in_helpline and (not ruling.rule or ruling.rule.site == EVERY_SITE)):
            ruling = Ruling(is_part=in_helpline)  # its styles and its chat may be on other sites
        if locked := self.locks.verdict_on(visit.url, policy, ruling.rule, self.school.current):
            verdict = locked
        elif on_helpline:
            verdict = Verdict(Action.ALLOW, Ground.HELPLINE)
        elif is_ambiguous(visit.url):
            verdict, ruling = Verdict.unjudged(Unreadable("it names more than one address to show")), Ruling()
        elif (rule := ruling.rule) and (ruling.lifts_filter or not rule.allows):
            policy, verdict = on_an_allowed_site(policy), Verdict(rule.action, Ground.RULE, rule=rule)
            if ruling.inherited and rule.site not in sites_with_www(host_of(behind_mirror(visit.url))):
                # An allowed page's advertisers are not vouched for.
                only_dangers = replace(policy, blocks_listed=is_dangerous)
                by_address = self.engine.judge_address(visit.url, only_dangers, filters)
                verdict = verdict if by_address.allowed else by_address
        else:
            verdict = self.engine.judge_address(visit.url, policy, filters)
        is_parent = ruling.rule and verdict.allowed and not (ruling.is_part or visit.is_page_part)
        return Admission(
            visit,
            group,
            policy,
            verdict,
            filters,
            is_inherited=ruling.is_part,
            in_adult_mode=self.in_adult_mode(visit.client),
            is_confidential=on_helpline or in_helpline,
            passes_on=ruling.passes_on if is_parent else None,
            covers_redirect=bool(is_parent) and permissions.covers_redirect(ruling),
        )

    def note_redirect(self, admission: Admission, reply: Reply) -> None:
        """Passes a page's permission on to the address that it redirects to."""
        if admission.passes_on and admission.covers_redirect and 300 < reply.status < 309:
            target = spelt(reply.headers.get("location", ""), admission.visit.url)
            PageNotes(self.engine.cache, admission.visit.client).set(
                Note.REDIRECT, target, admission.passes_on
            )

    async def note_parts(self, admission: Admission, reply: Reply, start: bytes) -> None:
        """Passes a page's permission on to the parts and frames that the start of its markup names."""
        assert admission.passes_on
        markup = await self.in_decoder(decode_start, start, reply.codings, MARKUP_READ)
        named = await self.in_decoder(named_in, markup.decode(errors="replace"), admission.visit.url)
        PageNotes(self.engine.cache, admission.visit.client).set_named(named, admission.passes_on)

    async def admit(
        self, visit: Visit, filters: Collection[str] | None = None, group: Group | None = None
    ) -> Admission:
        """`screen`, and what is being searched for."""
        admission = self.screen(visit, filters, group, is_new=True)
        if admission.verdict.allowed and self.is_unlocked_search(admission):
            admission = replace(admission, verdict=Verdict(Action.BLOCK, Ground.NO_SAFE_SEARCH))
        if admission.verdict.allowed and visit.method == "CONNECT" and self.locks.names(host_of(visit.url)):
            admission = replace(admission, verdict=Verdict(Action.BLOCK, Ground.LOCKED, is_locked=True))
        if not admission.verdict.allowed:
            self.engine.metrics.count_verdict(admission.verdict)
        if terms := self.searches.terms(visit.url):
            verdict = await judge_typed(self, admission, TypedKind.SEARCH, terms)
            kept = replace(admission.verdict, concern=verdict.concern) if verdict.allowed else verdict
            return replace(admission, verdict=kept)
        return admission

    def is_unlocked_search(self, admission: Admission) -> bool:
        """Whether it would reach a search engine without the SafeSearch that the group must have."""
        visit, group = admission.visit, admission.group
        if visit.method == "CONNECT":
            return self.searches.needs_decryption(host_of(visit.url), group.youtube, group.safe_search)
        return self.searches.is_closed(visit.url, group.youtube, group.safe_search)

    def onward_request(self, admission: Admission) -> tuple[str, HeaderChanges]:
        """The address and headers to send on. No permission turns SafeSearch off."""
        visit, group = admission.visit, admission.group
        url, safe_headers = self.searches.enforce(visit.url, visit.headers, group.youtube, group.safe_search)
        return url, {**visit.changes_for_a_readable_reply(), **safe_headers}

    async def in_decoder[T](self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._decoders.submit(work, *arguments))

    async def judge(
        self, admission: Admission, content: Content, explain: bool = False, by_segment: bool = False
    ) -> Verdict:
        if (
            admission.is_inherited
            and content.kind is Kind.PAGE
            and not content.media_type.startswith("image/svg")
        ):
            # It claimed to be a part of an allowed page, but it is another page.
            admission = self.screen(replace(admission.visit, headers={}), admission.filters, admission.group)
        if not admission.verdict.allowed or not admission.needs_reading(content.kind):
            return admission.verdict
        if admission.permission:
            content = replace(content, address="")  # the teacher has overruled what its address says
        verdict = await self.engine.judge(
            content,
            admission.policy,
            admission.filters,
            asker=admission.visit.client.name,
            explain=explain,
            by_segment=by_segment,
        )
        if verdict.action is Action.ALLOW and admission.permission:
            return replace(verdict, ground=Ground.RULE, rule=admission.permission)
        return verdict

    def _is_helpline(self, url: str) -> bool:
        return self.school.current.safeguarding.is_helpline(host_of(url))

    def _is_part_of_helpline(self, visit: Visit) -> bool:
        """A referrer can be forged, so a search engine or a known AI chat never counts."""
        if not (visit.is_page_part and self._is_helpline(visit.referrer)):
            return False
        rule = self.typed.rule_for(visit.url)
        return not (self.searches.terms(visit.url) or (rule and not rule.only_if))

    def in_adult_mode(self, client: Client) -> bool:
        school = self.school.current
        names = school.known_as(client) if school.adults else ()
        return any(school.adults.get(name, 0) > time.time() for name in names)


@contextlib.asynccontextmanager
async def open_gate(
    settings: Settings, database: Database, workers: Path | None = None
) -> AsyncIterator[Gate]:
    map_large_blocks()
    school = LiveSchool(database)
    async with Engine(settings, workers) as engine, in_background(every(POLL_SECONDS, school.refresh)):
        gate = Gate(engine, school)
        try:
            async with in_background(every(SAVE_SECONDS, gate.monitor.save)):
                yield gate
        finally:
            await gate.monitor.save()
