"""The help page, which comes before a search that shows risk, and the page that tells pupils what is kept."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug.http import parse_accept_header

from poesia.core.address import without_query
from poesia.core.helplines import COUNTRIES, ELSEWHERE, Country
from poesia.core.safeguarding import TALK, Concern, Safeguarding
from poesia.core.school import Client
from poesia.engine.admission import Admission
from poesia.engine.monitor import LONGEST_WORDS
from poesia.engine.outcomes import NeedsHelp
from poesia.webadmin.forms import one_line
from poesia.webadmin.i18n import language, speaking
from poesia.webadmin.pupil.ask import TICKET_SECONDS
from poesia.webadmin.pupil.refusals import OWN_PATH, notice
from poesia.webadmin.rendering import TEMPLATES, safety_headers
from poesia.webadmin.services import Services, current_client, services

pages = Blueprint("helping", __name__, url_prefix=OWN_PATH)


class Ticket(NamedTuple):
    """What the page's link and form carry, signed."""

    client: str
    kind: str = ""  # of the concern; empty if the pupil came by themselves
    words: str = ""
    onward: str = ""  # empty if the search stays closed
    is_told: bool = False


def help_page(gateway: Services, admission: Admission, need: NeedsHelp) -> Response:
    visit, concern = admission.visit, need.verdict.concern
    assert concern
    # The engines that take a search as a form take it in the address too.
    onward = (
        visit.url if visit.method == "GET" else f"{without_query(visit.url)}?{urlencode({'q': need.search})}"
    )
    is_told = gateway.gate.monitor.tells_a_lead(admission.in_adult_mode)
    ticket = Ticket(
        visit.client.name, concern.kind, concern.words, onward if need.verdict.allowed else "", is_told
    )
    page = _render(gateway, visit.client, ticket, visit.headers.get("accept-language", ""))
    return Response(page, 200, safety_headers())


@pages.get("/help")
def show() -> str:
    ticket, languages = _ticket() or Ticket(current_client().name), request.headers.get("Accept-Language", "")
    return _render(
        services(), current_client(), ticket, languages, has_asked=bool(_ticket()) and "asked" in request.args
    )


@pages.get("/help/go-on")
def go_on() -> ResponseReturnValue:
    if not (ticket := _ticket()) or not ticket.onward:
        return notice("expired")
    services().gate.monitor.go_on(current_client(), ticket.words)
    return redirect(ticket.onward, 303)


@pages.post("/help/talk")
def ask_for_a_talk() -> ResponseReturnValue:
    """Written at once, so that the page never says that somebody knows when nobody does."""
    if not _ticket():
        return notice("expired")
    gate, client = services().gate, current_client()
    concern = Concern(TALK, True, one_line(request.form.get("words", "")[: 2 * LONGEST_WORDS]))
    with services().database.write() as connection:
        if not gate.monitor.alert(client, gate.group_of(client).name, concern)(connection):
            abort(404)
    return redirect(url_for(".show", ticket=request.form["ticket"], asked=1), 303)


@pages.get("/privacy")
def privacy() -> str:
    gate, client = services().gate, current_client()
    is_told = gate.monitor.tells_a_lead(gate.in_adult_mode(client))
    return render_template(
        "safeguarding/privacy.html",
        settings=services().settings,
        notices=gate.engine.notices_concerns,
        is_told=is_told,
        has_history=is_told and gate.group_of(client).name in gate.school.current.safeguarding.history_groups,
    )


def countries_shown(arranged: Safeguarding, accept_language: str) -> list[Country]:
    """The school's. While that is unknown, the browser's; or else all of the page's language."""
    if not arranged.shows_shipped:
        return []
    if arranged.country:
        return [COUNTRIES.get(arranged.country, ELSEWHERE)]
    return list(_by_region(accept_language))[:1] or [
        each for each in COUNTRIES.values() if each.language == language()
    ]


def _by_region(accept_language: str) -> Iterator[Country]:
    """Not the United States, which a browser names all over the world unless it is told otherwise."""
    regions = (tag.partition("-")[2].upper() for tag, _ in parse_accept_header(accept_language))
    return (COUNTRIES[region] for region in regions if region in COUNTRIES and region != "US")


def _render(
    gateway: Services, client: Client, ticket: Ticket, languages: str, has_asked: bool = False
) -> str:
    arranged = gateway.gate.school.current.safeguarding
    with speaking(languages):
        return TEMPLATES.get_template("safeguarding/help.html").render(
            about=ticket,
            ticket=_tickets(gateway).dumps(ticket),
            arranged=arranged,
            countries=countries_shown(arranged, languages),
            may_ask=gateway.gate.monitor.tells_a_lead(gateway.gate.in_adult_mode(client)),
            has_asked=has_asked,
            own_path=OWN_PATH,
            longest=LONGEST_WORDS,
        )


def _tickets(gateway: Services) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(gateway.secret, salt="help")


def _ticket() -> Ticket | None:
    try:
        ticket = Ticket(*_tickets(services()).loads(request.values.get("ticket", ""), TICKET_SECONDS))
    except BadData:
        return None
    return ticket if ticket.client == current_client().name else None
