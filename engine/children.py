"""Child processes that are replaced when they die, and that end when their parent does."""

import asyncio
import contextlib
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from poesia.core.errors import PoesiaError
from poesia.core.logs import start_logging
from poesia.core.settings import Settings
from poesia.core.settings_sources import as_variables, load_settings
from poesia.core.tasks import in_background

READY = "ready"
RESTART_PAUSE = 0.5
STOP_WAIT = 5
STOPPING = (signal.SIGINT, signal.SIGTERM)
# The pool of processes is the parallelism, and a thread pool would not survive a fork.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

log = logging.getLogger(__name__)


class Child(Protocol):
    async def first_line(self) -> str: ...
    async def wait(self) -> int: ...
    def signal(self, number: int) -> None: ...


class Executed:
    """A child that runs a module afresh."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process, self.wait, self.signal = process, process.wait, process.send_signal

    async def first_line(self) -> str:
        assert self._process.stdout
        return (await self._process.stdout.readline()).decode()


@contextlib.asynccontextmanager
async def supervised(
    module: str,
    settings: Settings,
    sockets: Sequence[socket.socket],
    *arguments: str,
    child: Child | None = None,
) -> AsyncIterator[None]:
    """Runs a module that calls `run_as_child`, unless given a `child` that already does its work.

    Entered once the child is ready.
    """
    descriptors = [shared.fileno() for shared in sockets]

    async def start() -> Child:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module, ",".join(map(str, descriptors)), *arguments),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            pass_fds=descriptors,
            env=as_variables(settings) | ONE_THREAD,
        )
        return Executed(process)

    async def ready(started: Child) -> None:
        if (word := (await started.first_line()).strip()) != READY:
            raise PoesiaError(word or f"{module} ended while starting")

    async def keep_alive() -> None:
        nonlocal child
        while child:
            log.warning("%s ended with status %d and is being replaced", module, await child.wait())
            await asyncio.sleep(RESTART_PAUSE)
            try:
                await ready(child := await start())
            except (PoesiaError, OSError) as error:
                log.error("%s", error)

    try:
        await ready(child := child or await start())
        async with in_background(keep_alive()):
            yield
    finally:
        if child:
            await _stop(child)


async def _stop(child: Child) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            child.signal(number)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), STOP_WAIT)
            return


def run_as_child(main: Callable[..., None]) -> None:
    start_logging()
    sockets = [socket.socket(fileno=int(number)) for number in sys.argv[1].split(",")]
    with being_a_child(Path(sys.argv[0]).stem):
        main(load_settings(), sockets, *sys.argv[2:])


@contextlib.contextmanager
def being_a_child(name: str) -> Iterator[None]:
    """The work inside calls `announce_ready`, and ends when its standard input closes, which is how it
    learns that the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING)
    with contextlib.suppress(OSError):  # for `ps` and `top`
        Path("/proc/self/comm").write_text(name)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):  # a class holds more connections than the usual 1,024
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        yield
    except PoesiaError as error:
        print(*str(error).splitlines(), flush=True)
        sys.exit(2)


def announce_ready() -> None:
    print(READY, flush=True)
    # Nobody reads the pipe from now on, and forks that held it open would hide this process's death.
    os.dup2(2, 1)
