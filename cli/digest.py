"""`poesia digest`: the class news digest."""

import asyncio
import json
import os
import sys
import warnings
from dataclasses import replace
from datetime import datetime
from importlib.util import find_spec
from typing import BinaryIO

import click

from poesia.cli.common import named_group
from poesia.cli.options import with_settings
from poesia.core.errors import MissingExtra, PoesiaError
from poesia.core.settings import Settings
from poesia.digest import opml, rows
from poesia.engine.gate import open_gate
from poesia.models.topics.classifier import SHIPPED, TopicModel
from poesia.store.database import Database
from poesia.store.digest_sources import add_sources, all_sources
from poesia.store.groups import all_groups

NICENESS = 10  # pupils' browsing comes first


@click.group()
def digest() -> None:
    """Personal news digests, screened by the filter."""


@digest.command()
@click.option(
    "--date", "day", type=click.DateTime(["%Y-%m-%d"]), help="Make that day's digests, not today's."
)
@with_settings(
    *("data_dir", "database_url", "keep_days", "preset", "cost", "models_dir"),
    *(
        "allow_destination",
        "parent_proxy",
        "trust_ca",
        "digest_smtp",
        "digest_from",
        "digest_url",
        "digest_model",
    ),
)
def run(settings: Settings, day: datetime | None) -> None:
    """Poll the sources, then make and mail the digests that are due. Exits with 1 if any part failed."""
    if not (find_spec("feedparser") and find_spec("trafilatura")):
        raise MissingExtra("This", "digest")
    with warnings.catch_warnings(action="ignore"):  # trafilatura looks for SOCKS support, which is not used
        from poesia.digest.run import Run

    problems = []

    def warn(problem: str) -> None:
        problems.append(problem)
        click.echo(f"Warning: {problem}", err=True)

    async def run_all() -> None:
        model, database = _model(settings), Database.open(settings)
        async with open_gate(replace(settings, workers=1), database) as gate:
            today = (day or datetime.now(gate.school.current.time_zone)).date()
            await Run(gate, database, model, today, click.echo, warn).all()

    # It cannot see the flags that the gateway was started with.
    click.echo(f"Preset: {settings.preset}, for groups without their own")
    os.nice(NICENESS)
    asyncio.run(run_all())
    sys.exit(1 if problems else 0)


@digest.command()
@click.argument("file", metavar="FILE.jsonl", type=click.File("rb"))
@with_settings("data_dir", "digest_model")
def classify(settings: Settings, file: BinaryIO) -> None:
    """Print the IPTC topic of each row's `title` and `text`, a line a row. Exits with 2 if any row is bad."""
    lines, model, status = rows.numbered_lines(file.read(rows.LARGEST + 1)), _model(settings), 0
    for number, line in lines:
        try:
            answer = rows.classified(*rows.title_and_text(line), model)
        except PoesiaError as error:
            answer, status = {"iptc": None, "error": str(error)}, 2
            click.echo(f"Error: line {number}: {error}", err=True)
        click.echo(json.dumps(answer))
    sys.exit(status)


@digest.command("import")
@click.argument("file", metavar="FILE.opml", type=click.File("rb"))
@click.option("--group", metavar="NAME", help="For this group's readers alone.")
@with_settings("data_dir", "database_url")
def import_sources(settings: Settings, file: BinaryIO, group: str | None) -> None:
    """Add the feeds of an OPML file to the sources."""
    sources, skipped = opml.read_opml(file.read(opml.LARGEST + 1), group)
    with Database.open(settings).write() as connection:
        if group is not None:
            named_group(group, all_groups(connection))
        added = add_sources(connection, sources)
    for address in skipped:
        click.echo(f"Warning: skipped {address!r}, which is no web address", err=True)
    click.echo(f"Sources added: {added}; there already: {len(sources) - added}")


@digest.command("export")
@with_settings("data_dir", "database_url")
def export_sources(settings: Settings) -> None:
    """Print the sources as OPML."""
    with Database.open(settings).read() as connection:
        click.echo(opml.write_opml(all_sources(connection)), nl=False)


def _model(settings: Settings) -> TopicModel:
    return TopicModel(settings.digest_model or SHIPPED)
