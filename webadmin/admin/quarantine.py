"""Held mail, shown as plain text only: no picture, attachment or link of it reaches the browser."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.people import folded
from poesia.store import quarantine
from poesia.store.clock import DAY
from poesia.store.database import StoreUnavailable
from poesia.store.quarantine import HeldMail
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import services
from poesia.webadmin.staff import record

PAGE_SIZE = 50
OUTCOMES = {
    "released": N_("Released, to be delivered: %(count)s."),
    "deleted": N_("Deleted: %(count)s."),
    "cut short": N_("Deleted, but already delivered to some recipients: %(count)s."),
    "being sent": N_("Not deleted, as they are being delivered at this moment: %(count)s."),
    "gone": N_("Already delivered or deleted: %(count)s."),
}

pages = Blueprint("quarantine", __name__, url_prefix="/quarantine")


def own_waiting_mail() -> list[sa.Row[*tuple[Any, ...]]]:
    try:
        with services().database.read() as connection:
            return [
                each for each in quarantine.waiting(connection) if all(map(g.account.may_act_on, each.groups))
            ]
    except StoreUnavailable:  # which has an alert of its own
        return []


def mail_alerts() -> Iterator[str]:
    """What needs an answer. The menu counts the rest."""
    own = own_waiting_mail()
    if asked := sum(bool(each.asked) for each in own):
        yield _(
            "Held messages that their recipients have asked for: %(count)s. See “Held mail”.", count=asked
        )
    if soon := sum(each.time < _expiring() for each in own):
        yield _("Held messages that will soon be deleted: %(count)s. See “Held mail”.", count=soon)


@pages.get("")
def show() -> str:
    """Those that were asked for come first, then those that will soon be deleted."""
    start, words = max(request.args.get("start", 0, int), 0), folded(request.args.get("q", "")).split()
    with services().database.read() as connection:
        found = [mail for mail in quarantine.all_held(connection) if _is_own(mail) and _holds(mail, words)]
    expiring = _expiring()
    found.sort(key=lambda mail: (not mail.asked, mail.time >= expiring))
    return render_template(
        "admin/quarantine.html",
        held=found[start:][:PAGE_SIZE],
        count=len(found),
        more=start + PAGE_SIZE if len(found) > start + PAGE_SIZE else None,
        days=services().settings.keep_days,
        expiring=expiring,
    )


@pages.get("/<string(length=64):digest>")
def read(digest: str) -> str:
    with services().database.read() as connection:
        return render_template("admin/held_mail.html", mail=_own_mail(connection, digest) or abort(404))


@pages.post("/<any(release, delete):action>")
@pages.post("/<string(length=64):digest>/<any(release, delete):action>")
def answer(action: str, digest: str = "") -> ResponseReturnValue:
    """One message, or those that are ticked."""
    digests = [digest] if digest else request.form.getlist("all" if "every" in request.form else "mail")
    with services().database.write() as connection:
        outcomes = Counter(_answer(connection, action, each) for each in dict.fromkeys(digests[:PAGE_SIZE]))
    for outcome, count in outcomes.items():
        flash(_(OUTCOMES[outcome], count=count))
    if not outcomes:
        flash(_("No message was ticked."))
    return redirect(url_for(".show", q=request.form.get("q") or None), 303)


def _answer(connection: sa.Connection, action: str, digest: str) -> str:
    if not (mail := _own_mail(connection, digest)):
        return "gone"
    if action == "release":
        if mail.due is None:
            _record(connection, N_("Released a mail"), mail)
            quarantine.release(connection, digest)
        return "released"
    if mail.is_being_sent:
        return "being sent"
    _record(connection, N_("Deleted a mail"), mail)
    quarantine.delete_held(connection, digest)
    return "cut short" if mail.delivered else "deleted"


def _record(connection: sa.Connection, action: str, mail: HeldMail) -> None:
    """The sender may be a pupil, so the record is filed under them, to be erased with their others."""
    name, at, domain = mail.sender.casefold().partition("@")
    sender = services().gate.school.current.sender_of_mail(mail.sender, mail.recipients)
    is_local = any(each.casefold().endswith(at + domain) for each in mail.recipients)
    unlisted = name.partition("+")[0] if is_local else ""  # a stranger's name may be a pupil's sign-in too
    record(connection, action, at + domain, sender.id if sender else unlisted)


def _own_mail(connection: sa.Connection, digest: str) -> HeldMail | None:
    mail = quarantine.find_held(connection, digest) if digest.isalnum() else None
    return abort(403) if mail and not _is_own(mail) else mail


def _is_own(mail: HeldMail) -> bool:
    return all(map(g.account.may_act_on, mail.groups))


def _holds(mail: HeldMail, words: list[str]) -> bool:
    return all(
        word in folded(" ".join([mail.subject, mail.author, mail.sender, *mail.recipients])) for word in words
    )


def _expiring() -> float:
    """Mail that came before this time will soon be deleted."""
    days = services().settings.keep_days
    return time.time() - days * DAY + quarantine.warning_period(days)
