"""Light filters first, heavy ones in doubt, then the decision. Every channel judges content through this."""

import asyncio
import contextlib
import os
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from poesia.cache.opening import open_cache
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure, PoesiaError
from poesia.core.policy import Policy
from poesia.core.report import Report, Reports
from poesia.core.settings import Settings
from poesia.core.tasks import every, in_background
from poesia.core.verdict import Quote, Verdict
from poesia.decision.decide import decide, decide_address, second_opinions
from poesia.engine.metrics import PUBLISH_SECONDS, Metrics
from poesia.engine.pool import Pool, fork_server, workers_socket
from poesia.engine.protocol import Message, cache_key, cached_reports, pack_reports, unpack_reports
from poesia.filters import catalogue
from poesia.filters.base import READABLE, Stage
from poesia.filters.document import Document
from poesia.models.text.combiner import Combiner

MOST_PASSAGES = 5
MOST_TERMS = 12
CLEARED_BELOW = 0.2  # words that only looked harmful explain nothing


@dataclass
class Case:
    content: Content
    subject: str  # stands for the content in cache keys
    light: list[str]
    asker: str
    text: str | None = None  # once a worker has read it, so that the next need not parse the page again


class Engine:
    """Use with `async with`. It starts its own workers unless given the socket of a running fork server."""

    def __init__(self, settings: Settings, workers: Path | None = None) -> None:
        self.settings = settings
        self.workers = workers
        self.chosen = frozenset(catalogue.chosen(settings))
        self.cache = open_cache(settings)
        self._running: dict[str, asyncio.Task[Message]] = {}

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
            # Apart, so that a wall of pictures or a doubtful page holds up no ordinary one.
            sizes = {"light": max(2, cores), "heavy": cores, "pictures": cores}
            self.pools = {name: Pool(self.workers, size, self._greeted) for name, size in sizes.items()}
            for pool in self.pools.values():
                stack.callback(pool.close)
            stack.callback(self.cache.close)
            await self.pools["light"].warm_up()
            await stack.enter_async_context(in_background(every(PUBLISH_SECONDS, self._publish)))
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
    ) -> Verdict:
        """Runs the `filters` filters, or all. Blocks come with passages; with `explain`, any verdict does."""
        filters = self.chosen if filters is None else filters
        try:
            light = self._filters_for(content.kind, Stage.LIGHT, filters)
            if content.kind in READABLE and catalogue.INDISPENSABLE not in light:
                raise FilterFailure(f"the {catalogue.INDISPENSABLE} filter is missing")
            subject = " ".join([content.digest(), *(each.version for each in self._address_filters)])
            case = Case(content, subject, light, asker)
            reports = self._address_reports(content.address, filters) | await self._reports(case, light, {})
            heavy = self._filters_for(content.kind, Stage.HEAVY, filters)
            while name := self._next_opinion(reports, policy, heavy):
                reports |= await self._reports(case, [name], reports)
        except PoesiaError as error:
            return self.metrics.count_verdict(Verdict.unjudged(error))
        verdict = self.metrics.count_verdict(decide(reports, policy, self.combiner))
        return await self._with_quotes(case, verdict) if explain or not verdict.allowed else verdict

    async def is_working(self, asker: str) -> bool:
        """Whether a worker takes a job and answers it."""
        try:
            await self._once("health", "light", Case(Content(Kind.TEXT), "", [], asker), {"spans": []})
        except PoesiaError:
            return False
        return True

    async def _publish(self) -> None:
        self.metrics.publish(
            {f'poesia_queue_depth{{stage="{name}"}}': pool.places for name, pool in self.pools.items()}
        )

    def _next_opinion(self, reports: Reports, policy: Policy, heavy: list[str]) -> str | None:
        wanted = second_opinions(reports, policy, self.combiner)
        return next((name for name in wanted if name in heavy and name not in reports), None)

    def _greeted(self, greeting: Message) -> None:
        self._filters: dict[str, Message] = greeting["filters"]
        self._versions: dict[str, str] = greeting["versions"]

    def _filters_for(self, kind: Kind, stage: Stage, filters: Collection[str]) -> list[str]:
        return [
            name
            for name, about in self._filters.items()
            if name in filters and about["stage"] == stage.name and kind in about["kinds"]
        ]

    def _address_reports(self, url: str, filters: Collection[str]) -> dict[str, Report]:
        document = Document(Content(Kind.ADDRESS, url))
        return {
            each.name: each.report(document) for each in self._address_filters if url and each.name in filters
        }

    async def _reports(self, case: Case, names: list[str], earlier: Reports) -> dict[str, Report]:
        if not names:
            return {}
        subject = cache_key(case.subject, case.light, self._versions)
        key = cache_key(subject, names, self._versions)
        if cached := cached_reports(self.cache.get(key), names):
            self.metrics.counters["poesia_cache_hits_total"] += 1
            return cached
        is_picture_work = case.content.kind is Kind.PICTURE or names == ["heavy-image"]
        pool = "pictures" if is_picture_work else "light" if names == case.light else "heavy"
        job = {"key": key, "run": names, "earlier": pack_reports(earlier)}
        answer = await self._once(key, pool, case, job)
        case.text = answer.get("text", case.text)
        return unpack_reports(answer["reports"])

    async def _with_quotes(self, case: Case, verdict: Verdict) -> Verdict:
        """The cache holds offsets alone, so a worker cuts the quotes from the text."""
        latest_first = list(reversed(list(verdict.reports.values())))
        passages = list(next((report.passages for report in latest_first if report.passages), ()))
        cleared = [passage for passage in passages if passage.score < CLEARED_BELOW]
        terms = [
            term
            for report in latest_first
            for term in report.terms
            if not any(passage.start <= term.start < passage.end for passage in cleared)
        ]
        for spans in (passages, terms):
            spans.sort(key=lambda span: span.category != verdict.category)
        passages, terms = passages[:MOST_PASSAGES], terms[:MOST_TERMS]
        if not (spans := passages + terms):
            return verdict
        try:
            answer = await self._once(f"{case.subject}{spans}", "light", case, {"spans": spans})
        except PoesiaError:
            return verdict
        quotes = [
            Quote(text, span.category, span.score) for text, span in zip(answer["quotes"], spans, strict=True)
        ]
        return replace(verdict, passages=tuple(quotes[: len(passages)]), terms=tuple(quotes[len(passages) :]))

    async def _once(self, key: str, pool: str, case: Case, job: Message) -> Message:
        """A class that opens one page together waits for one job."""
        if (task := self._running.get(key)) is None:
            about = {name: value for name, value in vars(case.content).items() if name != "body"}
            job = {**job, "content": about, "light": case.light}
            task = asyncio.create_task(self._run(pool, case, job))
            self._running[key] = task
            task.add_done_callback(lambda _: self._running.pop(key))
        return await asyncio.shield(task)

    async def _run(self, pool: str, case: Case, job: Message) -> Message:
        started = time.monotonic()
        if case.text is not None and pool != "pictures":
            answer = await self.pools[pool].run(job | {"text": case.text}, b"", case.asker)
        else:
            answer = await self.pools[pool].run(job, case.content.body, case.asker)
        if answer.get("cached"):
            self.metrics.counters["poesia_cache_hits_total"] += 1
        elif "run" in job:
            self.metrics.count_stage(pool, time.monotonic() - started)
            self.metrics.counters["poesia_scorings_total"] += job["run"] == case.light
        return answer
