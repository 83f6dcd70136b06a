"""The category lists: adding, updating, locking and removing them."""

import re
import time

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.address import without_query
from poesia.core.errors import PoesiaError
from poesia.decision.listed import PRESET_CATEGORIES
from poesia.filters.lists import updating
from poesia.filters.lists.categories import category_named, plain_name
from poesia.filters.lists.job import Job, Outcome
from poesia.filters.lists.source import HOUR, Source
from poesia.store.decisions import log_decision
from poesia.webadmin.forms import chosen, done, on_error, typed
from poesia.webadmin.i18n import N_, _, ngettext
from poesia.webadmin.pasted import LONGEST_ADDRESS
from poesia.webadmin.services import services
from poesia.webadmin.staff import administrators_only, record
from poesia.webadmin.wording import category_name

MISSED_UPDATES = 3
DAILY = 24
PATIENCE = 4  # seconds for which a form waits, before the list is left to the background
RECOMMENDED = "ut1"
OWN, FOLDERS = "own category", "folders"

pages = administrators_only(Blueprint("lists", __name__, url_prefix="/lists"))


@pages.get("")
def show() -> str:
    running = services().list_jobs.running
    try:
        sources = list(services().lists.current().sources.values())
    except PoesiaError as error:
        sources, g.error = [], str(error)
    try:
        if ended := services().list_jobs.take_outcome():
            flash(_report(*ended))
    except PoesiaError as error:
        g.error = str(error)
    return render_template(
        "admin/lists.html",
        sources=sources,
        running=running,
        has_recommended=any(each.name == RECOMMENDED or each.origin == updating.UT1 for each in sources),
        categories=_categories(),
        is_late=is_late,
        without_secrets=_without_secrets,
    )


@pages.post("/recommended")
@on_error(show)
def add_recommended() -> ResponseReturnValue:
    return _start(Source(RECOMMENDED, updating.UT1, every_hours=DAILY), N_("Added a list"))


@pages.post("")
@on_error(show)
def add() -> ResponseReturnValue:
    name, url, file = plain_name(typed("name")), typed("url", LONGEST_ADDRESS), request.files.get("file")
    if not name:
        raise PoesiaError(_("Give the list a name."))
    if bool(url) == bool(file):
        raise PoesiaError(_("Give either the list's address or its file."))
    if name in services().lists.current().sources and "replace" not in request.form:
        raise PoesiaError(
            _(
                "There is a list called %(name)s. Choose another name, or tick the box that replaces it.",
                name=name,
            )
        )
    category = chosen("category", _categories())
    source = Source(
        name,
        str(file.filename) if file else url,
        {OWN: category_named(name), FOLDERS: ""}.get(category, category),
        every_hours=0 if file else DAILY,
        locked="locked" in request.form,
        guarded=True,
    )
    return _start(source, N_("Added a list"), "replace" in request.form, file.read() if file else None)


@pages.post("/update")
@on_error(show)
def update() -> ResponseReturnValue:
    source = _named()
    return _start(source, N_("Updated a list")) if source.every_hours else abort(400)


@pages.post("/lock")
@on_error(show)
def lock() -> ResponseReturnValue:
    name = _named().name
    updating.lock(services().lists, name)
    with services().database.write() as connection:
        record(connection, N_("Locked a list"), name)
    return done(_("%(name)s is locked: nothing opens its sites now.", name=name), url_for(".show"))


@pages.post("/remove")
@on_error(show)
def remove() -> ResponseReturnValue:
    name = _named().name
    updating.remove(services().lists, name)
    with services().database.write() as connection:
        record(connection, N_("Removed a list"), name)
    return done(_("Removed: %(name)s", name=name), url_for(".show"))


def is_late(source: Source) -> bool:
    return 0 < MISSED_UPDATES * source.every_hours * HOUR < time.time() - source.updated


def _start(
    source: Source, action: str, force: bool = False, uploaded: bytes | None = None
) -> ResponseReturnValue:
    database, jobs, account = services().database, services().list_jobs, g.account.name

    def record_it() -> None:
        with database.write() as connection:
            log_decision(connection, account, action, source.name)

    if not jobs.start(Job(source, PRESET_CATEGORIES, force, uploaded), record_it):
        raise PoesiaError(_("Another list is still being read. Try again when it has finished."))
    if ended := jobs.take_outcome(PATIENCE):
        flash(_report(*ended))
    return redirect(url_for(".show"), 303)


def _report(name: str, outcome: Outcome) -> str:
    """Raises if it failed."""
    if outcome.error:
        raise PoesiaError(f"{_('The list could not be read.')}\n{outcome.error}")
    lines = [_("%(name)s is in use.", name=name)]
    if skipped := outcome.skipped_lines:
        lines.append(
            ngettext(
                "%(num)s line is not an address, and was left out.",
                "%(num)s lines are not addresses, and were left out.",
                skipped,
            )
        )
    return "\n".join(lines)


def _named() -> Source:
    if not (source := services().lists.current().sources.get(typed("list"))):
        raise PoesiaError(_("That list is no longer there."))
    return source


def _categories() -> dict[str, str]:
    known = {name: category_name(name).capitalize() for name in PRESET_CATEGORIES}
    return {
        OWN: _("A category of its own"),
        **dict(sorted(known.items(), key=lambda pair: pair[1])),
        FOLDERS: _("Several, in an archive like UT1's"),
    }


def _without_secrets(origin: str) -> str:
    """A paid list's address may hold its password or key."""
    return re.sub("//[^/]*@", "//", without_query(origin))
