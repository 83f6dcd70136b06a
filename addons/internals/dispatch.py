"""Calls the addons' hooks as mitmproxy does, without its search of every addon at every event, which
costs a quarter of a small request."""

import contextlib
import inspect
import logging
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from mitmproxy import hooks, http
from mitmproxy.addonmanager import AddonManager
from mitmproxy.master import Master

_waits = cache(inspect.iscoroutinefunction)
log = logging.getLogger(__name__)


class Dispatcher(AddonManager):
    """For our own launcher, whose addons have no children, are never removed and need no `update` hook."""

    def __init__(self, master: Master) -> None:
        super().__init__(master)  # type: ignore[no-untyped-call]
        self._handlers: dict[str, list[Callable[[Any], Awaitable[None] | None]]] = {}
        # A check of every field's type in every message, meant for debugging.
        http.MessageData.__post_init__ = lambda _: None  # type: ignore[method-assign]

    def add(self, *addons: object) -> None:
        super().add(*addons)  # type: ignore[no-untyped-call]
        self._handlers.clear()

    def handle_now(self, event: hooks.Hook) -> bool:
        """Calls its handlers if none has to wait, which saves a task and a trip through the layers."""
        if any(map(_waits, self._handlers_of(event.name))):
            return False
        with contextlib.suppress(StopIteration):
            self.handle_lifecycle(event).send(None)
        return True

    async def handle_lifecycle(self, event: hooks.Hook) -> None:
        (subject,) = event.args()
        for handler in self._handlers_of(event.name):
            try:
                if waiting := handler(subject):
                    await waiting
            except Exception:
                log.exception("An addon failed")

    def _handlers_of(self, name: str) -> list[Callable[[Any], Awaitable[None] | None]]:
        if name not in self._handlers:
            self._handlers[name] = [getattr(addon, name) for addon in self.chain if hasattr(addon, name)]
        return self._handlers[name]
