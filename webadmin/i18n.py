"""English, Spanish, Italian and French, by the browser's language.

Write `_("Allowed %(site)s", site=site)` in a view or a template. `N_("...")` marks a message that is kept
now and passed to `_` later. In a template the message and its values are escaped. A catalogue is any
TOML file in `webadmin/locales`, or in a folder given to `load_catalogues`:

    ["Allowed %(site)s"]
    es = "Se ha permitido %(site)s"
    it = "%(site)s è consentito"
    fr = "%(site)s est autorisé"

Outside a request, choose the language with `with speaking("it"):`.
"""

import contextlib
import tomllib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from babel.numbers import format_decimal
from flask import has_request_context, request
from markupsafe import Markup, escape
from werkzeug.datastructures import LanguageAccept
from werkzeug.http import parse_accept_header

LANGUAGES = ("en", "es", "it", "fr")

CATALOGUE: dict[str, dict[str, str]] = {}
_chosen: ContextVar[str] = ContextVar("language", default="")


def load_catalogues(folder: Path) -> None:
    for file in sorted(folder.glob("*.toml")):
        CATALOGUE.update(tomllib.loads(file.read_text("utf-8")))


def best_language(accept_language: str) -> str:
    """`it-CH, en;q=0.5` is Italian: a region never sends a reader to their second language."""
    wanted = (
        tag[:3].lower().rstrip("-_") for tag, q in parse_accept_header(accept_language, LanguageAccept) if q
    )
    return next((tag for tag in wanted if tag in LANGUAGES), "en")


def language() -> str:
    asked = request.headers.get("Accept-Language", "") if has_request_context() else ""
    return _chosen.get() or best_language(asked)


@contextlib.contextmanager
def speaking(accept_language: str) -> Iterator[None]:
    token = _chosen.set(best_language(accept_language))
    try:
        yield
    finally:
        _chosen.reset(token)


def _(message: str, /, **values: object) -> str:
    translated = CATALOGUE.get(message, {}).get(language(), message)
    return translated % values if values else translated


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """`%(num)s` stands for the count."""
    return _(one if count == 1 else many) % {"num": format_decimal(count, locale=locale()), **values}


def ngettext_in_markup(one: str, many: str, count: int, /, **values: object) -> Markup:
    return escape(_(one if count == 1 else many)) % {"num": format_decimal(count, locale=locale()), **values}


def locale() -> str:
    """For dates and numbers. The English of the screens is British."""
    return "en_GB" if language() == "en" else language()


def N_(message: str) -> str:
    return message


def in_markup(message: str, /, **values: object) -> Markup:
    """The templates' `_`."""
    translated = escape(_(message))
    return translated % values if values else translated


load_catalogues(Path(__file__).with_name("locales"))
