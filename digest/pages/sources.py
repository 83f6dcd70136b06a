"""Teachers choose the newspapers of their groups; administrators, also those of the whole school."""

from flask import Blueprint, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.digest import opml, plain
from poesia.digest.pages.previewing import preview_page
from poesia.store.digest_readers import Reader
from poesia.store.digest_sources import Source, add_sources, all_sources, remove_source
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import services
from poesia.webadmin.staff import own_groups, record

pages = Blueprint("sources", __name__, url_prefix="/sources")


@pages.get("")
def index(error: str = "") -> str:
    return render_template("digest/sources.html", sources=_visible(), audiences=_audiences(), error=error)


@pages.post("")
def add() -> ResponseReturnValue:
    typed = request.form["url"].strip()
    if not (url := plain.web_address(typed if "://" in typed else f"https://{typed}")):
        return index(_("“%(address)s” is not a web address.", address=typed)), 400
    source = Source(url, plain.line(request.form["paper"]), plain.line(request.form["section"]), _group())
    if "try" in request.form:
        return preview_page(Reader("", group=source.group or ""), [source], "digest/trial.html")
    return _add([source])


@pages.post("/import")
def import_opml() -> ResponseReturnValue:
    try:
        sources, skipped = opml.read_opml(request.files["file"].read(), _group())
    except PoesiaError as error:
        return index(str(error)), 400
    if skipped:
        flash(_("Addresses left out, as they are not the web's: %(count)s", count=len(skipped)))
    return _add(sources)


@pages.get("/export")
def export_opml() -> Response:
    headers = {"Content-Disposition": 'attachment; filename="sources.opml"'}
    return Response(opml.write_opml(_visible()), headers=headers, mimetype="text/x-opml")


@pages.post("/<int:source_id>/remove")
def remove(source_id: int) -> ResponseReturnValue:
    if not (source := next((source for source in _visible() if source.id == source_id), None)):
        return redirect(url_for(".index"), 303)  # a second click
    if not g.account.is_administrator and source.group is None:
        abort(403)
    with services().database.write() as connection:
        remove_source(connection, source_id)
        record(connection, N_("Removed a digest source"), source.url, group=source.group or "")
    return redirect(url_for(".index"), 303)


def _add(sources: list[Source]) -> ResponseReturnValue:
    with services().database.write() as connection:
        if added := add_sources(connection, sources):
            subject = sources[0].url if len(sources) == 1 else f"OPML ({added})"
            record(connection, N_("Added digest sources"), subject, group=sources[0].group or "")
    flash(_("Sources added: %(added)s. There already: %(known)s.", added=added, known=len(sources) - added))
    return redirect(url_for(".index"), 303)


def _visible() -> list[Source]:
    with services().database.read() as connection:
        return [
            each for each in all_sources(connection) if each.group is None or g.account.may_act_on(each.group)
        ]


def _audiences() -> dict[str, str | None]:
    """The groups that this account may give a source to, by the form's name for each."""
    whole_school: dict[str, str | None] = {"school": None} if g.account.is_administrator else {}
    return whole_school | {f"group:{name}": name for name in own_groups()}


def _group() -> str | None:
    audiences, chosen = _audiences(), request.form["audience"]
    return audiences[chosen] if chosen in audiences else abort(403)
