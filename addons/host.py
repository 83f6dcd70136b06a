"""What a gateway runs once, however many proxy processes it has: the workers, the admin, the housekeeping."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from poesia.addons.authority import make_authority
from poesia.addons.renewal import CHECK_SECONDS, AdminCertificate
from poesia.core.errors import MissingExtra
from poesia.core.settings import Settings
from poesia.core.settings_sources import as_variables
from poesia.core.sockets import bound
from poesia.core.tasks import every, in_background
from poesia.engine.gate import open_gate
from poesia.store.backup.lock import held_by_gateway
from poesia.store.database import Database
from poesia.store.retention import sweep
from poesia.webadmin.safeguarding import mailing
from poesia.webadmin.server import serving_admin
from poesia.webadmin.services import Services

HOUR = 3600


def prepare(settings: Settings) -> Database:
    for setting, library, extra in (("ldap_url", "ldap3", "ldap"), ("oidc_issuer", "authlib", "oidc")):
        if getattr(settings, setting) and not find_spec(library):
            raise MissingExtra(setting.replace("_", "-"), extra)
    database = Database.open(settings)
    make_authority(settings)
    return database


@contextlib.asynccontextmanager
async def hosting(
    settings: Settings, database: Database, workers: Path | None = None
) -> AsyncIterator[Services]:
    def forget() -> None:
        sweep(database, settings.keep_days, settings.keep_alert_days)

    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(held_by_gateway(settings.data_dir))
        listener = stack.enter_context(bound(settings.admin_listen, "admin-listen"))
        certificate = AdminCertificate(settings)
        gate = await stack.enter_async_context(open_gate(settings, database, workers))
        services = Services(settings, database, gate, database.secret())
        await stack.enter_async_context(serving_admin(services, listener, certificate.tls))
        await stack.enter_async_context(in_background(every(CHECK_SECONDS, certificate.renew_if_due)))
        send_alerts = partial(asyncio.to_thread, mailing.send_due, settings, database)
        await stack.enter_async_context(in_background(every(mailing.CHECK_SECONDS, send_alerts)))
        for chore in (lambda: asyncio.to_thread(forget), lambda: _refresh_lists(settings)):
            await stack.enter_async_context(in_background(every(HOUR, chore)))
        if settings.ldap_url:
            from poesia.directory.following import follow_directory

            follow = partial(asyncio.to_thread, follow_directory, settings, database)
            await stack.enter_async_context(in_background(every(60 * settings.ldap_minutes, follow)))
        yield services


async def _refresh_lists(settings: Settings) -> None:
    """In a process of its own, which gives its memory back."""
    if not (settings.data_dir / "lists").exists():
        return
    command = (sys.executable, "-P", "-m", "poesia.cli.main", "lists", "refresh", "--due")
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        env=as_variables(settings),
    )
    try:
        await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
