"""From content to a verdict: the cache, else one trip to a worker, then the decision."""

import asyncio
import contextlib
import hashlib
import os
import time
from collections.abc import Callable, Collection, Coroutine
from pathlib import Path
from typing import Any, Self

from poesia.cache.opening import open_cache
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure, PoesiaError
from poesia.core.policy import Policy
from poesia.core.report import Report, Span, Status
from poesia.core.safeguarding import Concern
from poesia.core.settings import Settings
from poesia.core.tasks import every, in_background
from poesia.core.verdict import Verdict
from poesia.decision.concern import CONCERN, concern_of, is_urgent
from poesia.decision.decide import decide, decide_address
from poesia.engine.copies import find_copy, keep_copy
from poesia.engine.metrics import PUBLISH_SECONDS, Metrics
from poesia.engine.pool import FOR_PAGES, FOR_PICTURES, SPARE_SECONDS, Pool, fork_server, workers_socket
from poesia.engine.protocol import Clean, Cleaned, Greeting, Plan, Score, Scored
from poesia.engine.quotes import with_quotes
from poesia.extract.segments import Notice
from poesia.filters import catalogue
from poesia.filters.base import READABLE, Stage
from poesia.filters.document import Document
from poesia.models.text.combiner import Combiner

LARGE = 2 * 2**20
SLOW_TO_QUOTE = (Kind.PAGE, Kind.DOCUMENT)
QuotedTexts = dict[tuple[int, int], str]
LONGEST_WHOLE = 300  # of longer words, a concern keeps only the passage that raised it


