"""A bound on the memory that bodies take, from their first byte until the last has been sent on."""

import asyncio
import time
from collections import Counter

from poesia.core.errors import TooBusy
from poesia.core.school import Client

BUDGET = 256 * 2**20
SMALL = 2**19
KEPT_FOR_SMALL = 64 * 2**20  # on top, so that large bodies never crowd out an ordinary page
LONGEST_WAIT, LONGEST_STANDSTILL = 60, 5


class BufferBudget:
    """One client never takes more than half."""

    def __init__(self) -> None:
        self._shares: dict[object, tuple[Client, int]] = {}
        self._by_client: Counter[Client] = Counter()
        self._total = 0
        self._last_progress = 0.0

    def reserve(self, holder: object, client: Client, size: int) -> None:
        """Sets the holder's share, or raises TooBusy and leaves it as it was."""
        more = size - self._shares.get(holder, (client, 0))[1]
        limit = BUDGET + (KEPT_FOR_SMALL if size <= SMALL else 0)
        if more > 0 and (self._total + more > limit or self._by_client[client] + more > limit // 2):
            raise TooBusy
        self._shares[holder] = client, size
        self._by_client[client] += more
        self._total += more
        if size > SMALL:
            self._last_progress = time.monotonic()

    async def reserve_in_turn(self, holder: object, client: Client, size: int) -> None:
        """Waits while other large bodies are moving, as when a class opens one textbook."""
        started = time.monotonic()
        while True:
            try:
                return self.reserve(holder, client, size)
            except TooBusy:
                if time.monotonic() > min(started + LONGEST_WAIT, self._last_progress + LONGEST_STANDSTILL):
                    raise
            await asyncio.sleep(0.1)

    def free(self, holder: object) -> None:
        if share := self._shares.pop(holder, None):
            client, size = share
            self._total -= size
            self._by_client[client] -= size
            if not self._by_client[client]:
                del self._by_client[client]
