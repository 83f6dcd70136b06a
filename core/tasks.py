"""Work that goes on beside the gateway's own."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from itertools import islice
from typing import Any

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def enter_together(
    stack: contextlib.AsyncExitStack, *managers: contextlib.AbstractAsyncContextManager[Any]
) -> list[Any]:
    """The first that fails stops the others."""
    entering = [asyncio.create_task(stack.enter_async_context(manager)) for manager in managers]
    try:
        return await asyncio.gather(*entering)
    finally:
        for task in entering:
            if not task.cancelling():  # a second time would cut its cleaning up short
                task.cancel()
        await asyncio.gather(*entering, return_exceptions=True)


async def in_order[Item, Result](
    work: Callable[[Item], Coroutine[Any, Any, Result]], items: Iterable[Item], at_once: int
) -> AsyncIterator[tuple[Item, Result]]:
    """Each item with its result, in the items' order, though several are worked on at once."""
    begun = ((item, asyncio.create_task(work(item))) for item in items)
    running = deque(islice(begun, at_once))
    while running:
        item, task = running.popleft()
        yield item, await task
        running.extend(islice(begun, 1))


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    """A chore that fails is tried again next time."""
    while True:
        try:
            await chore()
        except Exception:
            log.exception("A regular task failed")
        await asyncio.sleep(seconds)
