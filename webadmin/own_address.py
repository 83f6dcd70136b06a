"""How devices reach the gateway."""

from poesia.core.networks import PRIVATE, own_addresses, within
from poesia.core.settings import Endpoint, Settings

OWN_HOST = "poesia.internal"  # answered by the proxy itself, so it needs no DNS


def reachable(endpoint: Endpoint, known_as: str = "") -> Endpoint:
    if endpoint.host not in ("", "0.0.0.0", "::"):
        return endpoint
    on_the_network = (
        a for a in own_addresses() if a.version == 4 and within(a, PRIVATE) and not a.is_loopback
    )
    return Endpoint(known_as or max(map(str, on_the_network), default="127.0.0.1"), endpoint.port)


def admin_url(settings: Settings) -> str:
    """For links in mail."""
    known_as = next(iter(settings.own_name), "")
    url = settings.digest_url or f"https://{reachable(settings.admin_listen, known_as)}"
    return url.rstrip("/").removesuffix("/digest")
