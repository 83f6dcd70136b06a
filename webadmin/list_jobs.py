"""Lists that are added in the admin are read in the background, one at a time."""

import atexit
import subprocess
import sys
import threading
from collections.abc import Callable

import msgspec

from poesia.core.settings import Settings
from poesia.core.settings_sources import as_variables
from poesia.filters.lists import job
from poesia.filters.lists.job import Job, Outcome


class ListJobs:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._last: tuple[str, Outcome] | None = None
        self.running = ""  # the list's name

    def start(self, work: Job, on_success: Callable[[], None]) -> bool:
        """False while another is running."""
        with self._lock:
            if self.running:
                return False
            self.running, self._last = work.source.name, None
            self._ended.clear()
        threading.Thread(target=self._run, args=(work, on_success), daemon=True).start()
        return True

    def take_outcome(self, wait: float = 0) -> tuple[str, Outcome] | None:
        """The last list's name and how it went, given once."""
        self._ended.wait(wait)
        with self._lock:
            last, self._last = self._last, None
        return last

    def _run(self, work: Job, on_success: Callable[[], None]) -> None:
        outcome = Outcome("the update stopped early: see the gateway's log")
        try:
            with subprocess.Popen(
                [sys.executable, "-P", "-m", job.__name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=as_variables(self._settings),
            ) as process:
                atexit.register(process.terminate)
                answer, _ = process.communicate(msgspec.json.encode(work))
                atexit.unregister(process.terminate)
            if answer:
                outcome = msgspec.json.decode(answer, type=Outcome)
            if not outcome.error:
                on_success()
        finally:
            with self._lock:
                self.running, self._last = "", (work.source.name, outcome)
                self._ended.set()
