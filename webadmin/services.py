"""What the web apps work with."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

from flask import current_app, request

from poesia.core.address import canonical_host, host_of
from poesia.core.messages import Visit
from poesia.core.school import Client, Group, School
from poesia.core.settings import Settings
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.filters.lists.store import ListStore
from poesia.store.database import Database
from poesia.webadmin.list_jobs import ListJobs

CLIENT_KEY = "poesia.client"  # in the WSGI environment, where no request can put it


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    gate: Gate
    secret: str
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    @cached_property
    def lists(self) -> ListStore:
        return ListStore(self.settings.data_dir)

    @cached_property
    def list_jobs(self) -> ListJobs:
        return ListJobs(self.settings)

    def wait_for[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Views run in threads, and the gate on the event loop."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()


def services() -> Services:
    found: Services = current_app.extensions["poesia"]
    return found


def current_school() -> School:
    """With every change that has been committed: the gate's own copy may be a moment behind."""
    services().wait_for(services().gate.school.refresh())
    return services().gate.school.current


def screen(visit: Visit, group: Group | None = None) -> Admission:
    """What the gate would do before contacting the site."""

    async def on_the_loop() -> Admission:
        return services_now.gate.screen(visit, group=group)

    services_now = services()
    return services_now.wait_for(on_the_loop())


def is_passed_unread(visit: Visit, group: Group) -> bool:
    """Whether it would go through an undecrypted connection."""
    gate = services().gate
    if not visit.url.lower().startswith("https:") or not gate.school.current.is_undecrypted(
        host_of(visit.url)
    ):
        return False
    tunnel = screen(Visit(visit.client, urljoin(visit.url, "/"), method="CONNECT"), group)
    is_read = gate.is_unlocked_search(tunnel) or gate.locks.needs_decryption(host_of(visit.url))
    return tunnel.verdict.allowed and not is_read


def current_client() -> Client:
    return request.environ.get(CLIENT_KEY) or Client(canonical_host(request.remote_addr or ""))
