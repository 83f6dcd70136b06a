"""Who is signed in, and what they may do.

Every view needs a sign-in, and finds the `Account` in `g.account` (`.name`, `.is_administrator`). To change
that, put `@public`, `@administrators_only`, `@leads_only` or `@leads_or_administrators` on a view, or call
one on a whole blueprint. `g.is_lead` says whether the account is a safeguarding lead's or a deputy's.

    own_groups()                       # the names of the groups that this account may act on
    require_group(name)                # 403 unless it is one of them
    record(connection, N_("Released a mail"), subject, who=person.id)   # who did what
    flask.flash(_("Saved"))            # shown at the top of the next page
"""

from urllib.parse import urlencode

import sqlalchemy as sa
from flask import abort, current_app, g, redirect, request, session
from flask.typing import ResponseReturnValue

from poesia.core.people import Who
from poesia.store.accounts import Account, Purpose, find_account, holder_of
from poesia.store.decisions import log_decision
from poesia.store.groups import all_groups
from poesia.store.safeguarding import all_leads
from poesia.webadmin.services import services


def public[T](view_or_blueprint: T) -> T:
    vars(view_or_blueprint)["audience"] = "public"
    return view_or_blueprint


def administrators_only[T](view_or_blueprint: T) -> T:
    vars(view_or_blueprint)["audience"] = "administrators"
    return view_or_blueprint


def leads_only[T](view_or_blueprint: T) -> T:
    vars(view_or_blueprint)["audience"] = "leads"
    return view_or_blueprint


def leads_or_administrators[T](view_or_blueprint: T) -> T:
    vars(view_or_blueprint)["audience"] = "leads or administrators"
    return view_or_blueprint


def guard() -> ResponseReturnValue | None:
    if token := session.get("token"):
        with services().database.read() as connection:
            g.account = find_account(connection, holder_of(connection, Purpose.SESSION, token) or "")
            g.is_lead = bool(g.account) and g.account.name in all_leads(connection)
    view = current_app.view_functions.get(request.endpoint or "")
    blueprint = current_app.blueprints.get(request.blueprint or "")
    audience = getattr(view, "audience", getattr(blueprint, "audience", "staff"))
    if audience != "public" and not g.account:
        here = request.script_root + request.full_path.removesuffix("?")
        comes_back = request.method == "GET" and here != "/"
        return redirect(f"/sign-in?{urlencode({'next': here})}" if comes_back else "/sign-in", 303)
    if audience not in ("public", "staff"):
        roles = {"administrators": g.account.is_administrator, "leads": g.is_lead}
        if not any(roles[role] for role in audience.split(" or ")):
            abort(403)
    return None


def own_groups() -> list[str]:
    """The empty name stands for the pupils who are in no group."""
    account: Account = g.account
    with services().database.read() as connection:
        return [name for name in all_groups(connection) if account.may_act_on(name)]


def require_group(name: str) -> None:
    if not g.account.may_act_on(name):
        abort(403)


def record(connection: sa.Connection, action: str, subject: str = "", who: Who = "", group: str = "") -> None:
    """`action` is kept in English and translated when shown. Name the pupil only in `who`, so that the
    record goes when the pupil's records are erased."""
    log_decision(connection, g.account.name, action, subject, who, group)
