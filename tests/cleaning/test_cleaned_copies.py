"""What the cache keeps of a cleaned page."""

import random

import pytest

from poesia.cache.opening import LocalCache
from poesia.engine.copies import LARGEST, find_copy, keep_copy
from poesia.engine.protocol import Cleaned


def test_a_copy_opens_only_with_its_original(tmp_path):
    cache, cleaned = LocalCache(tmp_path), Cleaned(b"A private letter. [-]", 1, ["A cruel line."])
    keep_copy(cache, "key", b"the original", cleaned)
    assert find_copy(cache, "key", b"the original", Cleaned) == cleaned
    assert find_copy(cache, "key", b"another page", Cleaned) is None
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())
    for damaged in ("not a token", "\u00e9", 7):
        cache.set("key", damaged)
        assert find_copy(cache, "key", b"the original", Cleaned) is None


@pytest.mark.parametrize("size", [0, 3, LARGEST])
def test_a_copy_of_any_size_takes_little_room(tmp_path, size):
    cache, original = LocalCache(tmp_path), random.Random(0).randbytes(size)
    cleaned = Cleaned(original[: size // 2] + b"[-]" + original[size // 2 + 40 :], 1, [])
    keep_copy(cache, "key", original, cleaned)
    assert find_copy(cache, "key", original, Cleaned) == cleaned
    assert len(cache.get("key")) < 2000
