"""A form that is sent twice, by a double click or a reload, is carried out once and answered the same twice.

Each form that is shown carries a random mark. The answers are kept in memory only, as one may hold a one-time
link.
"""

import hashlib
import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

from flask import Flask, Response, current_app, g, request, session

MOST_KEPT = 200
PATIENCE = 30


@dataclass
class Sent:
    sender: str
    is_answered: threading.Event = field(default_factory=threading.Event)
    response: Response | None = None  # stays None if the form was refused
    nonce: str = ""
    session: dict[str, Any] | None = None  # after a redirect: its message, and any new sign-in


def repeatable[T](view: T) -> T:
    """For a form that changes nothing, and should be answered afresh."""
    vars(view)["is_repeatable"] = True
    return view


def guard_against_resending(app: Flask) -> None:
    sent: dict[str, Sent] = {}
    lock = threading.Lock()
    app.add_template_global(lambda: secrets.token_urlsafe(12), "form_mark")

    @app.before_request
    def answer_again() -> Response | None:
        view = current_app.view_functions.get(request.endpoint or "")
        if request.method != "POST" or "mark" not in request.form or hasattr(view, "is_repeatable"):
            return None
        sender = f"{session.get('csrf_token')} {session.get('token')}"
        key = hashlib.sha256(
            repr((sender, request.full_path, list(request.form.lists()))).encode()
        ).hexdigest()
        with lock:
            if not (earlier := sent.get(key)):
                _make_room(sent, sender)
                g.sent = sent[key] = Sent(sender)
                return None
        earlier.is_answered.wait(PATIENCE)
        if not earlier.response:
            g.sent = earlier
            return None
        if earlier.session is not None:
            session.clear()
            session.update(earlier.session)
        g.nonce = earlier.nonce
        return _copy(earlier.response)

    @app.after_request
    def keep_answer(response: Response) -> Response:
        if entry := g.get("sent"):
            if response.status_code < 400:
                entry.response, entry.nonce = _copy(response), g.nonce
                entry.session = dict(session) if response.location else None
            entry.is_answered.set()
        return response


def _make_room(sent: dict[str, Sent], sender: str) -> None:
    """A message is not repeated after the sender's next change, which may have made it untrue."""
    outdated = [key for key, each in sent.items() if each.sender == sender and each.session is not None]
    for key in {*outdated, *list(sent)[:-MOST_KEPT]}:
        del sent[key]


def _copy(response: Response) -> Response:
    return Response(response.get_data(), response.status, response.headers.copy())
