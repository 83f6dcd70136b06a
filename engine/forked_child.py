"""A child that shares the memory of the libraries that its parent has loaded."""

import asyncio
import gc
import multiprocessing
import os
import sys
from collections.abc import Callable

from poesia.engine.children import being_a_child


class Forked:
    """Make it before any thread or event loop is started, and with no database connection open."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._output, childs_output = os.pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=_run, args=(name, work, childs_output), daemon=True
        )
        gc.freeze()  # or the collector would write to, and so copy, every shared page
        self._process.start()
        os.close(childs_output)

    async def first_line(self) -> str:
        with open(self._output) as output:  # noqa: PTH123
            await _readable(self._output)
            return output.readline()

    async def wait(self) -> int:
        await _readable(self._process.sentinel)
        self._process.join()
        return self._process.exitcode or 0

    def signal(self, number: int) -> None:
        if self._process.pid and self._process.is_alive():
            os.kill(self._process.pid, number)


def _run(name: str, work: Callable[[], None], output: int) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    os.dup2(parent.sentinel, sys.stdin.fileno())
    os.dup2(output, sys.stdout.fileno())
    os.close(output)
    with being_a_child(name):
        work()


async def _readable(descriptor: int) -> None:
    loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(descriptor)
