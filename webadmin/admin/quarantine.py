"""Held mail, shown as plain text only: no picture, attachment or link of it reaches the browser."""

from itertools import islice

import sqlalchemy as sa
from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.store import quarantine
from poesia.store.quarantine import HeldMail
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import services
from poesia.webadmin.staff import record

PAGE_SIZE = 50

pages = Blueprint("quarantine", __name__, url_prefix="/quarantine")


@pages.get("")
def show() -> str:
    start = min(max(request.args.get("start", 0, int), 0), 10**9)
    with services().database.read() as connection:
        own = filter(_is_own, quarantine.all_held(connection))
        held = list(islice(own, start, start + PAGE_SIZE + 1))
    return render_template(
        "admin/quarantine.html",
        held=held[:PAGE_SIZE],
        older=start + PAGE_SIZE if len(held) > PAGE_SIZE else None,
        days=services().settings.keep_days,
    )


@pages.get("/<string(length=64):digest>")
def read(digest: str) -> str:
    with services().database.read() as connection:
        return render_template("admin/held_mail.html", mail=_own_mail(connection, digest))


@pages.post("/<string(length=64):digest>/release")
def release(digest: str) -> ResponseReturnValue:
    with services().database.write() as connection:
        _record(connection, N_("Released a mail"), _own_mail(connection, digest))
        quarantine.release(connection, digest)
    flash(_("The message is released, and will be delivered."))
    return redirect(url_for(".show"), 303)


@pages.post("/<string(length=64):digest>/delete")
def delete(digest: str) -> ResponseReturnValue:
    with services().database.write() as connection:
        _record(connection, N_("Deleted a mail"), _own_mail(connection, digest))
        quarantine.delete_held(connection, digest)
    flash(_("The message is deleted."))
    return redirect(url_for(".show"), 303)


def _record(connection: sa.Connection, action: str, mail: HeldMail) -> None:
    """The sender may be a pupil, so the record is filed under them, to be erased with their others."""
    name, at, domain = mail.sender.casefold().partition("@")
    sender = services().gate.school.current.owner_of_mail(mail.sender)
    record(connection, action, at + domain, sender.id if sender else name.partition("+")[0])


def _own_mail(connection: sa.Connection, digest: str) -> HeldMail:
    if not (mail := quarantine.find_held(connection, digest)):
        abort(404)
    if not _is_own(mail):
        abort(403)
    return mail


def _is_own(mail: HeldMail) -> bool:
    """A release goes to every recipient, so it takes a say over all of them."""
    return all(map(g.account.may_act_on, mail.groups))
