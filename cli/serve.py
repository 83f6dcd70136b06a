"""`poesia serve` and `poesia addon-path`: the two ways to run a gateway."""

import asyncio
import contextlib
import signal
from pathlib import Path

import click

from poesia import addons
from poesia.cli.options import with_settings
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.core.sockets import bound
from poesia.core.tasks import enter_together
from poesia.engine.children import supervised
from poesia.engine.pool import fork_server, workers_socket

PROXY = "poesia.addons.proxy_process"


@click.command()
@with_settings()
def serve(settings: Settings) -> None:
    """Run the proxy and the admin."""
    if settings.transparent_listen and settings.parent_proxy:
        raise PoesiaError("transparent-listen cannot be used together with parent-proxy")
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_serve(settings))


@click.command()
def addon_path() -> None:
    """Print the path of the script for `mitmdump -s`."""
    click.echo(Path(addons.__file__).with_name("gateway.py"))


async def _serve(settings: Settings) -> None:
    from poesia.addons.host import hosting, prepare
    from poesia.webadmin.welcome import what_to_do_next

    task = asyncio.current_task()
    assert task
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
    async with contextlib.AsyncExitStack() as stack:
        ports = {"listen": settings.listen, "transparent-listen": settings.transparent_listen}
        sockets = [stack.enter_context(bound(endpoint, name)) for name, endpoint in ports.items() if endpoint]
        database, listener = prepare(settings), stack.enter_context(workers_socket())
        workers = listener.getsockname()
        services, *_ = await enter_together(
            stack,
            hosting(settings, database, Path(workers)),
            fork_server(settings, listener),
            *(supervised(PROXY, settings, sockets, workers) for _ in range(settings.workers)),
        )
        if settings.icap_listen or settings.smtp_listen:
            from poesia.channels.serving import serving_channels

            await stack.enter_async_context(serving_channels(services))
        click.echo(what_to_do_next(services))
        await asyncio.Event().wait()
