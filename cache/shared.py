"""Reports that a district's gateways share through Valkey or Redis. Any fault is a miss."""

import json
import logging
import re
import time
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from poesia.cache.disk import DiskCache
from poesia.core.errors import PoesiaError

PREFIX = "poesia:"
KEPT_SECONDS = 7 * 86400
PATIENCE = 0.25  # seconds; past that, scoring the page again is quicker
RETRY_AFTER = 10

log = logging.getLogger(__name__)


class SharedCache(DiskCache):
    """`get` and `set` stay on this machine. Each process connects on its own first use."""

    def __init__(self, folder: Path, url: str) -> None:
        super().__init__(folder)
        try:
            self._server = redis.Redis.from_url(
                re.sub("^valkey", "redis", url),
                socket_timeout=PATIENCE,
                socket_connect_timeout=PATIENCE,
                retry=Retry(NoBackoff(), 0),
            )
            # The URL's options are first looked at when a connection is built. This one never connects.
            pool = self._server.connection_pool
            pool.connection_class(**pool.connection_kwargs)
        except (ValueError, TypeError, AttributeError, redis.RedisError):
            # The library's own words can quote a part of the password.
            raise PoesiaError(
                "cache-url must be like redis://NAME:PASSWORD@HOST:PORT/0. Check the spelling of any option "
                "after the ?, and percent-encode any / ? # or @ in the password"
            ) from None
        self._is_down = False
        self._quiet_until = 0.0

    def fetch(self, key: str) -> Any:
        if (value := self.get(key)) is None:
            try:
                value = json.loads(self._command("GET", PREFIX + key) or "null")
            except (ValueError, RecursionError):
                return None
            if value is not None:
                self.set(key, value)
        return value

    def publish(self, key: str, value: Any) -> None:
        self.set(key, value)
        self._command("SET", PREFIX + key, json.dumps(value), "EX", KEPT_SECONDS)

    def close(self) -> None:
        super().close()
        self._server.close()

    def _command(self, *words: str | int) -> Any:
        if time.monotonic() < self._quiet_until:
            return None
        try:
            answer = self._server.execute_command(*words)  # type: ignore[no-untyped-call]
        except (redis.RedisError, OSError) as fault:
            if not self._is_down:
                log.warning("Scores are not being shared, and filtering goes on: %s", fault)
            self._is_down, self._quiet_until = True, time.monotonic() + RETRY_AFTER
            return None
        if self._is_down and words[0] == "SET":  # a server that is full still answers GET
            log.warning("Scores are being shared again.")
            self._is_down = False
        return answer
