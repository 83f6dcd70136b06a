"""Teachers set up the readers of their groups."""

import sqlalchemy as sa
from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.mail_addresses import mail_address
from poesia.core.people import folded
from poesia.digest import plain
from poesia.digest.pages.previewing import preview_page
from poesia.digest.pages.reading import links_of
from poesia.digest.profile import Profile
from poesia.store.digest_issues import issues_of
from poesia.store.digest_readers import (
    Reader,
    add_reader,
    all_readers,
    change_reader,
    find_reader,
    new_link_key,
    remove_reader,
)
from poesia.store.digest_sources import all_sources
from poesia.webadmin.i18n import N_, _, best_language
from poesia.webadmin.services import services
from poesia.webadmin.staff import own_groups, record, require_group

LONGEST_NAME = 80
READER = "/readers/<int(max=2147483647):reader_id>"

pages = Blueprint("readers", __name__)


@pages.get("/")
def index(error: str = "") -> str:
    with services().database.read() as connection:
        readers = [reader for reader in all_readers(connection) if g.account.may_act_on(reader.group)]
        latest = {reader.id: next(iter(issues_of(connection, reader.id)), None) for reader in readers}
    return render_template(
        "digest/readers.html", readers=readers, latest=latest, groups=own_groups(), error=error
    )


@pages.post("/")
def add() -> ResponseReturnValue:
    name, email, group, error = _given()
    if error:
        return index(error), 400
    profile = Profile(best_language(request.form["language"])).as_json()
    with services().database.write() as connection:
        if reader_id := _twin(connection, name, email, group):
            flash(_("This reader is here already."))
        else:
            reader_id = add_reader(connection, Reader(name, email, group, profile))
            record(connection, N_("Added a digest reader"), f"#{reader_id}", group=group)
    return redirect(url_for(".show", reader_id=reader_id), 303)


@pages.get(READER)
def show(reader_id: int, error: str = "") -> str:
    with services().database.read() as connection:
        reader = _own_reader(connection, reader_id)
    about = {"reader": reader, "links": links_of(reader), "groups": own_groups(), "error": error}
    return render_template("digest/reader.html", **about)


@pages.post(f"{READER}/preview")
def preview(reader_id: int) -> ResponseReturnValue:
    with services().database.read() as connection:
        reader = _own_reader(connection, reader_id)
        sources = [source for source in all_sources(connection) if source.serves(reader.group)]
    return preview_page(reader, sources, "digest/preview.html")


@pages.post(READER)
def change(reader_id: int) -> ResponseReturnValue:
    name, email, group, error = _given()
    if error:
        return show(reader_id, error), 400
    with services().database.write() as connection:
        reader = _own_reader(connection, reader_id)
        # Whoever had the old address must not keep the way in.
        is_renewed = "renew" in request.form or reader.email not in ("", email)
        link_key = new_link_key() if is_renewed else reader.link_key
        change_reader(connection, reader_id, name=name, email=email, group=group, link_key=link_key)
        record(connection, N_("Changed a digest reader"), f"#{reader_id}", group=group)
    flash(_("Saved. The old links no longer work.") if is_renewed else _("The reader is saved."))
    return redirect(url_for(".show", reader_id=reader_id), 303)


@pages.post(f"{READER}/remove")
def remove(reader_id: int) -> ResponseReturnValue:
    with services().database.write() as connection:
        if find_reader(connection, reader_id):  # or this is a second click
            group = _own_reader(connection, reader_id).group
            remove_reader(connection, reader_id)
            record(connection, N_("Erased a digest reader"), f"#{reader_id}", group=group)
    flash(_("The reader is erased, with their digests and votes."))
    return redirect(url_for(".index"), 303)


def _own_reader(connection: sa.Connection, reader_id: int) -> Reader:
    reader = find_reader(connection, reader_id) or abort(404)
    require_group(reader.group)
    return reader


def _twin(connection: sa.Connection, name: str, email: str, group: str) -> int | None:
    given = folded(name), email.lower(), group
    same = (
        each
        for each in all_readers(connection)
        if (folded(each.name), each.email.lower(), each.group) == given
    )
    return next((each.id for each in same), None)


def _given() -> tuple[str, str, str, str]:
    """The form's name, address and group, and what is wrong with them."""
    name, email, group = (
        plain.line(request.form["name"]),
        request.form["email"].strip(),
        request.form["group"],
    )
    if group not in own_groups():
        abort(403)
    if not 0 < len(name) <= LONGEST_NAME:
        return (
            name,
            email,
            group,
            _("Give the reader a name of up to %(most)s characters.", most=LONGEST_NAME),
        )
    if email and not (address := mail_address(email)):
        return name, email, group, _("“%(address)s” is not one mail address.", address=email)
    return name, address.addr_spec if email and address else "", group, ""
