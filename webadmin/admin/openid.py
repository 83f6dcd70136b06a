"""Staff sign-in through the school's OpenID Connect provider."""

import contextlib
import logging
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, abort, current_app, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.people import folded
from poesia.store import accounts
from poesia.store.accounts import LONGEST_NAME, Account, Purpose
from poesia.store.decisions import log_decision
from poesia.store.groups import all_groups
from poesia.webadmin.admin.sign_in import OWN_PAGE, sign_in_form, start_session
from poesia.webadmin.forms import one_line
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.pupil.refusals import notice
from poesia.webadmin.services import services
from poesia.webadmin.staff import public

PATIENCE = 10  # seconds
LONGEST_KEPT = 300  # in the session's cookie

pages = public(Blueprint("openid", __name__, url_prefix="/sign-in/openid"))
# A provider that hangs must leave threads for those who sign in with a password.
_calls = threading.Semaphore(3)
log = logging.getLogger(__name__)


class Refusal(PoesiaError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@pages.errorhandler(Refusal)
def refuse(refusal: Refusal) -> ResponseReturnValue:
    return sign_in_form("sign-in", str(refusal)), refusal.status


@pages.get("")
def start() -> ResponseReturnValue:
    session["openid"] = {name: request.args.get(name, "")[:LONGEST_KEPT] for name in ("next", "invitation")}
    with _provider() as provider:
        # Or an invitation would go to whoever is signed in at the provider, such as the last pupil here.
        asking = {"prompt": "select_account"} if session["openid"]["invitation"] else {}
        onward: ResponseReturnValue = provider.authorize_redirect(
            url_for(".finish", _external=True), **asking
        )
        return onward


@pages.get("/callback")
def finish() -> ResponseReturnValue:
    """Authlib checks the state, and the token's signature, issuer, audience, times and nonce."""
    wanted, settings = session.pop("openid", {}), services().settings
    required: dict[str, dict[str, Any]] = {name: {"essential": True} for name in ("iss", "sub", "exp")}
    required["aud"] = {"essential": True, "value": settings.oidc_client_id}
    with _provider() as provider:
        claims = provider.authorize_access_token(claims_options=required)["userinfo"]
    identity = f"{claims['iss']} {claims['sub']}"
    with services().database.write() as connection:
        if invitation := wanted.get("invitation"):
            if not (name := accounts.holder_of(connection, Purpose.SET_PASSWORD, invitation)):
                return notice("used-link")
            accounts.revoke_tokens_of(connection, name)
            accounts.set_identity(connection, name, identity)
        account = _account(connection, identity, claims)
    if not account:
        raise Refusal(_("That account has no role here. Ask an administrator for an invitation."), 403)
    start_session(account.name)
    return redirect(then if OWN_PAGE.fullmatch(then := wanted.get("next", "")) else "/", 303)


def _account(connection: sa.Connection, identity: str, claims: Mapping[str, Any]) -> Account | None:
    """An invited account keeps the roles that it was given. Pupils have accounts and groups at the provider
    too, so a group's name alone makes nobody a teacher."""
    settings, known = services().settings, accounts.account_of_identity(connection, identity)
    if known and not known.follows_claims:
        return known
    claimed = claims.get(settings.oidc_claim) or []
    values = {folded(str(each)) for each in (claimed if isinstance(claimed, list) else [claimed])}
    is_administrator = not values.isdisjoint(map(folded, settings.oidc_administrators))
    if not is_administrator and values.isdisjoint(map(folded, settings.oidc_teachers)):
        if known:
            accounts.remove_account(connection, known.name)
            log_decision(connection, known.name, N_("Lost their role at the provider"), known.name)
        return None
    groups = tuple(name for name in all_groups(connection) if name and folded(name) in values)
    name = known.name if known else _free_name(connection, claims)
    if (account := Account(name, is_administrator, groups, follows_claims=True)) != known:
        accounts.save_account(connection, account)
        accounts.set_identity(connection, name, identity)
        log_decision(
            connection,
            name,
            N_("Got roles from the provider"),
            "*" if is_administrator else ", ".join(groups),
        )
    return account


def _free_name(connection: sa.Connection, claims: Mapping[str, Any]) -> str:
    """A name or an address proves nothing, so it never leads into an account that exists."""
    given = next(filter(None, map(claims.get, ("preferred_username", "email", "name", "sub"))))
    name = first = accounts.account_name(one_line(str(given)))[: LONGEST_NAME - 4] or "staff"
    number = 1
    while accounts.find_account(connection, name):
        name = f"{first} {(number := number + 1)}"
    return name


@contextlib.contextmanager
def _provider() -> Iterator[Any]:
    if not services().settings.oidc_issuer:
        abort(404)
    from authlib.common.errors import AuthlibBaseError  # these libraries are an extra

    is_down = Refusal(
        _("The school's sign-in service cannot be reached. Accounts with a password still work."), 502
    )
    if not _calls.acquire(timeout=1):
        raise is_down
    try:
        yield _client()
    except (AuthlibBaseError, LookupError) as error:
        log.warning("An OpenID sign-in was refused: %s", one_line(str(error))[:LONGEST_KEPT])
        raise Refusal(_("That sign-in was not accepted. Try again."), 401) from error
    except (OSError, ValueError, RuntimeError) as error:
        log.warning("The OpenID provider cannot be used: %s", error)
        raise is_down from error
    finally:
        _calls.release()


def _client() -> Any:
    from authlib.integrations.flask_client import OAuth

    if "openid" not in current_app.extensions:
        settings = services().settings
        current_app.extensions["openid"] = OAuth(current_app).register(
            "school",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret,
            server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid profile email",
                "code_challenge_method": "S256",
                "default_timeout": PATIENCE,
                "verify": str(settings.trusted_bundle),
                "trust_env": False,
                "proxies": {"https": settings.parent_proxy} if settings.parent_proxy else {},
            },
        )
    return current_app.extensions["openid"]
