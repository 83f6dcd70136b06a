"""`poesia deploy`: files for the system, with this installation's paths and ports filled in."""

import ipaddress
import re
import sys
from pathlib import Path

import click
import jinja2
import psutil

from poesia.cli.options import with_settings
from poesia.core.errors import PoesiaError
from poesia.core.settings import Endpoint, Network, Settings, network
from poesia.core.settings_sources import setting_variables, settings_file

INTERFACE = re.compile(r"[\w.@-]{1,15}", re.ASCII)
FIRST_UNPRIVILEGED_PORT = 1024
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)


@click.group()
def deploy() -> None:
    """Print a systemd unit or firewall rules. Nothing is installed."""


@deploy.command()
@with_settings("data_dir")
def systemd(settings: Settings) -> None:
    """Print a unit that runs the gateway as the owner of its data folder.

    The service takes its other settings from the settings file.
    """
    if not settings.data_dir.is_dir():
        raise PoesiaError(f"First make {settings.data_dir}, owned by the account that is to run the gateway")
    if (user := _owner(settings.data_dir)) == "root":
        click.echo(f"Warning: root owns {settings.data_dir}, so the gateway would run as root.", err=True)
    command = [sys.executable, "-P", "-m", "poesia.cli.main", "serve", "--data-dir", settings.data_dir]
    if file := settings_file(click.get_current_context().params["config"]):
        command += ["--config", file.absolute()]
    if lost := sorted(f"POESIA_{name}" for name in setting_variables() if name != "DATA_DIR"):
        click.echo(f"Warning: the unit will not have {', '.join(lost)}. Use the settings file.", err=True)
    ports = [value.port for name, value in vars(settings).items() if value and name.endswith("listen")]
    unit = TEMPLATES.get_template("poesia.service").render(
        settings=settings,
        user=user,
        command=" ".join(_quoted(word).replace("$", "$$") for word in command),
        data_dir=_quoted(settings.data_dir),
        capabilities="CAP_NET_BIND_SERVICE" if min(ports) < FIRST_UNPRIVILEGED_PORT else "",
    )
    click.echo(unit)


@deploy.command()
@click.option("--lan", multiple=True, required=True, metavar="NAME", help="The pupils' side. Repeatable.")
@click.option("--wan", multiple=True, required=True, metavar="NAME", help="The internet's side. Repeatable.")
@click.option(
    "--resolver",
    multiple=True,
    type=ipaddress.ip_address,
    metavar="IP",
    help="A DNS server beyond the gateway that pupils may ask. Repeatable.",
)
@click.option(
    "--unfiltered",
    multiple=True,
    type=network,
    metavar="CIDR",
    help="A network that pupils reach directly, such as a video-call service's. Repeatable.",
)
@click.option("--ssh-port", type=click.IntRange(1, 65535), default=22, help="Stays open on the pupils' side.")
@with_settings("listen", "admin_listen", "transparent_listen")
def firewall(
    settings: Settings,
    lan: tuple[str, ...],
    wan: tuple[str, ...],
    resolver: tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, ...],
    unfiltered: tuple[Network, ...],
    ssh_port: int,
) -> None:
    """Print nftables rules that make the proxy the only way out."""
    for name in (*lan, *wan):
        if not INTERFACE.fullmatch(name):
            raise PoesiaError(f"{name!r} is not the name of a network interface: `ip link` lists them")
        if name not in psutil.net_if_stats():
            click.echo(f"Warning: this machine has no interface {name}.", err=True)
    if both := set(lan) & set(wan):
        raise PoesiaError(f"{both.pop()} cannot be both --lan and --wan")
    if (transparent := settings.transparent_listen) and _is_loopback(transparent):
        raise PoesiaError(
            f"Diverted traffic cannot reach loopback: use transparent-listen :{transparent.port}"
        )
    channels = ((settings.icap_listen, settings.icap_proxy), (settings.smtp_listen, settings.smtp_client))
    rules = TEMPLATES.get_template("firewall.nft").render(
        settings=settings,
        lan=lan,
        wan=wan,
        resolvers=[network(str(address).partition("%")[0]) for address in resolver],
        unfiltered=unfiltered,
        ssh_port=ssh_port,
        servers=[(client, listen.port) for listen, clients in channels if listen for client in clients],
    )
    click.echo(rules)


def _owner(folder: Path) -> str:
    try:
        return folder.owner()
    except KeyError as error:
        raise PoesiaError(f"{folder} belongs to an account that does not exist") from error


def _quoted(word: object) -> str:
    """As one word of a unit file, in which % starts a specifier."""
    text = str(word).replace("%", "%%")
    if not text.isprintable():
        raise PoesiaError(f"{str(word)!r} cannot be written in a unit file")
    return text if re.fullmatch(r"[\w/.=-]+", text) else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _is_loopback(endpoint: Endpoint) -> bool:
    return endpoint.host in ("localhost", "::1") or endpoint.host.startswith("127.")
