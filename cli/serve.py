"""`poesia serve` and `poesia addon-path`: the two ways to run a gateway."""

import asyncio
import contextlib
import os
import signal
import socket
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from poesia import addons
from poesia.cli.options import with_settings
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.core.sockets import bound
from poesia.core.tasks import enter_together
from poesia.engine.children import ONE_THREAD, STOPPING, supervised
from poesia.engine.forked_child import Forked, open_standard_files
from poesia.engine.pool import fork_server, workers_socket

if TYPE_CHECKING:
    from poesia.store.database import Database

PROXY = "poesia.addons.proxy_process"


@click.command()
@with_settings()
def serve(settings: Settings) -> None:
    """Run the proxy and the admin."""
    if settings.transparent_listen and settings.parent_proxy:
        raise PoesiaError("transparent-listen cannot be used together with parent-proxy")
    open_standard_files()
    os.environ.update(ONE_THREAD)  # before NumPy is imported
    from poesia.addons import proxy_process
    from poesia.addons.host import prepare

    with contextlib.ExitStack() as stack, contextlib.suppress(asyncio.CancelledError):
        ports = {"listen": settings.listen, "transparent-listen": settings.transparent_listen}
        sockets = [stack.enter_context(bound(endpoint, name)) for name, endpoint in ports.items() if endpoint]
        database, listener = prepare(settings), stack.enter_context(workers_socket())
        database.close()
        signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING)  # until there is a loop to stop the children
        proxy = partial(proxy_process.main, settings, sockets, listener.getsockname())
        proxies = [Forked(PROXY.rpartition(".")[2], proxy, sockets) for _ in range(settings.workers)]
        asyncio.run(_serve(settings, database, sockets, listener, proxies))


@click.command()
def addon_path() -> None:
    """Print the path of the script for `mitmdump -s`."""
    click.echo(Path(addons.__file__).with_name("gateway.py"))


async def _serve(
    settings: Settings,
    database: "Database",
    sockets: list[socket.socket],
    listener: socket.socket,
    proxies: list[Forked],
) -> None:
    from poesia.addons.host import hosting
    from poesia.webadmin.welcome import what_to_do_next

    task = asyncio.current_task()
    assert task
    for stop in STOPPING:
        asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING)
    async with contextlib.AsyncExitStack() as stack:
        workers = listener.getsockname()
        services, *_ = await enter_together(
            stack,
            hosting(settings, database, Path(workers)),
            fork_server(settings, listener),
            *(supervised(PROXY, settings, sockets, workers, child=each) for each in proxies),
        )
        if settings.icap_listen or settings.smtp_listen:
            from poesia.channels.serving import serving_channels

            await stack.enter_async_context(serving_channels(services))
        click.echo(what_to_do_next(services))
        await asyncio.Event().wait()
