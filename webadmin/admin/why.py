"""Answers to "why?": a block by its reference, and an address tried as a group."""

import re
import secrets
import socket
import ssl
import threading
from dataclasses import replace

from flask import Blueprint, abort, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of
from poesia.core.errors import PoesiaError
from poesia.core.messages import Visit
from poesia.core.networks import DestinationRefused
from poesia.core.rule import SCHEME
from poesia.core.school import Client, Group
from poesia.engine.fetch import NoPage, Visited, judge_url
from poesia.store.blocks import Block, find_block
from poesia.store.requests import find_request
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.i18n import _, ngettext
from poesia.webadmin.judging import can_be_corrected, judge
from poesia.webadmin.pasted import LONGEST_ADDRESS
from poesia.webadmin.resending import repeatable
from poesia.webadmin.services import current_school, is_passed_unread, screen, services
from poesia.webadmin.staff import own_groups, require_group

pages = Blueprint("why", __name__, url_prefix="/why")
# Slow sites must not take every thread: the same few serve the pupils' forms.
_fetches = threading.Semaphore(2)


@pages.get("")
def show(**result: object) -> str:
    return render_template("admin/why.html", groups=own_groups(), **result)


@pages.get("/look-up")
@on_error(show)
def look_up() -> ResponseReturnValue:
    """A reference is read aloud, so case, spaces and the hyphen do not matter."""
    letters = re.sub("[^A-Z0-9]", "", typed("reference").upper())
    if not (block := _own_block(f"{letters[:5]}-{letters[5:]}")):
        days = services().settings.keep_days
        raise PoesiaError(
            ngettext(
                "No block in your groups has that reference. Blocks are kept for %(num)s day.",
                "No block in your groups has that reference. Blocks are kept for %(num)s days.",
                days,
            )
        )
    return redirect(url_for(".explain", reference=block.reference), 303)


@pages.get("/<reference>")
def explain(reference: str) -> str:
    block = _own_block(reference) or abort(404)
    with services().database.read() as connection:
        asked = find_request(connection, reference)
    return render_template(
        "admin/block.html", block=block, asked=asked, can_teach=can_be_corrected(block.verdict)
    )


@pages.post("/<reference>")
@on_error(explain)
def correct(reference: str) -> ResponseReturnValue:
    block = _own_block(reference) or abort(404)
    with services().database.write() as connection:
        judge(connection, block)
    return done(_("Thank you. Your answer is recorded."), url_for(".explain", reference=reference))


@pages.post("")
@repeatable
@on_error(show)
def try_address() -> str:
    school, address, name = current_school(), typed("address", LONGEST_ADDRESS), typed("group")
    require_group(name)
    group = school.groups.get(name) or abort(404)
    url = address if SCHEME.match(address) else f"https://{address}"
    if not host_of(url) or not url.lower().startswith(("http://", "https://")):
        raise PoesiaError(
            _("No address was found. Write a site such as example.org, or paste a page's address.")
        )
    # Under a name of its own, so that one test inherits nothing from the last.
    visit = Visit(Client(user=secrets.token_hex(8)), url)
    visited = None if is_passed_unread(visit, group) else _visit(visit, group)
    if not visited or is_passed_unread(replace(visit, url=visited.url), group):
        return show(unread=visited.url if visited else url, group=name)
    return show(visited=visited, group=name, policy=screen(replace(visit, url=visited.url), group).policy)


def _visit(visit: Visit, group: Group) -> Visited:
    if not _fetches.acquire(blocking=False):
        raise PoesiaError(_("Other addresses are being tested. Try again in a moment."))
    try:
        return services().wait_for(judge_url(services().gate, visit.url, visit.client, group))
    except PoesiaError as error:
        message = _("No rule or list blocks it, but the page could not be read: %(why)s", why=_cause(error))
        raise PoesiaError(message) from error
    finally:
        _fetches.release()


def _cause(error: BaseException | None) -> str:
    """In the teacher's words, in place of the libraries'."""
    while error:
        if isinstance(error, NoPage):
            return _("The site answers with error %(status)s.", status=error.status)
        if isinstance(error, socket.gaierror):
            return _("No site has that name. Check its spelling.")
        if isinstance(error, ssl.SSLCertVerificationError):
            return _("This site's certificate is not valid")
        if isinstance(error, DestinationRefused):
            return _("This address is inside a private network")
        error = error.__cause__ or error.__context__
    return _("The site does not answer, or does not answer properly.")


def _own_block(reference: str) -> Block | None:
    with services().database.read() as connection:
        block = find_block(connection, reference) if reference.isprintable() else None
    return block if block and g.account.may_act_on(block.group) else None
