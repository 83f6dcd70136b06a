"""What an app is told when a search or a prompt is refused, so that it can show why and go on working."""

import json

from flask import Response

from poesia.core.messages import Visit
from poesia.core.verdict import Verdict
from poesia.webadmin.i18n import _, speaking
from poesia.webadmin.own_address import OWN_HOST
from poesia.webadmin.pupil.refusals import OWN_PATH
from poesia.webadmin.rendering import safety_headers


def api_error(visit: Visit, verdict: Verdict, reference: str | None) -> Response:
    """One object with the keys that the clients of OpenAI, Anthropic, Google and the chat sites look for."""
    with speaking(visit.headers.get("accept-language", "")):
        message = (
            _("Your school's filter did not send this. You are not in trouble.")
            if verdict.category
            else _("Your school's filter could not check this, so it was not sent.")
        )
        if verdict.concern:
            help_page = f"http://{OWN_HOST}{OWN_PATH}/help"
            message += " " + _(
                "If something is wrong, you can talk to someone: %(address)s", address=help_page
            )
        message += f" {_('Reference')}: {reference}" if reference else ""
    status = 403 if verdict.judged else 503
    error = {
        "type": "permission_error",
        "code": "content_filter",
        "status": "PERMISSION_DENIED",
        "message": message,
    }
    headers = dict(safety_headers())
    if origin := visit.headers.get("origin"):  # or a page on another site could not read the message
        headers |= {"Access-Control-Allow-Origin": origin, "Access-Control-Allow-Credentials": "true"}
    body = {"type": "error", "event": "error", "error": error, "message": message, "detail": message}
    return Response(json.dumps(body), status, headers, "application/json")
