"""Reading what was typed, and showing a form again, as it was typed, when it is wrong."""

import functools
import unicodedata
from collections.abc import Callable, Collection

from flask import abort, flash, g, redirect, request, session
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.people import client_name
from poesia.store.database import StoreUnavailable
from poesia.webadmin.i18n import _
from poesia.webadmin.services import current_school

type View = Callable[..., ResponseReturnValue]

LARGEST_FORM = 4 * 2**20
LONGEST_LABEL = 100
LONGEST_MESSAGE = 1200  # messages travel in the session's cookie


def on_error(show: Callable[..., str]) -> Callable[[View], View]:
    """A `PoesiaError` undoes the view's transaction, and is shown on this page."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def guarded(**arguments: object) -> ResponseReturnValue:
            try:
                return view(**arguments)
            except PoesiaError as error:
                g.error = str(error)
                return show(**arguments), 503 if isinstance(error, StoreUnavailable) else 400

        return guarded

    return decorate


def done(message: str, then: str, undo: str = "", may_keep: bool = False) -> ResponseReturnValue:
    """`undo` is the batch that the message's button takes back. With `may_keep`, another button keeps the
    permissions that the batch has ended."""
    current_school()  # so that what is reported as done is in force
    flash(shortened(message, LONGEST_MESSAGE))
    if undo:
        session["undo"] = {"batch": undo, "may_keep": may_keep}
    return redirect(then, 303)


def one_line(text: str) -> str:
    """Without control or invisible characters, and with accents in one spelling."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(filter(str.isprintable, spaced)).strip()


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def typed(field: str, longest: int = LONGEST_LABEL) -> str:
    return within_length(one_line(request.values.get(field, "")), longest)


def within_length(text: str, longest: int = LONGEST_LABEL) -> str:
    if len(text) > longest:
        raise PoesiaError(
            _("“%(text)s” is longer than %(most)s characters.", text=shortened(text), most=longest)
        )
    return text


def chosen(field: str, choices: Collection[str]) -> str:
    """The first choice is the default."""
    choice = request.values.get(field, next(iter(choices)))
    return choice if choice in choices else abort(400)


def client_from(text: str) -> str:
    if not text:
        raise PoesiaError(_("Give a sign-in name or a device's IP address."))
    try:
        return client_name(text)
    except PoesiaError as error:
        raise PoesiaError(
            _("“%(text)s” is not the IP address of one device.", text=shortened(text))
        ) from error
