"""A worker: parses a document once, runs filters on it, and writes their reports to the cache."""

import contextlib
import fcntl
import hashlib
import json
import logging
import os
import resource
import select
import signal
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from poesia.cache.opening import open_cache
from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.memory import release_free_memory
from poesia.core.report import Report, Status
from poesia.core.settings import Settings
from poesia.engine.protocol import (
    SIZES,
    Message,
    cached_reports,
    frame,
    pack_reports,
    time_limit,
    unpack_reports,
)
from poesia.extract.page import Page
from poesia.filters import catalogue
from poesia.filters.document import Document

EXTRA_MEMORY = 2 * 2**30
IDLE_SECONDS = 0.2
LONGEST_QUOTE = 600
LONGEST_TEXT_SENT = 100_000  # characters; more would hold up the proxy's event loop

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.filters = {loaded.name: loaded for loaded in catalogue.load(catalogue.CONTENT_FILTERS, settings)}
        code = _digest_of_code()
        self.versions = {name: f"{code}:{loaded.version}" for name, loaded in self.filters.items()}
        self.cache = open_cache(settings)
        self._claims = tempfile.TemporaryFile()  # noqa: SIM115 (every fork keeps it open)

    def serve(self, connection: socket.socket) -> None:
        memory = psutil.Process().memory_info().vms + EXTRA_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (memory, resource.getrlimit(resource.RLIMIT_AS)[1]))
        connection.sendall(frame(self._greeting()))
        incoming = connection.makefile("rb")
        while sizes := incoming.read(SIZES.size):
            head, body = map(incoming.read, SIZES.unpack(sizes))
            signal.alarm(time_limit(len(body)) + 1)  # ends a hung worker even if the engine has gone
            answer = self._answer(json.loads(head), body)
            signal.alarm(0)
            connection.sendall(frame(answer))
            del body
            if not select.select([connection], [], [], IDLE_SECONDS)[0]:
                release_free_memory()

    def _greeting(self) -> Message:
        about = {
            name: {"stage": each.stage.name, "kinds": list(each.kinds)} for name, each in self.filters.items()
        }
        return {"pid": os.getpid(), "filters": about, "versions": self.versions}

    def _answer(self, job: Message, body: bytes) -> Message:
        content = Content(**job["content"] | {"kind": Kind(job["content"]["kind"]), "body": body})
        try:
            if "spans" in job:
                text = self._open(content, job).page.text
                return {"quotes": [text[start:end][:LONGEST_QUOTE] for start, end, *_ in job["spans"]]}
            with self._claim(job["key"]):
                if cached := cached_reports(self.cache.fetch(job["key"]), job["run"]):
                    return {"reports": pack_reports(cached), "cached": True}
                document = self._open(content, job)
                answer: Message = {"reports": self._report(document, job)}
                if job["run"] == job["light"] and len(document.page.text) <= LONGEST_TEXT_SENT:
                    answer["text"] = document.page.text
                return answer
        except (TooLarge, Unreadable) as error:
            return {"error": type(error).__name__, "message": str(error)}

    @contextlib.contextmanager
    def _claim(self, key: str) -> Iterator[None]:
        """When several proxy processes meet one page at once, the later workers wait for the first."""
        place = int(key[:12], 16)
        fcntl.lockf(self._claims, fcntl.LOCK_EX, 1, place)
        try:
            yield
        finally:
            fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, place)

    def _open(self, content: Content, job: Message) -> Document:
        document = Document(content)
        if "text" in job:
            document.page = Page(job["text"])
            return document
        # A parser in C cannot be interrupted, so this signal is left to end the process.
        signal.setitimer(signal.ITIMER_PROF, 1 + len(content.body) / 2**20)
        try:
            _ = document.page
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        for name in job["light"]:
            self.filters[name].reveal(document)
        return document

    def _report(self, document: Document, job: Message) -> list[Message]:
        document.reports |= unpack_reports(job["earlier"])
        reports = {}
        for name in job["run"]:
            reports[name] = document.reports[name] = self._run(name, document)
        packed = pack_reports(reports)
        if all(report.status is not Status.FAILED for report in reports.values()):
            self.cache.publish(job["key"], packed)
        return packed

    def _run(self, name: str, document: Document) -> Report:
        try:
            return self.filters[name].report(document)
        except (TooLarge, Unreadable):
            raise
        except Exception as error:
            log.exception("The %s filter failed", name)
            return Report(name, Status.FAILED, note=type(error).__name__)


def _digest_of_code() -> str:
    """An upgrade that reads pages differently must not be served the old release's scores."""
    package = Path(__file__).parent.parent
    files = sorted(
        file
        for folder in ("core", "extract", "filters", "models")
        for file in (package / folder).rglob("*.py")
    )
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
