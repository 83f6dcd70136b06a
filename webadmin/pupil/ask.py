"""A pupil asks for a blocked page and waits for the answer."""

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer

from poesia.store.blocks import Block, find_block
from poesia.store.requests import LONGEST_REASON, Request, RequestStatus, TooManyRequests, ask, find_request
from poesia.webadmin.forms import one_line
from poesia.webadmin.pupil.refusals import OWN_PATH, notice
from poesia.webadmin.services import current_client, current_school, services
from poesia.webadmin.settling import settle

TICKET_SECONDS = 24 * 3600

pages = Blueprint("ask", __name__, url_prefix=OWN_PATH)


def tickets(secret: str) -> URLSafeTimedSerializer:
    """A ticket carries a block's reference and whole address, which the log does not keep."""
    return URLSafeTimedSerializer(secret, salt="ask")


@pages.post("/ask")
def send() -> ResponseReturnValue:
    try:
        reference, address = tickets(services().secret).loads(request.form.get("ticket", ""), TICKET_SECONDS)
    except BadData:
        return notice("expired")
    with services().database.write() as connection:
        block = find_block(connection, reference)
        if not block or not _is_own(block):
            return notice("expired")
        try:
            asked = ask(
                connection, block, address, one_line(request.form.get("reason", "")[: 2 * LONGEST_REASON])
            )
        except TooManyRequests:
            return notice("too-many")
    return redirect(url_for(".wait", reference=asked.reference), 303)


@pages.get("/request/<reference>")
def wait(reference: str) -> str:
    asked = _own_request(reference)
    current_school()  # or a yes could send the pupil on before this gateway has read the new rule
    return render_template("pupil/asked.html", asked=asked, own_path=OWN_PATH)


@pages.get("/request/<reference>/status")
def status(reference: str) -> Response:
    """Open to any origin, since a sandboxed frame has none. Only the asker's device gets an answer."""
    headers = {"Access-Control-Allow-Origin": "*"}
    return Response(_own_request(reference).status, headers=headers, mimetype="text/plain")


def _is_own(record: Block | Request) -> bool:
    client = current_client()
    return record.who in (client.name, services().gate.school.current.who_is(client))


def _own_request(reference: str) -> Request:
    with services().database.read() as connection:
        asked = find_request(connection, reference)
    if not asked or not _is_own(asked):
        abort(404)
    if asked.status == RequestStatus.WAITING and settle([asked], [asked], current_client()):
        return _own_request(reference)
    return asked
