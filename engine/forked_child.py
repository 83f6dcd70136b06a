"""A child that shares the memory of the libraries that its parent has loaded."""

import asyncio
import gc
import logging
import os
import socket
import sys
from collections.abc import Callable, Sequence

from poesia.engine.children import being_a_child

STANDARD = (0, 1, 2)

log = logging.getLogger(__name__)


class Forked:
    """Make it before any thread or event loop is started. Of the parent's files it keeps only `sockets`."""

    def __init__(self, name: str, work: Callable[[], None], sockets: Sequence[socket.socket]) -> None:
        # Nothing is written to the first pipe or the last. Each closes when the process at its far end dies.
        (given, _), (self._said, says), (self._ended, lives) = os.pipe(), os.pipe(), os.pipe()
        self._status: int | None = None
        gc.freeze()  # or the collector would write to, and so copy, every shared page
        self._pid = os.fork()
        if not self._pid:
            try:
                _keep_only([lives, *(each.fileno() for each in sockets)], given, says)
                with being_a_child(name):
                    work()
                os._exit(0)
            except Exception:
                log.exception("%s failed", name)
            finally:
                os._exit(1)
        for childs_end in (given, says, lives):
            os.close(childs_end)

    async def first_line(self) -> str:
        with os.fdopen(self._said) as output:
            await _readable(self._said)
            return output.readline()

    async def wait(self) -> int:
        if self._status is None:
            await _readable(self._ended)
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status

    def signal(self, number: int) -> None:
        if self._status is None:
            os.kill(self._pid, number)


def open_standard_files() -> None:
    """If one is closed, a socket would take its number, and a child would then put its own file there."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) in STANDARD:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _keep_only(kept: list[int], standard_input: int, standard_output: int) -> None:
    """The others are emptied and not closed, since the parent's objects still hold their numbers."""
    os.dup2(standard_input, 0)
    os.dup2(standard_output, 1)
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(name) for name in os.listdir("/proc/self/fd")} - {*STANDARD, *kept, nothing}:  # noqa: PTH208
        os.dup2(nothing, descriptor, inheritable=False)


async def _readable(descriptor: int) -> None:
    loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(descriptor)
