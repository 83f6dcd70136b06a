"""`poesia backup` and `poesia restore`."""

import time
from pathlib import Path

import click

from poesia.cli.options import with_settings
from poesia.core.errors import PoesiaError
from poesia.core.milestones import Milestone, mark
from poesia.core.settings import Settings
from poesia.store.backup.archive import DATED_NAME, open_backup, write_backup
from poesia.store.backup.restoring import restore_backup

WHERE = ("data_dir", "database_url")


@click.command()
@click.argument("target", type=click.Path(path_type=Path), default=".")
@with_settings(*WHERE)
def backup(settings: Settings, target: Path) -> None:
    """Save the database, the CA and the lists, even while the gateway runs.

    TARGET is a new .zip file, or a folder for a dated one. The default is the current folder.
    """
    if target.is_dir() or target.suffix.lower() != ".zip":
        target.mkdir(mode=0o700, exist_ok=True)
        target /= time.strftime(DATED_NAME)
    if target.exists():
        raise PoesiaError(f"{target} exists already: choose another name")
    if not target.parent.is_dir():
        raise PoesiaError(f"There is no folder {target.parent}")
    write_backup(settings, target)
    mark(settings.data_dir, Milestone.BACKUP)
    click.echo(f"Saved {target}. It holds the CA's key and pupils' records: keep it private.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@with_settings(*WHERE)
def restore(settings: Settings, file: Path) -> None:
    """Put a backup in place of the present data, which is kept. Stop the gateway first."""
    with open_backup(file) as saved:
        kept = restore_backup(saved, settings)
    click.echo(f"Restored the backup of {time.strftime('%Y-%m-%d %H:%M', saved.made)} to {settings.data_dir}")
    if saved.is_partial:
        click.echo("This backup has no safeguarding alerts or history, so the gateway now has none.")
    if kept:
        when = "a safeguarding lead agrees" if saved.is_partial else "all is well"
        click.echo(f"What it replaced is in {kept}\nDelete that folder once {when}.")
