"""`poesia lists`: category lists."""

import signal
import sys
import time
from datetime import datetime
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import click

from poesia.cli.options import with_settings
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.decision.listed import LISTED, PRESET_CATEGORIES, blocks_listed
from poesia.filters.lists import updating
from poesia.filters.lists.categories import category_named, plain_name
from poesia.filters.lists.fetching import LIST_FILE
from poesia.filters.lists.source import HOUR, Source
from poesia.filters.lists.store import ListStore

category_option = click.option(
    "--category", default="", help="What a single list holds: gambling, proxies, or a name of your own."
)
name_option = click.option("--name", default="", help="What to call the list, if not after its file.")
include_option = click.option(
    "--include", multiple=True, metavar="CATEGORY", help="Also block this folder, which no preset does."
)
every_option = click.option(
    "--every",
    type=click.IntRange(1),
    default=24,
    show_default=True,
    metavar="HOURS",
    help="How often to fetch.",
)
force_option = click.option("--force", is_flag=True, help="Replace a list even by one under half its size.")
locked_option = click.option(
    "--locked", is_flag=True, help="Let no rule, permission, adult mode or do-not-decrypt entry open it."
)
with_fetching = with_settings("data_dir", "parent_proxy", "trust_ca")


@click.group()
def lists() -> None:
    """Block sites by category, from lists. A running gateway sees changes at once."""
    # The gateway stops an update with SIGTERM, which by default would leave its downloads on the disk.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, before))


@lists.command("import")
@click.argument("path", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@category_option
@name_option
@include_option
@locked_option
@force_option
@with_settings("data_dir")
def import_(
    settings: Settings,
    path: Path,
    category: str,
    name: str,
    include: tuple[str, ...],
    locked: bool,
    force: bool,
) -> None:
    """Read a list file, or a folder or archive in UT1's layout."""
    if not category and LIST_FILE.fullmatch(path.name) and path.is_file():
        category = path.parent.name
    _update(settings, _source(str(path), path.name, name, category, include, 0, locked), force)


@lists.command()
@click.argument("url")
@category_option
@name_option
@include_option
@every_option
@locked_option
@force_option
@with_fetching
def subscribe(
    settings: Settings,
    url: str,
    category: str,
    name: str,
    include: tuple[str, ...],
    every: int,
    locked: bool,
    force: bool,
) -> None:
    """Fetch a list now, and keep it up to date."""
    try:
        address = urlsplit(url)
    except ValueError as error:
        raise PoesiaError(f"{url} is not an address: {error}") from error
    file_name = PurePosixPath(address.path).name or address.netloc
    _update(settings, _source(url, file_name, name, category, include, every, locked), force)


@lists.command()
@include_option
@every_option
@force_option
@with_fetching
def ut1(settings: Settings, include: tuple[str, ...], every: int, force: bool) -> None:
    """Subscribe to the lists of Université Toulouse Capitole (CC BY-SA 4.0)."""
    click.echo(f"Fetching {updating.UT1}")
    _update(settings, _source(updating.UT1, "", "ut1", "", include, every), force)


@lists.command()
@click.option("--due", is_flag=True, help="Only those whose time has come, or whose last update failed.")
@force_option
@with_fetching
def refresh(settings: Settings, due: bool, force: bool) -> None:
    """Fetch the subscriptions again."""
    store = ListStore(settings.data_dir)
    if store.needs_repair():
        store.change(lambda index: index)
        click.echo("A damaged list file was restored from its copy.", err=True)
    failures = []
    for source in store.current().sources.values():
        if source.is_due(time.time()) if due else source.every_hours:
            try:
                _update(settings, source, force)
            except PoesiaError as error:
                failures.append(str(error))
    if failures:
        raise PoesiaError("\n".join(failures))


@lists.command()
@with_settings("data_dir")
def show(settings: Settings) -> None:
    """Each list's entries, age and last error."""
    store = ListStore(settings.data_dir)
    sources = store.current().sources
    if store.needs_repair():
        click.echo("One of the two list files is damaged: run `poesia lists refresh`.", err=True)
    for source in sources.values():
        _describe(source)
    if not sources:
        click.echo("No lists. `poesia lists ut1` sets up a free one.")


@lists.command()
@click.argument("name")
@with_settings("data_dir")
def remove(settings: Settings, name: str) -> None:
    """Forget a list, and stop fetching it."""
    updating.remove(ListStore(settings.data_dir), plain_name(name))
    click.echo(f"Removed {name}.")


def _source(
    origin: str,
    file_name: str,
    name: str,
    category: str,
    include: tuple[str, ...],
    every: int,
    locked: bool = False,
) -> Source:
    category = category and category_named(category)
    # With its category, since so many lists are files named `domains` or `hosts`.
    words = [*category.split("-"), *plain_name(file_name.partition(".")[0]).split("-")]
    name = plain_name(name or "-".join(dict.fromkeys(words))) or "list"
    folders = [category_named(folder) for folders in include for folder in folders.split(",")]
    return Source(name, origin, category, folders, every, locked=locked)


def _update(settings: Settings, source: Source, force: bool) -> None:
    parsed = updating.update(settings, source, PRESET_CATEGORIES, force)
    if updated := ListStore(settings.data_dir).current().sources.get(source.name):
        _describe(updated)
    if parsed.white:
        click.echo(f"  White lists, which never block: {', '.join(parsed.white)}")
    if parsed.unwanted:
        click.echo(f"  Left out, until named with --include: {', '.join(sorted(set(parsed.unwanted)))}")
    if missing := [category for category in source.include if not parsed.keys.get(category)]:
        click.echo(f"Warning: it has no black list of {', '.join(missing)}.", err=True)
    if parsed.junk_count:
        click.echo(f"Warning: lines not understood, and left out: {parsed.junk_count:,}", err=True)
        click.echo("\n".join(f"  {line}" for line in parsed.junk), err=True)


def _describe(source: Source) -> None:
    hours = (time.time() - source.updated) / HOUR
    schedule = f", fetched every {source.every_hours} h" if source.every_hours else ""
    click.echo(f"{source.name}: {source.origin}")
    click.echo(
        f"  Updated {datetime.fromtimestamp(source.updated):%Y-%m-%d %H:%M} ({hours:.0f} h ago){schedule}"
    )
    for category, count in sorted(source.entries.items()):
        presets = ", ".join(preset for preset in LISTED if blocks_listed(preset, category))
        whom = "locked for everyone" if source.locked else f"blocked for {presets}"
        click.echo(f"  {category}: {count:,} {'entry' if count == 1 else 'entries'}, {whom}")
    if source.error:
        click.echo(f"  The last update failed: {source.error}")
