"""What every page shares, whether Flask serves it or the proxy does."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from poesia.webadmin import i18n, outcomes, picking, wording
from poesia.webadmin.own_address import OWN_HOST

STATIC = Path(__file__).with_name("static")
LOADER = jinja2.FileSystemLoader(STATIC.with_name("templates"))


def prepare(environment: jinja2.Environment) -> jinja2.Environment:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals.update(
        _=i18n.in_markup, ngettext=i18n.ngettext_in_markup, language=i18n.language, inline=inline
    )
    environment.globals.update(pupil_choices=picking.choices, language_names=i18n.language_names)
    filters = (
        *wording.FILTERS,
        picking.pupil_name,
        picking.choice_for,
        outcomes.place_of,
        outcomes.pupils_of,
        outcomes.in_words,
    )
    environment.filters.update({each.__name__: _at_each_rendering(each) for each in filters})
    return environment


def _at_each_rendering(words: Callable[..., str]) -> Callable[..., str]:
    """Jinja would filter a constant only once, in the first reader's language."""
    return jinja2.pass_context(lambda _context, *values, **options: words(*values, **options))


@cache
def inline(name: str) -> Markup:
    """Styles and scripts travel in the page: a block page has no site of its own to load them from."""
    return Markup((STATIC / name).read_text("utf-8"))


def safety_headers(nonce: str = "", may_be_framed: bool = True) -> dict[str, str]:
    """A block page, and the asking that follows, must show in whatever frame was blocked."""
    gateway = f"'self' http://{OWN_HOST} https://{OWN_HOST}"
    scripts = f"script-src 'nonce-{nonce}'; connect-src {gateway}; " if nonce else ""
    scripts += "" if may_be_framed else "frame-ancestors 'self'; "
    return {
        "Cache-Control": "no-store",
        "Content-Security-Policy": (
            f"default-src 'none'; {scripts}style-src 'unsafe-inline'; img-src data:; "
            "form-action 'self'; base-uri 'none'"
        ),
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }


TEMPLATES = prepare(jinja2.Environment(loader=LOADER, autoescape=True, auto_reload=False))
