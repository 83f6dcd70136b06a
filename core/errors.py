"""Errors whose message is written for the person who will read it."""

import shlex
import sys


class PoesiaError(Exception):
    """Something the user can put right; shown without a traceback."""


class MissingExtra(PoesiaError):
    """A setting or a command needs libraries that are installed only on request."""

    def __init__(self, needed_by: str, extra: str) -> None:
        super().__init__(f"{needed_by} needs the {extra} extra. Install it with: {install_command(extra)}")


class TooLarge(PoesiaError):
    """Content past a stated limit of size, nesting or pixels. A teacher may still let it through."""


class Unreadable(PoesiaError):
    """Content that a browser might show but that we cannot decode."""


class FilterFailure(PoesiaError):
    """A filter crashed, hung or is missing, or every worker is busy."""


class TooBusy(FilterFailure):
    """The content could not have its turn. That says nothing about the content, or who asked for it."""

    def __init__(self) -> None:
        super().__init__("the filter is too busy")


def install_command(extra: str) -> str:
    """Adds an extra's libraries to this installation. pip keeps POESIA itself, be it a clone or a wheel."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"poesia[{extra}]"])
