"""The screens' languages: English, and each that has a catalogue in `locales/`.

Write `_("Allowed %(site)s", site=site)` or `ngettext("%(num)s day", "%(num)s days", days)` in a view or a
template. `N_("...")` marks a message that is kept now and passed to `_` later. In a template the message and
its values are escaped. The language is the browser's, except within `with speaking("it"):`.
"""

import contextlib
import io
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel import Locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal
from flask import has_request_context, request
from markupsafe import Markup, escape
from werkzeug.datastructures import LanguageAccept
from werkzeug.http import parse_accept_header

LOCALES = Path(__file__).with_name("locales")
CATALOGUES = {  # by the tag that browsers send, such as pt-BR
    file.parents[1].name.replace("_", "-"): file for file in sorted(LOCALES.glob("*/LC_MESSAGES/messages.po"))
}
LANGUAGES = ("en", *CATALOGUES)

_chosen: ContextVar[str] = ContextVar("language", default="")


def best_language(accept_language: str) -> str:
    """`it-CH, en;q=0.5` is Italian: a region never sends a reader to their second language."""
    for tag, quality in parse_accept_header(accept_language, LanguageAccept):
        wanted = tag.lower().replace("_", "-")
        alike = [each for each in LANGUAGES if each.partition("-")[0] == wanted.partition("-")[0]]
        if quality and alike:
            return next((each for each in alike if each.lower() == wanted), alike[0])
    return "en"


def language() -> str:
    return _chosen.get() or best_language(
        request.headers.get("Accept-Language", "") if has_request_context() else ""
    )


def locale() -> str:
    """For dates and numbers. The English of the screens is British."""
    return "en_GB" if (tag := language()) == "en" else tag.replace("-", "_")


def language_names() -> dict[str, str]:
    """Each in its own words."""
    names = {tag: Locale.parse(tag, sep="-").display_name or tag for tag in LANGUAGES}
    return {tag: name[0].upper() + name[1:] for tag, name in names.items()}


@contextlib.contextmanager
def speaking(accept_language: str) -> Iterator[None]:
    token = _chosen.set(best_language(accept_language))
    try:
        yield
    finally:
        _chosen.reset(token)


def _(message: str, /, **values: object) -> str:
    translated = _translations(language()).gettext(message) if message else ""  # "" would give the header
    return translated % values if values else translated


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """`%(num)s` stands for the count."""
    return _translations(language()).ngettext(one, many, count) % _with_count(count, values)


def N_(message: str) -> str:
    return message


def in_markup(message: str, /, **values: object) -> Markup:
    """The templates' `_`."""
    translated = escape(_(message))
    return translated % values if values else translated


def ngettext_in_markup(one: str, many: str, count: int, /, **values: object) -> Markup:
    return escape(_translations(language()).ngettext(one, many, count)) % _with_count(count, values)


def _with_count(count: int, values: dict[str, object]) -> dict[str, object]:
    return {"num": format_decimal(count, locale=locale()), **values}


@cache
def _translations(tag: str) -> NullTranslations:
    """Compiled in memory on first use, so that no .mo file can fall out of step."""
    if tag not in CATALOGUES:
        return NullTranslations()
    with CATALOGUES[tag].open("rb") as source:
        write_mo(compiled := io.BytesIO(), read_po(source))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))
