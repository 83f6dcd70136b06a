import threading

import pytest

from poesia.core.errors import FilterFailure
from poesia.core.school import Client
from poesia.engine.buffer_budget import BUDGET, BufferBudget


def test_held_replies_are_bounded_for_a_device_and_for_all():
    budget, replies = BufferBudget(), [threading.Event() for _ in range(3)]
    budget.reserve(replies[0], Client("10.0.0.2"), BUDGET // 2)
    with pytest.raises(FilterFailure):
        budget.reserve(replies[1], Client("10.0.0.2"), 2**20)
    budget.reserve(replies[1], Client("10.0.0.3"), BUDGET // 2)
    with pytest.raises(FilterFailure):
        budget.reserve(replies[2], Client("10.0.0.4"), 2**20)
    budget.free(replies[0])
    budget.reserve(replies[2], Client("10.0.0.4"), 2**20)
