"""Child processes that are replaced when they die, and that end when their parent does."""

import asyncio
import contextlib
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable, Sequence

from poesia.core.errors import PoesiaError
from poesia.core.logs import start_logging
from poesia.core.settings import Settings, as_variables, load_settings
from poesia.core.tasks import in_background

READY = "ready"
RESTART_PAUSE = 0.5
STOP_WAIT = 5
# The pool of processes is the parallelism, and a thread pool would not survive a fork.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def supervised(
    module: str, settings: Settings, sockets: Sequence[socket.socket], *arguments: str
) -> AsyncIterator[None]:
    """Runs a module that calls `run_as_child`. Entered once the child is ready."""
    descriptors = [shared.fileno() for shared in sockets]
    process: asyncio.subprocess.Process | None = None

    async def start() -> None:
        nonlocal process
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module, ",".join(map(str, descriptors)), *arguments),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            pass_fds=descriptors,
            env=as_variables(settings) | ONE_THREAD,
        )
        assert process.stdout
        if (word := (await process.stdout.readline()).decode().strip()) != READY:
            raise PoesiaError(word or f"{module} ended while starting")

    async def keep_alive() -> None:
        while process:
            log.warning("%s ended with status %d and is being replaced", module, await process.wait())
            await asyncio.sleep(RESTART_PAUSE)
            try:
                await start()
            except (PoesiaError, OSError) as error:
                log.error("%s", error)

    try:
        await start()
        async with in_background(keep_alive()):
            yield
    finally:
        if process:
            await _stop(process)


async def _stop(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), STOP_WAIT)
        except TimeoutError:
            process.kill()


def run_as_child(main: Callable[..., None]) -> None:
    """`main` gets the settings, the sockets and the other arguments. It calls `announce_ready`, and
    returns when its standard input closes, which is how it learns that the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    start_logging()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):  # a class holds more connections than the usual 1,024
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sockets = [socket.socket(fileno=int(number)) for number in sys.argv[1].split(",")]
    try:
        main(load_settings(), sockets, *sys.argv[2:])
    except PoesiaError as error:
        print(*str(error).splitlines(), flush=True)
        sys.exit(2)


def announce_ready() -> None:
    print(READY, flush=True)
    # Nobody reads the pipe from now on, and forks that held it open would hide this process's death.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
