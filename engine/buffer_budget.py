"""A bound on the memory that replies take while they are held for reading."""

from weakref import WeakKeyDictionary

from poesia.core.errors import FilterFailure
from poesia.core.school import Client

BUDGET = 256 * 2**20
SMALL = 2**18  # replies up to this size are not counted


class BufferBudget:
    """One client never takes more than half. A holder's share is freed with it, if not before."""

    def __init__(self) -> None:
        self._taken: WeakKeyDictionary[object, tuple[Client, int]] = WeakKeyDictionary()

    def reserve(self, holder: object, client: Client, size: int) -> None:
        if size <= SMALL:
            return
        self._taken[holder] = client, size
        shares = list(self._taken.values())
        own = sum(taken for owner, taken in shares if owner == client)
        if own > BUDGET // 2 or sum(taken for _, taken in shares) > BUDGET:
            self.free(holder)
            raise FilterFailure("the filter is too busy")

    def free(self, holder: object) -> None:
        self._taken.pop(holder, None)
