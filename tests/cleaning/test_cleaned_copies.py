"""What the cache keeps of a cleaned page."""

from poesia.cache.opening import LocalCache
from poesia.engine.cleaned_copies import find_copy, keep_copy
from poesia.engine.protocol import Cleaned


def test_a_copy_opens_only_with_its_original(tmp_path):
    cache, cleaned = LocalCache(tmp_path), Cleaned(b"A private letter. [-]", 1, ["A cruel line."])
    keep_copy(cache, "key", b"the original", cleaned)
    assert find_copy(cache, "key", b"the original") == cleaned
    assert find_copy(cache, "key", b"another page") is None
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())
    for damaged in ("not a token", "\u00e9", 7):
        cache.set("key", damaged)
        assert find_copy(cache, "key", b"the original") is None
