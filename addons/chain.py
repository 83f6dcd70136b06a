"""The addons in their order, and the options of mitmproxy that they rely on."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote, urlsplit

from mitmproxy.master import Master

from poesia.addons.decider import Decider
from poesia.addons.destinations import Destinations
from poesia.addons.filter_addon import FilterAddon
from poesia.addons.guard import Guard
from poesia.addons.handshakes import Handshakes
from poesia.addons.renewal import SiteCertificates
from poesia.addons.sign_in import SignIn
from poesia.addons.site_chains import SiteChains
from poesia.addons.tunnels import Tunnels
from poesia.addons.typed_messages import TypedMessages
from poesia.core.logs import hide_cancelled_connections
from poesia.core.memory import release_free_memory
from poesia.core.settings import Settings
from poesia.core.tasks import every, in_background
from poesia.filters import catalogue
from poesia.webadmin.responder import Responder
from poesia.webadmin.services import Services

RESOLVER_THREADS = 64  # a few slow name servers must not hold up everybody
REQUIRED_OPTIONS: dict[str, object] = {
    # The site is not contacted until the request has been judged.
    "connection_strategy": "lazy",
    # Its HTTP/2 has no back-pressure: a slow client would make it buffer a whole download.
    "http2": False,
    "http3": False,
    # Each of these would let content by unread.
    "rawtcp": False,
    "stream_large_bodies": None,
    "ignore_hosts": [],
    "allow_hosts": [],
    "tcp_hosts": [],
    "body_size_limit": None,  # it would refuse downloads
    "block_global": False,  # the guard decides who is served
    "onboarding": False,
    # SiteChains come from the school's own CA, which a device must have chosen to trust.
    "emudhra": False,
    "emudhra_old": False,
}


def configure(master: Master, settings: Settings) -> None:
    hide_cancelled_connections()
    options = REQUIRED_OPTIONS | {"confdir": str(settings.ca_certificate.parent)}
    if not master.options.ssl_verify_upstream_trusted_ca:
        options["ssl_verify_upstream_trusted_ca"] = str(settings.trusted_bundle)
    if (parent := urlsplit(settings.parent_proxy or "")).username:
        options["upstream_auth"] = f"{unquote(parent.username or '')}:{unquote(parent.password or '')}"
    master.options.update_known(**options)


def proxy_mode(settings: Settings) -> str:
    if not settings.parent_proxy:
        return "regular"
    return f"upstream:http://{urlsplit(settings.parent_proxy).netloc.rpartition('@')[2]}"


@contextlib.asynccontextmanager
async def filtering(master: Master, services: Services) -> AsyncIterator[None]:
    """Each addon is added at the top level. There, one that raises does not stop those after it, and
    none is lost when mitmproxy reloads or drops the script."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(RESOLVER_THREADS))
    gate, responder = services.gate, Responder(services)
    destinations = Destinations(gate)
    tunnels = Tunnels(gate, destinations)
    handshakes = Handshakes(gate, services.database)
    master.addons.add(
        SignIn(gate, responder),
        Guard(services.settings),
        destinations,
        SiteChains(services.settings),
        tunnels,
        handshakes,
        TypedMessages(gate, responder),
        SiteCertificates(),
        *map(FilterAddon, catalogue.chosen(services.settings)),
        Decider(gate, responder, destinations),
    )
    async with (
        in_background(every(1, tunnels.close_forbidden)),
        in_background(every(2, handshakes.save)),
        in_background(every(10, lambda: asyncio.to_thread(release_free_memory))),
    ):
        yield
