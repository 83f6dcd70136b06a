"""Signing in and out, passwords, and the one-time links that set them."""

import re
from functools import cache

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import check_password_hash, generate_password_hash

from poesia.store import accounts
from poesia.store.accounts import LONGEST_NAME, SHORTEST_PASSWORD, Account, Purpose
from poesia.store.clock import set_time_zone
from poesia.store.database import Database
from poesia.store.decisions import log_decision
from poesia.webadmin.admin.groups import time_zones
from poesia.webadmin.forms import done, one_line
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.pupil.refusals import notice
from poesia.webadmin.services import current_client, services
from poesia.webadmin.staff import public

OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")

pages = Blueprint("sign_in", __name__)


def first_account_path(database: Database) -> str | None:
    """A new one-time link, for as long as there is no account."""
    with database.write() as connection:
        if accounts.has_accounts(connection):
            return None
        return f"/welcome/{accounts.issue_token(connection, Purpose.SET_PASSWORD)}"


@pages.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return sign_in_form("sign-in")
    name, then = _typed_name(), request.args.get("next", "")
    if refusal := _check_password("sign-in", name, request.form["password"]):
        return refusal
    start_session(name)
    return redirect(then if OWN_PAGE.fullmatch(then) else "/", 303)


@pages.route("/welcome/<token>", methods=["GET", "POST"])
@public
def welcome(token: str) -> ResponseReturnValue:
    """A link made out to nobody makes the first account."""
    with services().database.write() as connection:
        if (holder := accounts.holder_of(connection, Purpose.SET_PASSWORD, token)) is None:
            return notice("used-link")
        purpose = "invited" if holder else "first"
        if request.method != "POST":
            return sign_in_form(purpose, holder=holder)
        name, password = holder or _typed_name(), request.form["password"]
        if not 0 < len(name) <= LONGEST_NAME:
            return sign_in_form(
                purpose, _("Give a name of up to %(most)s characters.", most=LONGEST_NAME)
            ), 400
        if len(password) < SHORTEST_PASSWORD:
            return sign_in_form(purpose, _too_short(), holder), 400
        if not holder:
            accounts.save_account(connection, Account(name, is_administrator=True))
            if (zone := request.form.get("zone", "")) in time_zones():  # the browser's
                set_time_zone(connection, zone)
        accounts.set_password(connection, name, generate_password_hash(password))
        accounts.end_invitation(connection, name)
    start_session(name)
    return redirect("/" if holder else "/checklist", 303)


@pages.route("/password", methods=["GET", "POST"])
def change_password() -> ResponseReturnValue:
    if request.method != "POST":
        return sign_in_form("change")
    if len(request.form["password"]) < SHORTEST_PASSWORD:
        return sign_in_form("change", _too_short()), 400
    if refusal := _check_password("change", g.account.name, request.form["current"]):
        return refusal
    hashed = generate_password_hash(request.form["password"])
    with services().database.write() as connection:
        accounts.set_password(connection, g.account.name, hashed)
        log_decision(connection, g.account.name, N_("Set a password"), g.account.name)
    start_session(g.account.name)
    return done(_("Your password is changed, and you are signed out everywhere else."), "/")


@pages.post("/sign-out")
@public
def sign_out() -> ResponseReturnValue:
    with services().database.write() as connection:
        accounts.revoke_token(connection, session.pop("token", ""))
    return redirect(url_for(".sign_in"), 303)


def _check_password(purpose: str, name: str, password: str) -> tuple[str, int] | None:
    refusal = password_refusal(name, password)
    return refusal and (sign_in_form(purpose, refusal[0]), refusal[1])


def password_refusal(name: str, password: str) -> tuple[str, int] | None:
    """The message and the status, or None if it is right."""
    with services().database.write() as connection:
        may_try = accounts.count_attempt(connection, current_client().address, name)
        hashed = accounts.password_hash(connection, name)
    if not may_try:
        return _("Too many tries. Wait five minutes."), 429
    if not check_password_hash(hashed or _decoy_hash(), password) or not hashed:
        return _("The name or the password is wrong."), 401
    return None


def start_session(name: str) -> None:
    session.clear()
    with services().database.write() as connection:
        accounts.forget_attempts(connection, current_client().address, name)
        session["token"] = accounts.issue_token(connection, Purpose.SESSION, name)


def sign_in_form(purpose: str, error: str = "", holder: str = "") -> str:
    return render_template(
        "admin/sign_in.html",
        purpose=purpose,
        error=error,
        holder=holder,
        shortest=SHORTEST_PASSWORD,
        has_provider=bool(services().settings.oidc_issuer),
    )


def _too_short() -> str:
    return _("A password needs %(least)s characters or more.", least=SHORTEST_PASSWORD)


def _typed_name() -> str:
    return accounts.account_name(one_line(request.form["name"]))


@cache
def _decoy_hash() -> str:
    """An unknown name takes as long to refuse as a wrong password."""
    return generate_password_hash("")
