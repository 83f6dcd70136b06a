"""Every setting, defined once. Each is a flag, a POESIA_* variable and a key of poesia.toml."""

import ipaddress
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from poesia.core.address import canonical_host
from poesia.core.categories import CATEGORIES
from poesia.core.errors import PoesiaError

type Network = ipaddress.IPv4Network | ipaddress.IPv6Network

SHIPPED_MODELS = Path(__file__).parent.parent / "models"
AGES = ("primary", "secondary", "adult")
NEEDED_BY = {
    "ldap_url": ("ldap_base",),
    "ldap_user": ("ldap_password",),
    "oidc_issuer": ("oidc_client_id", "oidc_client_secret"),
}


class Endpoint(NamedTuple):
    host: str  # empty for every interface
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Cost(NamedTuple):
    category: str  # empty for all
    figure: float

    def __str__(self) -> str:
        return f"{self.category}={self.figure}"


def endpoint(text: str) -> Endpoint:
    host, _, number = text.rpartition(":")
    return Endpoint(host.strip("[]"), port(number))


def port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise ValueError("the port must be a number from 1 to 65535")
    return int(text)


def network(text: str) -> Network:
    return ipaddress.ip_network(text, strict=False)


def path(text: str, folder: Path = Path()) -> Path:
    if not text:
        raise ValueError("it is empty")
    return (folder / Path(text).expanduser()).absolute()


def proxy_url(text: str) -> str:
    url = urlsplit(text if "://" in text else f"http://{text}")
    if url.scheme != "http" or not url.hostname or not url.port:
        raise ValueError("expected http://HOST:PORT or http://NAME:PASSWORD@HOST:PORT")
    return url.geturl()


