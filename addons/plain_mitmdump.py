"""The whole gateway inside a mitmdump that somebody else started."""

import asyncio
import contextlib
import logging
from dataclasses import replace

from mitmproxy import addonmanager, connection, ctx

from poesia.addons.chain import configure, filtering, proxy_mode
from poesia.addons.host import hosting, prepare
from poesia.addons.internals import extend_mitmproxy
from poesia.core.errors import PoesiaError
from poesia.core.settings import Endpoint, Settings
from poesia.core.settings_sources import load_settings
from poesia.webadmin.welcome import what_to_do_next

QUIET = {"flow_detail": 0, "termlog_verbosity": "warn"}

log = logging.getLogger(__name__)


class Gateway:
    name = "poesia"

    def __init__(self) -> None:
        self._stack = contextlib.AsyncExitStack()
        self._has_started = asyncio.Event()
        self._is_filtering = False

    def load(self, _: addonmanager.Loader) -> None:
        extend_mitmproxy()
        # Unless told otherwise, mitmdump would print all that pupils open.
        unset = [name for name in QUIET if name in ctx.options and not ctx.options.has_changed(name)]
        ctx.options.update(**{name: QUIET[name] for name in unset})

    async def client_connected(self, client: connection.Client) -> None:
        """mitmdump opens its port before the filters are ready."""
        await self._has_started.wait()
        if not self._is_filtering:
            client.error = "POESIA is not filtering"

    async def running(self) -> None:
        try:
            settings = _agree_with_mitmdump(load_settings())
            database = prepare(settings)
            configure(ctx.master, settings)
            services = await self._stack.enter_async_context(hosting(settings, database))
            await self._stack.enter_async_context(filtering(ctx.master, services))
            print(what_to_do_next(services), flush=True)
            self._is_filtering = True
        except PoesiaError as error:
            log.error("%s", error)
        finally:
            self._has_started.set()
            if not self._is_filtering:
                ctx.master.shutdown()

    async def done(self) -> None:
        self._is_filtering = False
        await self._stack.aclose()


def _agree_with_mitmdump(settings: Settings) -> Settings:
    """mitmdump's own flags say where it listens; what they leave out, the settings do."""
    options = ctx.options
    if settings.workers > 1 or settings.transparent_listen or settings.icap_listen or settings.smtp_listen:
        raise PoesiaError("For workers, transparent-listen, icap-listen or smtp-listen use `poesia serve`")
    if list(options.mode) != ["regular"]:
        raise PoesiaError("Set parent-proxy in place of --mode")
    listen = Endpoint(
        options.listen_host or settings.listen.host, options.listen_port or settings.listen.port
    )
    if (*listen, proxy_mode(settings)) != (options.listen_host, options.listen_port or 8080, "regular"):
        options.update(mode=[f"{proxy_mode(settings)}@{listen.host}:{listen.port}".replace("@:", "@")])
    return replace(settings, listen=listen)
