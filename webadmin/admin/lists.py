"""The category lists, and how their updates are going."""

import getpass
import re
import shlex
import sys
import time
from pathlib import Path

from flask import Blueprint, render_template

from poesia.core.address import without_query
from poesia.core.errors import PoesiaError
from poesia.filters.lists.source import HOUR, Source
from poesia.webadmin.services import services
from poesia.webadmin.staff import administrators_only

MISSED_UPDATES = 3

pages = administrators_only(Blueprint("lists", __name__, url_prefix="/lists"))


@pages.get("")
def show() -> str:
    try:
        sources, damage = list(services().lists.current().sources.values()), ""
    except PoesiaError as error:
        sources, damage = [], str(error)
    return render_template(
        "admin/lists.html",
        sources=sources,
        error=damage,
        is_late=is_late,
        without_secrets=_without_secrets,
        command=_command,
        user=getpass.getuser(),
    )


def is_late(source: Source) -> bool:
    return 0 < MISSED_UPDATES * source.every_hours * HOUR < time.time() - source.updated


def _command(arguments: str) -> str:
    """With this gateway's own program and data folder, so that it does the same in any shell."""
    program = Path(sys.executable).with_name("poesia")
    words = [str(program) if program.exists() else program.name, "lists", *arguments.split()]
    return shlex.join([*words, "--data-dir", str(services().settings.data_dir)])


def _without_secrets(origin: str) -> str:
    """A paid list's address may hold its password or key."""
    return re.sub("//[^/]*@", "//", without_query(origin))
