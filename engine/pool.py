"""The engine's side of its workers: a bounded queue, fair shares, and an end to any that hangs."""

import asyncio
import contextlib
import os
import signal
import socket
import statistics
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from poesia.core.errors import FilterFailure, TooBusy, TooLarge, Unreadable
from poesia.core.scratch import scratch_folder
from poesia.core.settings import Settings
from poesia.engine.children import supervised
from poesia.engine.protocol import (
    SIZE,
    Answer,
    Failed,
    Greeting,
    Job,
    decode_answer,
    decode_greeting,
    frame,
    time_limit,
)

RECENT_JOBS = 32
# A worker's heap grows with a large document, and slowly with all that it reads. A new worker costs little.
RETIRE_AFTER_SIZE, RETIRE_AFTER_JOBS = 4 * 2**20, 2000
SPARE_SECONDS = 10  # for which the further workers that a rush called for are kept


@dataclass(frozen=True)
class QueueLimits:
    places: int
    place_size: int  # a large document takes several places, which bounds the queue's memory
    wait: float  # seconds
    foreseen_wait: float  # past it a job is refused at once, rather than after waiting
    niceness: int = 0  # how far the workers give way to others when the cores are short


FOR_PAGES = QueueLimits(places=256, place_size=2**19, wait=10, foreseen_wait=6)
# A page is read while its pictures arrive, and a browser never asks again for one that was refused.
FOR_PICTURES = QueueLimits(places=4096, place_size=2**17, wait=60, foreseen_wait=45, niceness=5)


@contextlib.contextmanager
def workers_socket() -> Iterator[socket.socket]:
    """It stays open while the fork server starts or is replaced, so engines simply wait."""
    with (
        scratch_folder(Path(tempfile.gettempdir()), "poesia-workers-") as private,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        listener.bind(f"{private}/workers")
        listener.listen()
        yield listener


def fork_server(settings: Settings, listener: socket.socket) -> contextlib.AbstractAsyncContextManager[None]:
    return supervised("poesia.engine.fork_server", settings, [listener])


@dataclass
class Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    pid: int | None = None
    jobs: int = 0
    used_at: float = 0

    async def receive(self) -> bytes:
        (size,) = SIZE.unpack(await self.reader.readexactly(SIZE.size))
        return await self.reader.readexactly(size)

    def end(self) -> None:
        if self.pid and not self.reader.at_eof():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self.writer.close()


@dataclass
class Share:
    turns: asyncio.Semaphore
    places: int = 0
    jobs: int = 0


class Pool:
    """Workers are forked as they are needed, up to `size`."""

    def __init__(
        self, address: Path, size: int, greeted: Callable[[Greeting], None], limits: QueueLimits
    ) -> None:
        self._address = address
        self._size = size
        self._greeted = greeted
        self._limits = limits
        self._free = asyncio.Semaphore(size)
        self._idle: list[Connection] = []
        self._shares: dict[str, Share] = {}
        self._durations: deque[float] = deque([0.0] * RECENT_JOBS, RECENT_JOBS)
        self.places = 0  # taken by jobs that run or wait

    async def warm_up(self) -> None:
        self._idle.append(await self._connect())

    def retire_spares(self) -> None:
        """The latest worker to be used stays."""
        while len(self._idle) > 1 and time.monotonic() - self._idle[0].used_at > SPARE_SECONDS:
            self._idle.pop(0).writer.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().writer.close()

    async def run[T](self, job: Job, expected: type[T], asker: str) -> T:
        size = len(job.content.body)
        async with self._turn(asker, 1 + size // self._limits.place_size):
            try:
                started = time.monotonic()
                async with asyncio.timeout(time_limit(size)):
                    answer = await self._exchange(job)
                self._durations.append(time.monotonic() - started)
            except TimeoutError as error:
                raise FilterFailure("the filter took too long") from error
            except (OSError, EOFError) as error:
                raise FilterFailure("the filter stopped while reading it") from error
        if isinstance(answer, Failed):
            raise (TooLarge if answer.is_too_large else Unreadable)(answer.message)
        assert isinstance(answer, expected)
        return answer

    @contextlib.asynccontextmanager
    async def _turn(self, asker: str, places: int) -> AsyncIterator[None]:
        """One client never holds every worker, nor more than half of the queue.

        Its other jobs wait behind its own, so clients take turns however many each has.
        """
        share = self._shares.get(asker) or Share(asyncio.Semaphore(max(1, self._size - bool(asker))))
        limits = self._limits
        is_full = self.places + places > limits.places or share.places + places > limits.places // 2
        if is_full or self._foreseen_wait(share) > limits.foreseen_wait:
            raise TooBusy
        self._shares[asker] = share
        share.jobs += 1
        self.places += places
        share.places += places
        try:
            async with asyncio.timeout(limits.wait) as waiting, share.turns, self._free:
                waiting.reschedule(None)
                yield
        except TimeoutError as error:
            raise TooBusy from error
        finally:
            share.jobs -= 1
            self.places -= places
            share.places -= places
            if not share.places:
                del self._shares[asker]

    def _foreseen_wait(self, share: Share) -> float:
        """For a client's next job, which waits for no more of anyone's jobs than it has of its own.

        The slowest recent jobs are left out, so that one huge page does not get the next ones refused.
        """
        ahead = sum(min(other.jobs, share.jobs + 1) for other in self._shares.values())
        if ahead < self._size:
            return 0
        return ahead / self._size * statistics.fmean(sorted(self._durations)[:-2])

    async def _exchange(self, job: Job) -> Answer:
        while self._idle and self._idle[-1].reader.at_eof():
            self._idle.pop().end()
        worker = self._idle.pop() if self._idle else await self._connect()
        try:
            worker.writer.writelines(frame(job))
            answer = decode_answer(await worker.receive())
        except BaseException:
            worker.end()
            raise
        worker.jobs, worker.used_at = worker.jobs + 1, time.monotonic()
        if len(job.content.body) > RETIRE_AFTER_SIZE or worker.jobs >= RETIRE_AFTER_JOBS:
            worker.writer.close()
        else:
            self._idle.append(worker)
        return answer

    async def _connect(self) -> Connection:
        worker = Connection(*await asyncio.open_unix_connection(self._address))
        try:
            greeting = decode_greeting(await worker.receive())
        except BaseException:
            worker.end()
            raise
        worker.pid = greeting.pid
        with contextlib.suppress(OSError):  # it may have died already, or a sandbox may forbid this
            niceness = os.getpriority(os.PRIO_PROCESS, worker.pid) + self._limits.niceness
            os.setpriority(os.PRIO_PROCESS, worker.pid, niceness)
        self._greeted(greeting)
        return worker
