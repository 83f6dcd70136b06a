"""A worker: parses a document once, runs filters on it, and writes their reports to the cache."""

import contextlib
import fcntl
import hashlib
import logging
import os
import resource
import select
import signal
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from poesia.cache.opening import open_cache
from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.memory import release_free_memory
from poesia.core.report import Report, Status
from poesia.core.settings import Settings
from poesia.decision.segments import SEGMENTS
from poesia.engine.protocol import (
    SIZE,
    Answer,
    Clean,
    Cleaned,
    Failed,
    FilterFacts,
    Greeting,
    Job,
    Score,
    Scored,
    decode_job,
    frame,
    time_limit,
)
from poesia.extract.edits import Edits, whole_block
from poesia.extract.formats import clean
from poesia.filters import catalogue
from poesia.filters.document import Document
from poesia.models.text.combiner import Combiner

EXTRA_MEMORY = 2 * 2**30
PARSING_MEMORY, PARSING_MEMORY_PER_BYTE = 160 * 2**20, 8
PACKED_SECONDS, PACKED_MEMORY = 8, 384 * 2**20  # a PDF's or an office file's size says little of its text
IDLE_SECONDS = 0.2
LONGEST_QUOTE = 600
CODE = ("core", "extract", "filters", "models")

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.filters = {loaded.name: loaded for loaded in catalogue.load(catalogue.CONTENT_FILTERS, settings)}
        code = _digest_of_code()
        self._facts = {
            name: FilterFacts(each.stage, each.kinds, f"{code}:{each.version}", each.reads_address)
            for name, each in self.filters.items()
        }
        self._combiner = Combiner.load(settings.models_dir)
        self._cache = open_cache(settings)
        self._claims = tempfile.TemporaryFile()  # noqa: SIM115 (every fork keeps it open)
        # The last content that was scored, its light filters and its text, as a job to clean it may follow.
        self._last: tuple[Content, list[str], str] | None = None

    def serve(self, connection: socket.socket) -> None:
        connection.sendall(b"".join(frame(Greeting(os.getpid(), self._facts))))
        incoming = connection.makefile("rb")
        with _memory_limit(EXTRA_MEMORY):
            while announced := incoming.read(SIZE.size):
                (size,) = SIZE.unpack(announced)
                signal.alarm(time_limit(size) + 1)  # ends a hung worker even if the engine has gone
                answer = self._answer(decode_job(incoming.read(size)))
                signal.alarm(0)
                connection.sendall(b"".join(frame(answer)))
                if not select.select([connection], [], [], IDLE_SECONDS)[0]:
                    self._last = None
                    release_free_memory()

    def _answer(self, job: Job) -> Answer:
        try:
            if isinstance(job, Clean):
                return self._clean(job)
            with self._claim(job.plan.key):
                return self._score(job)
        except (TooLarge, Unreadable) as error:
            return Failed(isinstance(error, TooLarge), str(error))

    @contextlib.contextmanager
    def _claim(self, key: str) -> Iterator[None]:
        """When several proxy processes meet one page at once, the later workers wait for the first."""
        place = int(key[:12], 16)
        fcntl.lockf(self._claims, fcntl.LOCK_EX, 1, place)
        try:
            yield
        finally:
            fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, place)

    def _score(self, job: Score) -> Scored:
        plan, computed = job.plan, []
        known, document = plan.cached(self._cache.fetch(plan.key)), self._open(job.content, plan.light)

        def report_of(name: str) -> Report:
            if name not in known:
                known[name] = self._run(name, document)
                computed.append(name)
            document.reports[name] = known[name]
            return known[name]

        reports = plan.follow(self._combiner, report_of)
        if computed and all(report.status is not Status.FAILED for report in reports.values()):
            stamped = {name: (plan.stamps[name], report) for name, report in known.items()}
            self._cache.publish(plan.key, msgspec.to_builtins(stamped, enc_hook=float))
        spans = (
            span
            for name, report in reports.items()
            if name != SEGMENTS
            for span in (*report.passages, *report.terms)
        )
        text = document.page.text
        self._last = (job.content, plan.light, text) if SEGMENTS in reports else None
        return Scored(
            dict(reports), {span[:2]: text[span.start : span.end][:LONGEST_QUOTE] for span in spans}, computed
        )

    def _clean(self, job: Clean) -> Cleaned:
        if self._last and self._last[:2] == (job.content, job.light):
            text = self._last[2]
        else:
            text = self._open(job.content, job.light).page.text
        hidden = [whole_block(text, span.start, span.end) for span in job.hidden]
        edits = Edits(hidden, {text[span.start : span.end] for span in job.masked})
        with _parsing(job.content, passes=3):
            return Cleaned(clean(job.content, edits, job.notice), edits.count, hidden)

    def _open(self, content: Content, light: list[str]) -> Document:
        document = Document(content)
        if content.kind is not Kind.PICTURE:
            with _parsing(content):
                _ = document.page
        for name in light:
            self.filters[name].reveal(document)
        return document

    def _run(self, name: str, document: Document) -> Report:
        try:
            return self.filters[name].report(document)
        except (TooLarge, Unreadable):
            raise
        except Exception as error:
            log.exception("The %s filter failed", name)
            return Report(name, Status.FAILED, note=type(error).__name__)


@contextlib.contextmanager
def _parsing(content: Content, passes: int = 1) -> Iterator[None]:
    """A parser in C cannot be interrupted, so the timer's signal is left to end the process."""
    size, is_packed = len(content.body), content.kind is Kind.DOCUMENT
    signal.setitimer(signal.ITIMER_PROF, passes * ((PACKED_SECONDS if is_packed else 1) + size / 2**20))
    try:
        with _memory_limit(PACKED_MEMORY if is_packed else PARSING_MEMORY + PARSING_MEMORY_PER_BYTE * size):
            yield
    except MemoryError as error:
        raise TooLarge("it takes too much memory to read") from error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextlib.contextmanager
def _memory_limit(extra: int) -> Iterator[None]:
    in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + extra, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def _digest_of_code() -> str:
    """An upgrade that reads pages differently must not be served the old release's scores."""
    package = Path(__file__).parent.parent
    files = sorted(file for folder in CODE for file in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
