"""Settings as command-line flags."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from poesia.core.settings import DEFINITIONS
from poesia.core.settings_sources import as_text, load_settings

type Command = Callable[..., Any]


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Gives a command flags for these settings, or for all, and passes it `settings`."""
    names = names or tuple(DEFINITIONS)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None, **given: Any) -> Any:
            flags = {name.replace("_", "-"): given.pop(name) for name in names}
            flags = {flag: value for flag, value in flags.items() if value not in (None, ())}
            return command(settings=load_settings(flags, config), **given)

        for option in (CONFIG, *map(_option, reversed(names))):
            option(run)
        return run

    return decorate


CONFIG = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A settings file. [default: ./poesia.toml]",
)


def _option(name: str) -> Callable[[Command], Command]:
    definition = DEFINITIONS[name]
    repeatable = type(definition.default) is tuple
    note = (
        " Repeatable."
        if repeatable
        else f" [default: {as_text(definition.default)}]"
        if definition.default
        else ""
    )
    return click.option(
        f"--{name.replace('_', '-')}",
        multiple=repeatable,
        metavar=definition.metadata["metavar"],
        help=definition.metadata["help"] + note,
    )