def url_with(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if urlsplit(text).scheme not in schemes:
            raise ValueError(
                f"expected a URL that starts with {' or '.join(f'{each}://' for each in schemes)}"
            )
        return text

    return parse


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("expected a whole number, 1 or more")
    return int(text)


def age(text: str) -> str:
    if text.lower() not in AGES:
        raise ValueError(f"choose from {', '.join(AGES)}")
    return text.lower()


def cost(text: str) -> Cost:
    category, _, number = (part.strip() for part in text.lower().rpartition("="))
    if category and category not in CATEGORIES:
        raise ValueError(f"the categories are {', '.join(CATEGORIES)}")
    if not 0 <= float(number) < math.inf:
        raise ValueError("a cost is a number, 0 or more")
    return Cost(category, float(number))


def setting(default: Any, parse: Callable[[str], Any], metavar: str, help: str) -> Any:
    """A setting whose default is a tuple can be given several times."""
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


@dataclass(frozen=True)
class Settings:
    data_dir: Path = setting(
        path("~/.local/share/poesia"), path, "DIR", "Where the CA, the database and the cache are kept."
    )
    listen: Endpoint = setting(Endpoint("", 8080), endpoint, "HOST:PORT", "The proxy's address.")
    admin_listen: Endpoint = setting(Endpoint("", 8443), endpoint, "HOST:PORT", "The admin's address.")
    transparent_listen: Endpoint | None = setting(
        None, endpoint, "HOST:PORT", "Also take web traffic that the firewall redirects here."
    )
    own_name: tuple[str, ...] = setting(
        (), canonical_host, "NAME", "A name of the gateway in the school's DNS."
    )
    allow_client: tuple[Network, ...] = setting(
        (), network, "CIDR", "Serve this network as well as the private ones and loopback."
    )
    allow_destination: tuple[Network, ...] = setting(
        (), network, "CIDR", "Let clients reach this non-public range, such as an intranet."
    )
    parent_proxy: str | None = setting(None, proxy_url, "URL", "Fetch everything through this proxy.")
    trust_ca: tuple[Path, ...] = setting(
        (), path, "FILE", "Also trust sites whose certificates this authority signed (PEM)."
    )
    proxy_users: Path | None = setting(None, path, "FILE", "Ask for a proxy sign-in from this htpasswd file.")
    ldap_url: str | None = setting(
        None,
        url_with("ldaps", "ldap"),
        "URL",
        "Ask for a proxy sign-in, and take pupils from this directory.",
    )
    ldap_base: str | None = setting(None, str, "DN", "Where in the directory the pupils are.")
    ldap_user: str | None = setting(None, str, "DN", "The account that reads the directory.")
    ldap_password: str | None = setting(None, str, "TEXT", "That account's password.")
    ldap_certificate: Path | None = setting(
        None, path, "FILE", "A client certificate with its key (PEM), as Google's Secure LDAP asks for."
    )
    ldap_filter: str = setting("(objectClass=person)", str, "FILTER", "Which entries may sign in.")
    ldap_group_attribute: str = setting("memberOf", str, "NAME", "The attribute that names a pupil's groups.")
    ldap_minutes: int = setting(15, count, "N", "How often the directory is read.")
    oidc_issuer: str | None = setting(
        None, url_with("https"), "URL", "Let staff sign in through this OpenID Connect provider."
    )
    oidc_client_id: str | None = setting(None, str, "ID", "The gateway's name at the provider.")
    oidc_client_secret: str | None = setting(None, str, "TEXT", "The gateway's secret at the provider.")
    oidc_claim: str = setting("groups", str, "NAME", "The claim that holds roles and groups.")
    oidc_administrators: tuple[str, ...] = setting(
        (), str, "VALUE", "In that claim, it makes an administrator."
    )
    oidc_teachers: tuple[str, ...] = setting((), str, "VALUE", "In that claim, it makes a teacher.")
    preset: str = setting("secondary", age, "|".join(AGES), "Who is browsing.")
    cost: tuple[Cost, ...] = setting(
        (), cost, "[CATEGORY=]N", "What a miss costs in wrong blocks, in place of the preset's figure."
    )
    locked_category: tuple[str, ...] = setting(
        ("malware", "phishing"), str, "CATEGORY", "A list category that only an administrator's rule opens."
    )
    skip_filter: tuple[str, ...] = setting((), str, "NAME", "Take this filter out of the chain.")
    workers: int = setting(1, count, "N", "Proxy processes sharing the port.")
    keep_days: int = setting(30, count, "DAYS", "How long blocks, requests, history and digests are kept.")
    keep_alert_days: int = setting(90, count, "DAYS", "How long a closed safeguarding case is kept.")
    deputy_minutes: int = setting(
        15, count, "MINUTES", "How long an urgent alert waits before deputies are mailed."
    )
    alert_smtp: str | None = setting(
        None, url_with("smtp", "smtps"), "URL", "The mail server that sends alerts, if not the digest's."
    )
    alert_from: str | None = setting(None, str, "ADDRESS", "The alerts' sender, if not the digest's.")
    models_dir: Path = setting(SHIPPED_MODELS, path, "DIR", "Models made by `poesia train`.")
    picture_model: Path | None = setting(
        None, path, "DIR", "An ONNX picture classifier to use in place of NudeNet."
    )
    icap_listen: Endpoint | None = setting(None, endpoint, "HOST:PORT", "Also serve ICAP.")
    icap_proxy: tuple[Network, ...] = setting(
        (), network, "CIDR", "A Squid that may use ICAP and say who is browsing, besides one on loopback."
    )
    smtp_listen: Endpoint | None = setting(None, endpoint, "HOST:PORT", "Also filter mail.")
    smtp_relay: Endpoint | None = setting(None, endpoint, "HOST:PORT", "Where filtered mail is handed on.")
    smtp_client: tuple[Network, ...] = setting(
        (), network, "CIDR", "A mail server that may hand in mail, besides one on loopback."
    )
    smtp_staff: str = setting("postmaster", str, "ADDRESS", "Who is reminded before held mail is deleted.")
    database_url: str | None = setting(
        None, url_with("postgresql", "postgres"), "URL", "Keep the school's data in PostgreSQL."
    )
    cache_url: str | None = setting(
        None, url_with("redis", "rediss", "valkey", "valkeys"), "URL", "Share scores through Valkey or Redis."
    )
    digest_smtp: str | None = setting(
        None, url_with("smtp", "smtps"), "URL", "The mail server that sends the digest."
    )
    digest_from: str | None = setting(None, str, "ADDRESS", "The digest's sender.")
    digest_url: str | None = setting(
        None, url_with("https"), "URL", "The admin's address for the links in digests and notices."
    )
    digest_model: Path | None = setting(
        None, path, "DIR", "A topic model to use in place of the shipped one."
    )

    @property
    def asks_for_sign_in(self) -> bool:
        return bool(self.proxy_users or self.ldap_url)

    @property
    def trusted_bundle(self) -> Path:
        """The authorities that other servers' certificates are checked against."""
        return self.ca_certificate.with_name("trusted.pem")

    def __post_init__(self) -> None:
        for name, needed in NEEDED_BY.items():
            if getattr(self, name) and (absent := [each for each in needed if not getattr(self, each)]):
                raise PoesiaError(f"{name} needs {' and '.join(absent)} too".replace("_", "-"))

    @property
    def ca_certificate(self) -> Path:
        return self.data_dir / "ca" / "mitmproxy-ca-cert.pem"


DEFINITIONS = {definition.name: definition for definition in fields(Settings)}
