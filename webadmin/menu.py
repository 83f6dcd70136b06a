"""The admin's menu: a few sections, each with its pages and a count of what waits there."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from flask import g, request
from markupsafe import Markup

from poesia.store.cases import count_unanswered
from poesia.store.database import StoreUnavailable
from poesia.webadmin.admin.checklist import progress
from poesia.webadmin.admin.quarantine import own_waiting_mail
from poesia.webadmin.admin.queue import count_rows
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import services


class Page(NamedTuple):
    path: str
    name: str
    is_shown: Callable[[], bool] = lambda: True
    waiting: Callable[[], int] = lambda: 0


class Section(NamedTuple):
    name: str
    icon: str
    pages: list[Page]


def _is_administrator() -> bool:
    return bool(g.account.is_administrator)


def _is_lead() -> bool:
    return bool(g.is_lead)


def _is_either() -> bool:
    return _is_lead() or _is_administrator()


def _has_mail() -> bool:
    return bool(services().settings.smtp_listen or is_here("/quarantine") or own_waiting_mail())


def _unanswered_alerts() -> int:
    with services().database.read() as connection:
        return count_unanswered(connection)


MENU = (
    Section(N_("Requests"), "hand", [Page("/", N_("Requests"), waiting=count_rows)]),
    Section(
        N_("Sites"),
        "globe",
        [
            Page("/sites", N_("Allow and deny")),
            Page("/lesson", N_("Only these sites")),
            Page("/adults", N_("Adult mode")),
        ],
    ),
    Section(N_("Blocks"), "chart", [Page("/blocks", N_("Blocks")), Page("/why", N_("Why was it blocked?"))]),
    Section(
        N_("Held mail"),
        "mail",
        [Page("/quarantine", N_("Held mail"), _has_mail, lambda: len(own_waiting_mail()))],
    ),
    Section(N_("News digest"), "news", [Page("/digest/", N_("News digest"))]),
    Section(
        N_("Safeguarding"),
        "shield",
        [
            Page("/alerts", N_("Alerts"), _is_lead, _unanswered_alerts),
            Page("/history", N_("A pupil's record"), _is_lead),
            Page("/safeguarding", N_("Leads and helplines"), _is_either),
            Page("/review", N_("Review for governors"), _is_either),
        ],
    ),
    Section(
        N_("People"),
        "people",
        [
            Page("/groups", N_("Groups"), _is_administrator),
            Page("/pupils", N_("Pupils and devices"), _is_administrator),
            Page("/directory", N_("Directory"), _is_administrator),
            Page("/accounts", N_("Staff accounts"), _is_administrator),
            Page("/decisions", N_("Who did what"), _is_administrator),
        ],
    ),
    Section(
        N_("Set-up"),
        "sliders",
        [
            Page("/checklist", N_("Checklist"), _is_administrator, lambda: progress(services()).count(False)),
            Page("/setup", N_("Set up a device")),
            Page("/lists", N_("Category lists"), _is_administrator),
            Page("/decryption", N_("Do not decrypt"), _is_administrator),
            Page("/learning", N_("Learning"), _is_administrator),
            Page("/backup", N_("Backup"), _is_administrator),
        ],
    ),
)


def menu() -> list[Section]:
    """What this account may open."""
    shown = (each._replace(pages=[page for page in each.pages if page.is_shown()]) for each in MENU)
    return [section for section in shown if section.pages]


def waiting_counts(sections: list[Section]) -> dict[str, int]:
    """By path. A page that says that the database is down must still show."""
    with contextlib.suppress(StoreUnavailable):
        return {page.path: page.waiting() for section in sections for page in section.pages}
    return {}


def linked(warning: str, path: str) -> str:
    """With the name of that page as a link: where the warning says it, or else after it."""
    name = next((_(page.name) for section in MENU for page in section.pages if page.path == path), "")
    if not name or is_here(path):
        return warning
    before, said, after = warning.rpartition(name)
    return Markup('{}<a href="{}">{}</a>{}').format(
        *((before, path, name, after) if said else (f"{warning} ", path, name, ""))
    )


def is_here(path: str) -> bool:
    """Whether the page that is being shown is this one, or lies under it."""
    first = (request.script_root + request.path).split("/")[1]
    return (first or "requests") == (path.strip("/") or "requests")
