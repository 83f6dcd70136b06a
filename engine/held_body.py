"""A body as it arrives. What is held of it counts against the buffer budget."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from poesia.core.school import Client
from poesia.engine.buffer_budget import BufferBudget

PIECE = 2**18

type Read = Callable[[], Awaitable[bytes]]  # gives the next piece, or nothing at the end


class HeldBody:
    def __init__(self, read: Read, budget: BufferBudget, client: Client) -> None:
        self.held = bytearray()
        self.is_whole = False
        self.grew_at = time.monotonic()
        self._read, self._budget, self._client = read, budget, client
        self._expected = 0
        self._reading: asyncio.Future[bytes] | None = None

    async def expect(self, size: int) -> None:
        """Takes its whole share at once, so that half-held bodies cannot starve each other."""
        await self._budget.reserve_in_turn(self, self._client, size)
        self._expected = size

    async def hold(self, size: int, patience: float | None = None) -> bool:
        """Until `size` bytes are held or the body ends. False if it falls silent for `patience` seconds."""
        while len(self.held) < size and not self.is_whole:
            if patience is not None:
                # Not `wait_for`: a read that is cancelled half-way would lose its bytes.
                self._reading = self._reading or asyncio.ensure_future(self._read())
                if (
                    not self._reading.done()
                    and not (await asyncio.wait([self._reading], timeout=patience))[0]
                ):
                    return False
            self.held += await self._next()
            self.grew_at = time.monotonic()
            self.count(len(self.held))
        return True

    def count(self, size: int) -> None:
        self._budget.reserve(self, self._client, max(size, self._expected))

    def take(self, size: int | None = None) -> bytes:
        """The start of what is held, or all. It stays counted until more is held or sent."""
        taken = bytes(self.held if size is None else self.held[:size])
        del self.held[:size]
        return taken

    async def pieces(self, first: bytes = b"") -> AsyncIterator[bytes]:
        """`first`, what is held, and then the rest as it comes."""
        self._expected, first = 0, first + self.take()
        for start in range(0, len(first), PIECE):
            self.count(len(first))
            yield first[start : start + PIECE]
        del first
        self._budget.free(self)
        while not self.is_whole and (piece := await self._next()):
            yield piece

    def close(self) -> None:
        self._budget.free(self)
        self.held.clear()
        if self._reading and not self._reading.cancel():
            self._reading.exception()  # or asyncio would log it

    async def _next(self) -> bytes:
        reading, self._reading = self._reading, None
        piece = await (reading or self._read())
        self.is_whole = not piece
        return piece


def reader(pieces: AsyncIterator[bytes]) -> Read:
    return lambda: anext(pieces, b"")


async def at_once(body: bytes) -> AsyncIterator[bytes]:
    yield body