class Engine:
    """Use with `async with`. It starts its own workers unless given the socket of a running fork server."""

    def __init__(self, settings: Settings, workers: Path | None = None) -> None:
        self.settings = settings
        self.workers = workers
        self.chosen = frozenset(catalogue.chosen(settings))
        self.cache = open_cache(settings)
        self._running: dict[str, asyncio.Task[Any]] = {}

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            if not self.workers:
                listener = stack.enter_context(workers_socket())
                await stack.enter_async_context(fork_server(self.settings, listener))
                self.workers = Path(listener.getsockname())
            self.metrics = Metrics(self.workers.parent)
            self._address_filters = catalogue.load(catalogue.ADDRESS_FILTERS, self.settings)
            self.combiner = Combiner.load(self.settings.models_dir)
            cores = max(1, len(os.sched_getaffinity(0)) // self.settings.workers)
            # Apart, so that a wall of pictures holds up no page. Large documents take turns, for memory.
            self.pools = {
                "light": Pool(self.workers, max(2, cores) + 1, self._greeted, FOR_PAGES),
                "heavy": Pool(self.workers, 1, self._greeted, FOR_PAGES),
                "pictures": Pool(self.workers, cores, self._greeted, FOR_PICTURES),
            }
            for pool in self.pools.values():
                stack.callback(pool.close)
            stack.callback(self.cache.close)
            await self.pools["light"].warm_up()
            await stack.enter_async_context(in_background(every(PUBLISH_SECONDS, self._publish)))
            await stack.enter_async_context(in_background(every(SPARE_SECONDS / 4, self._retire_spares)))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def judge_address(self, url: str, policy: Policy, filters: Collection[str] | None = None) -> Verdict:
        """From memory, without contacting the site."""
        try:
            return decide_address(
                self._address_reports(url, self.chosen if filters is None else filters), policy
            )
        except PoesiaError as error:
            return Verdict.unjudged(error)

    async def judge(
        self,
        content: Content,
        policy: Policy,
        filters: Collection[str] | None = None,
        *,
        asker: str = "",
        explain: bool = False,
        by_segment: bool = False,
    ) -> Verdict:
        """Runs these `filters`, or all. Blocks come with passages; with `explain`, any verdict does."""
        verdict = None
        try:
            plan = self._plan(content, policy, self.chosen if filters is None else filters)
            plan.by_segment = by_segment
            if verdict := self._from_cache(plan, policy):
                if (verdict.allowed and not explain) or content.kind is Kind.PICTURE:
                    return self.metrics.count_verdict(verdict)
                # Reports hold offsets and no text, so without a copy the quotes need a worker too.
                texts = find_copy(self.cache, _quotes_key(plan, verdict), content.body, QuotedTexts)
                if texts is not None:
                    return self.metrics.count_verdict(with_quotes(verdict, texts))
            scored = await self._score(Score(content, plan), asker)
            verdict = decide(scored.reports, policy, self.combiner)
            if explain or not verdict.allowed:
                verdict = with_quotes(verdict, scored.quotes)
            is_worth_keeping = not verdict.allowed and content.kind in SLOW_TO_QUOTE
            # A class that waited for one job comes here together.
            if is_worth_keeping and not self.cache.get(key := _quotes_key(plan, verdict)):
                keep_copy(self.cache, key, content.body, scored.quotes)
        except PoesiaError as error:
            verdict = verdict or Verdict.unjudged(error)
        return self.metrics.count_verdict(verdict)

    async def clean(
        self,
        content: Content,
        hidden: list[Span],
        masked: list[Span],
        notice: Notice,
        filters: Collection[str] | None,
        asker: str,
    ) -> Cleaned:
        """Without these spans of its text. The result is cached by the spans, and so by the age."""
        plan = self._plan(content, Policy({}), self.chosen if filters is None else filters)
        versions = [self._facts[name].version for name in plan.light]
        key = _digest(plan.key, versions, hidden, masked, notice)

        async def clean_and_keep() -> Cleaned:
            job = Clean(content, plan.light, hidden, masked, notice)
            cleaned = await self.pools[_pool_for(content)].run(job, Cleaned, asker)
            keep_copy(self.cache, key, content.body, cleaned)
            return cleaned

        return find_copy(self.cache, key, content.body, Cleaned) or await self._once(key, clean_and_keep)

    @property
    def notices_concerns(self) -> bool:
        return CONCERN in self._facts

    async def concern(self, text: str, asker: str) -> Concern | None:
        """In a search or a prompt. Raises PoesiaError if it could not look."""
        if not self.notices_concerns:
            return None
        content = Content(Kind.TEXT, "", "text/plain; charset=utf-8", text.encode())
        stamps = {CONCERN: _digest(self._facts[CONCERN].version)}
        plan = Plan(_digest(CONCERN, content.digest()), [CONCERN], [], stamps, {}, {})
        if (known := plan.cached(self.cache.get(plan.key))) and not concern_of(known[CONCERN]):
            return None
        job = Score(content, plan)
        scored = await self._once(repr(plan), lambda: self.pools[_pool_for(content)].run(job, Scored, asker))
        if (report := scored.reports[CONCERN]).status is Status.FAILED:
            raise FilterFailure(f"the {CONCERN} filter failed")
        if not (kind := concern_of(report)):
            return None
        is_long = len(text) > LONGEST_WHOLE and report.passages
        return Concern(kind, is_urgent(report), scored.quotes[report.passages[0][:2]] if is_long else text)

    async def is_working(self, asker: str) -> bool:
        """Whether a worker takes a job and answers it."""
        try:
            await self._score(Score(Content(Kind.TEXT), Plan("0", [], [], {}, {}, {})), asker)
        except PoesiaError:
            return False
        return True

    async def _publish(self) -> None:
        self.metrics.publish(
            {f'poesia_queue_depth{{stage="{name}"}}': pool.places for name, pool in self.pools.items()}
        )

    async def _retire_spares(self) -> None:
        for pool in self.pools.values():
            pool.retire_spares()

    def _greeted(self, greeting: Greeting) -> None:
        self._facts = greeting.filters

    def _address_reports(self, url: str, filters: Collection[str]) -> dict[str, Report]:
        document = Document(Content(Kind.ADDRESS, url))
        return {
            each.name: each.report(document) for each in self._address_filters if url and each.name in filters
        }

    def _plan(self, content: Content, policy: Policy, filters: Collection[str]) -> Plan:
        facts = {
            name: each for name, each in self._facts.items() if name in filters and content.kind in each.kinds
        }
        light = [name for name, each in facts.items() if each.stage is Stage.LIGHT]
        if content.kind in READABLE and catalogue.INDISPENSABLE not in light:
            raise FilterFailure(f"the {catalogue.INDISPENSABLE} filter is missing")
        # One light filter reveals text to the others, and heavy ones start from what the light ones found.
        inputs = {Stage.LIGHT: light, Stage.HEAVY: [facts[name].version for name in light]}
        address = content.address, [each.version for each in self._address_filters]
        stamps = {
            name: _digest(each.version, inputs[each.stage], each.reads_address and address)
            for name, each in facts.items()
        }
        heavy = [name for name in facts if name not in light]
        by_address = self._address_reports(content.address, filters)
        return Plan(content.digest(), light, heavy, stamps, dict(policy.costs), by_address)

    def _from_cache(self, plan: Plan, policy: Policy) -> Verdict | None:
        try:
            reports = plan.follow(self.combiner, plan.cached(self.cache.get(plan.key)).__getitem__)
        except KeyError:
            return None
        self.metrics.counters["poesia_cache_hits_total"] += 1
        return decide(reports, policy, self.combiner)

    async def _score(self, job: Score, asker: str) -> Scored:
        return await self._once(repr(job.plan), lambda: self._run(job, asker))

    async def _once[T](self, key: str, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """A class that opens one page together waits for one job."""
        if (task := self._running.get(key)) is None:
            self._running[key] = task = asyncio.create_task(work())
            task.add_done_callback(lambda _: self._running.pop(key))
        result: T = await asyncio.shield(task)
        return result

    async def _run(self, job: Score, asker: str) -> Scored:
        pool, started = _pool_for(job.content), time.monotonic()
        scored = await self.pools[pool].run(job, Scored, asker)
        if scored.computed:
            went_on = pool == "light" and scored.computed[-1] in job.plan.heavy
            self.metrics.count_stage("heavy" if went_on else pool, time.monotonic() - started)
            self.metrics.counters["poesia_scorings_total"] += scored.computed[0] in job.plan.light
        return scored


def _quotes_key(plan: Plan, verdict: Verdict) -> str:
    spans = [(report.passages, report.terms) for report in verdict.reports.values()]
    return _digest("quotes", plan.key, plan.stamps.get(catalogue.INDISPENSABLE), spans)


def _pool_for(content: Content) -> str:
    return "pictures" if content.kind is Kind.PICTURE else "heavy" if len(content.body) > LARGE else "light"


def _digest(*inputs: object) -> str:
    return hashlib.blake2s(repr(inputs).encode(), digest_size=12).hexdigest()
