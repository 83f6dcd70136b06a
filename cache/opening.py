"""The cache that the settings ask for."""

from typing import Any, Protocol

from poesia.cache.disk import DiskCache
from poesia.core.errors import MissingExtra
from poesia.core.settings import Settings


class Cache(Protocol):
    """Only `fetch` and `publish` may wait for the network, so only workers call them."""

    def get(self, key: str) -> Any: ...
    def set(self, key: str, value: Any, seconds: float | None = None) -> None: ...
    def fetch(self, key: str) -> Any: ...
    def publish(self, key: str, value: Any) -> None: ...
    def close(self) -> None: ...


class LocalCache(DiskCache):
    """A gateway on its own has nobody to share with."""

    fetch = DiskCache.get
    publish = DiskCache.set


def open_cache(settings: Settings) -> Cache:
    """Nothing is opened until first use, so this may be called before a fork."""
    folder = settings.data_dir / "cache"
    if not settings.cache_url:
        return LocalCache(folder)
    try:
        from poesia.cache.shared import SharedCache
    except ModuleNotFoundError as error:
        raise MissingExtra("cache-url", "redis") from error
    return SharedCache(folder, settings.cache_url)
