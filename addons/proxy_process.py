"""One proxy process of `poesia serve`: mitmproxy with only the built-in addons that a gateway needs."""

import asyncio
import gc
import signal
import socket
import sys
from pathlib import Path

import uvloop
from mitmproxy import options
from mitmproxy.addons import core, disable_h2c, next_layer, proxyserver, tlsconfig, upstream_auth
from mitmproxy.master import Master
from mitmproxy.proxy.mode_servers import ServerInstance
from mitmproxy.proxy.mode_specs import ProxyMode

from poesia.addons.chain import configure, filtering, proxy_mode
from poesia.addons.internals import extend_mitmproxy
from poesia.addons.internals.dispatch import Dispatcher
from poesia.core.settings import Settings
from poesia.core.tasks import every, in_background
from poesia.engine.children import announce_ready, run_as_child
from poesia.engine.gate import open_gate
from poesia.store.database import Database
from poesia.webadmin.services import Services

BACKLOG = 1024
COLLECT_SECONDS = 2


class Listener:
    """Accepts on the sockets that the supervisor bound and that all proxy processes share."""

    def __init__(self, server: proxyserver.Proxyserver, sockets: dict[str, socket.socket]) -> None:
        self._server = server
        self._sockets = sockets

    async def running(self) -> None:
        for mode, listener in self._sockets.items():
            instance: ServerInstance[ProxyMode] = ServerInstance.make(mode, self._server)
            await asyncio.start_server(instance.handle_stream, sock=listener, backlog=BACKLOG)
        gc.freeze()  # or every full collection would walk all that was imported
        announce_ready()


async def serve(settings: Settings, sockets: list[socket.socket], workers: Path) -> None:
    extend_mitmproxy()
    master = Master(options.Options(confdir=str(settings.ca_certificate.parent), server=False))
    master.addons = Dispatcher(master)
    server = proxyserver.Proxyserver()
    master.addons.add(
        core.Core(),
        disable_h2c.DisableH2C(),
        server,
        next_layer.NextLayer(),
        tlsconfig.TlsConfig(),
        upstream_auth.UpstreamAuth(),
    )
    configure(master, settings)
    database = Database(settings)
    async with (
        open_gate(settings, database, workers) as gate,
        filtering(master, Services(settings, database, gate, database.secret())),
        in_background(every(COLLECT_SECONDS, _free_closed_connections)),
    ):
        # Only now: while it waits for the models there is nothing to finish, and SIGTERM simply ends it.
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, master.shutdown)
        loop.add_reader(sys.stdin, master.shutdown)
        master.addons.add(
            Listener(server, dict(zip([proxy_mode(settings), "transparent"], sockets, strict=False)))
        )
        await master.run()


async def _free_closed_connections() -> None:
    """Each lies in a cycle with its last body, and the collector goes by objects, not by their size."""
    gc.collect()


def main(settings: Settings, sockets: list[socket.socket], workers: str) -> None:
    uvloop.run(serve(settings, sockets, Path(workers)))


if __name__ == "__main__":
    run_as_child(main)
