"""Staff accounts. An administrator hands out one-time links, and never sees a password."""

import sqlalchemy as sa
from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.store import accounts
from poesia.store.accounts import LONGEST_NAME, Account, Purpose
from poesia.store.safeguarding import all_leads, log_for_leads
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import services
from poesia.webadmin.staff import administrators_only, own_groups, record

pages = administrators_only(Blueprint("accounts", __name__, url_prefix="/accounts"))


@pages.get("")
def show(link: str = "", invited: str = "") -> str:
    with services().database.read() as connection:
        everyone = accounts.all_accounts(connection)
    return render_template(
        "admin/accounts.html", accounts=everyone, groups=own_groups(), link=link, invited=invited
    )


@pages.post("")
@on_error(show)
def create() -> str:
    account = _in_form(accounts.account_name(typed("name", LONGEST_NAME)))
    with services().database.write() as connection:
        if not account.name or accounts.find_account(connection, account.name):
            raise PoesiaError(_("Give a name that is not in use."))
        accounts.save_account(connection, account)
        record(connection, N_("Made an account"), _summary(account))
        link = _link(connection, account)
    return show(link, account.name)


@pages.get("/edit")
def edit() -> str:
    with services().database.read() as connection:
        account = _named(connection)
    return render_template("admin/account.html", account=account, groups=own_groups())


@pages.post("/edit")
@on_error(edit)
def change() -> ResponseReturnValue:
    account = _in_form(request.args.get("account", ""))
    with services().database.write() as connection:
        _named(connection)
        accounts.save_account(connection, account)
        record(connection, N_("Changed an account"), _summary(account))
    return done(_("Saved."), url_for(".show"))


@pages.post("/link")
@on_error(show)
def new_link() -> str:
    with services().database.write() as connection:
        account = _named(connection)
        record(connection, N_("Made a password link"), account.name)
        _tell_leads(connection, N_("Made a password link"), account)
        link = _link(connection, account)
    return show(link, account.name)


@pages.post("/remove")
@on_error(show)
def remove() -> ResponseReturnValue:
    with services().database.write() as connection:
        account = _named(connection)
        _tell_leads(connection, N_("Removed an account"), account)
        accounts.remove_account(connection, account.name)
        record(connection, N_("Removed an account"), account.name)
    return done(_("Removed: %(name)s", name=account.name), url_for(".show"))


def _named(connection: sa.Connection) -> Account:
    """Never one's own, so that a school always has an administrator."""
    account = accounts.find_account(connection, typed("account")) or abort(404)
    return abort(403) if account.name == g.account.name else account


def _tell_leads(connection: sa.Connection, action: str, account: Account) -> None:
    """Whoever holds a lead's link could read the alerts."""
    if account.name in all_leads(connection):
        log_for_leads(connection, g.account.name, action, account.name)


def _in_form(name: str) -> Account:
    groups = tuple(group for group in own_groups() if group in request.form.getlist("groups"))
    return Account(name, "is_administrator" in request.form, groups)


def _link(connection: sa.Connection, account: Account) -> str:
    token = accounts.issue_token(connection, Purpose.SET_PASSWORD, account.name)
    return url_for("sign_in.welcome", token=token, _external=True)


def _summary(account: Account) -> str:
    reach = "*" if account.is_administrator else ", ".join(group or "–" for group in account.groups)
    return f"{account.name} ({reach})"
