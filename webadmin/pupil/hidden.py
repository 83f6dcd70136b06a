"""What was hidden or blocked, for the pupil to ask about. Neither page quotes it."""

import base64
import hashlib
import time
from urllib.parse import urlencode, urlsplit

from cryptography.fernet import Fernet
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of, without_query
from poesia.core.messages import Visit
from poesia.extract.segments import Notice
from poesia.store.blocks import Block, latest_blocks
from poesia.webadmin.i18n import _, speaking
from poesia.webadmin.own_address import OWN_HOST
from poesia.webadmin.pupil import setup
from poesia.webadmin.pupil.ask import TICKET_SECONDS, tickets
from poesia.webadmin.pupil.refusals import OWN_PATH, block_page
from poesia.webadmin.services import Services, current_client, services

RECENT_SECONDS = 3600  # a lesson: the next pupil at a shared device must not see the last one's day
MOST_LISTED, MOST_SEARCHED = 20, 200

pages = Blueprint("hidden", __name__)


def hidden_notice(visit: Visit) -> Notice:
    """The same for every pupil who reads that language, so a class shares one cleaned copy."""
    parts = urlsplit(visit.url)
    page = urlencode({"page": visit.url.removeprefix(f"{parts.scheme}://{parts.netloc}")})
    with speaking(visit.headers.get("accept-language", "")):
        text = _("[Hidden by the school’s filter. Ask at %(address)s]", address=OWN_HOST)
    return Notice(text, f"{parts.scheme}://{parts.netloc}{OWN_PATH}/hidden?{page}" if visit.url else "")


def remember_address(shared: Services, reference: str, url: str) -> None:
    """The log keeps no query, but a yes must open the very page. So it is cached for an hour, encrypted."""
    if url != without_query(url):
        sealed = _cipher(shared).encrypt(url.encode(errors="replace")).decode()
        shared.gate.engine.cache.set(f"address {reference}", sealed, RECENT_SECONDS)


@pages.get(f"{OWN_PATH}/hidden")
def on_this_site() -> ResponseReturnValue:
    """A site's scripts can read this path, so it tells only of that site's own page."""
    address = request.host_url.removesuffix("/") + request.args.get("page", "")
    found = [each for each in _own(TICKET_SECONDS) if each.address == without_query(address)]
    if not found and services().gate.monitor.is_private(Visit(current_client(), address)):
        return redirect(url_for("helping.show"), 303)  # it was not logged, so it cannot be asked for
    return _ask_form(address, [each for each in found if _whole_address(each) == address] or found)


@pages.get("/")
def home() -> str:
    recent = _own(RECENT_SECONDS) if host_of(request.url) == OWN_HOST else []
    latest_of_each = {_whole_address(block): block for block in reversed(recent) if block.address}
    listed = sorted(latest_of_each.values(), key=lambda block: -block.time)[:MOST_LISTED]
    return render_template("pupil/recent.html", blocks=listed, host_of=host_of) if listed else setup.show()


@pages.get("/blocked/<reference>")
def one_block(reference: str) -> ResponseReturnValue:
    found = [each for each in _own(RECENT_SECONDS) if each.reference == reference]
    return _ask_form(_whole_address(found[0]) if found else "", found)


def _ask_form(address: str, blocks: list[Block]) -> ResponseReturnValue:
    if not blocks:
        abort(404)
    ticket = tickets(services().secret).dumps([blocks[0].reference, address])
    visit = Visit(current_client(), address, method="")  # this is not the page, so a yes must not reload it
    page = block_page(visit, blocks[0].verdict, blocks[0].reference, ticket, nonce=g.nonce)
    return page.get_data()


def _whole_address(block: Block) -> str:
    sealed = services().gate.engine.cache.get(f"address {block.reference}")
    return _cipher(services()).decrypt(sealed).decode() if isinstance(sealed, str) else block.address


def _cipher(shared: Services) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(f"addresses {shared.secret}".encode()).digest()))


def _own(seconds: float) -> list[Block]:
    client = current_client()
    person = services().gate.school.current.person_of(client)
    with services().database.read() as connection:
        found = latest_blocks(connection, client.name, time.time() - seconds, MOST_SEARCHED)
    return [block for block in found if block.person == (person.id if person else None)]
