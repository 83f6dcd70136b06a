"""Errors whose message is written for the person who will read it."""


class PoesiaError(Exception):
    """Something the user can put right; shown without a traceback."""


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
