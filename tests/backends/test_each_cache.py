"""The cache alone, and in front of Redis."""

import secrets
import socket

import pytest
from redis import Redis

from poesia.cache import shared
from poesia.cache.opening import open_cache
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings

REPORTS = [{"filter": "light-text", "scores": {"hate": 0.25}}]


@pytest.fixture
def key():
    return secrets.token_hex()


@pytest.fixture(params=["alone", "shared"])
def cache(request, tmp_path):
    url = request.getfixturevalue("redis").url if request.param == "shared" else None
    return open_cache(Settings(data_dir=tmp_path, cache_url=url))


@pytest.fixture
def pair(tmp_path, redis):
    urls = (redis.url, redis.url.replace("redis", "valkey"))
    return [open_cache(Settings(data_dir=tmp_path / url[:5], cache_url=url)) for url in urls]


def test_what_is_published_is_found(cache, key):
    assert (cache.get(key), cache.fetch(key)) == (None, None)
    cache.publish(key, REPORTS)
    cache.close()
    assert cache.get(key) == cache.fetch(key) == REPORTS


def test_a_note_expires(cache, key):
    cache.set(key, 1, -1)
    assert cache.fetch(key) is None


def test_a_fetch_fills_the_local_cache(pair, key):
    here, there = pair
    here.publish(key, REPORTS)
    assert (there.get(key), there.fetch(key), there.get(key)) == (None, REPORTS, REPORTS)


def test_notes_stay_on_their_machine(pair, key):
    here, there = pair
    here.set(key, 1)
    assert there.fetch(key) is None


def test_shared_scores_expire_and_junk_is_a_miss(pair, redis, key):
    here, there = pair
    here.publish(key, REPORTS)
    with Redis.from_url(redis.url) as server:
        assert server.ttl(shared.PREFIX + key) > 0
        server.set(shared.PREFIX + key, b"\x80not JSON")
    assert there.fetch(key) is None


def test_a_silent_server_is_tried_once_and_then_left_alone(tmp_path, key, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cache = open_cache(
            Settings(data_dir=tmp_path, cache_url=f"redis://127.0.0.1:{silent.getsockname()[1]}")
        )
        assert cache.fetch(key) is None
        cache.publish(key, REPORTS)
        assert (cache.fetch(key), cache.fetch("another")) == (REPORTS, None)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert len(caplog.records) == 1


def test_sharing_resumes_when_the_server_is_back(pair, redis, key, monkeypatch):
    monkeypatch.setattr(shared, "RETRY_AFTER", 0)
    here, there = pair
    redis.stop()
    try:
        here.publish("meanwhile", REPORTS)
    finally:
        redis.start()
    here.publish(key, REPORTS)
    assert (there.fetch("meanwhile"), there.fetch(key)) == (None, REPORTS)


@pytest.mark.parametrize(
    "rest", ["hush@cache.test/0?timout=1", "hush@cache.test?ssl_cert_reqs=none", "hush/hush@cache.test"]
)
def test_a_bad_url_is_refused_at_once_without_its_password(tmp_path, rest):
    with pytest.raises(PoesiaError, match="cache-url") as refusal:
        open_cache(Settings(data_dir=tmp_path, cache_url=f"redis://:{rest}"))
    assert "hush" not in str(refusal.value)
