"""What is sent in place of a page or picture that is not delivered. It never quotes what it replaces."""

import secrets

from flask import Response

from poesia.core.address import host_of
from poesia.core.messages import Visit
from poesia.core.verdict import Ground, Verdict
from poesia.store.requests import LONGEST_REASON, Request
from poesia.webadmin.i18n import language, speaking
from poesia.webadmin.rendering import STATIC, TEMPLATES, safety_headers

# The gateway answers this path on every site, so the form needs no name of its own in the school's DNS.
OWN_PATH = "/.poesia"
PLACEHOLDER = (STATIC / "placeholder.png").read_bytes()
TRY_AGAIN = (STATIC / "try-again.png").read_bytes()
CHALLENGE = {"Proxy-Authenticate": 'Basic realm="POESIA", charset="UTF-8"'}
NOTICES = {
    "bad-form": 400,
    "bad-reply": 502,
    "bad-request": 400,
    "certificate": 502,
    "client": 403,
    "database": 503,
    "destination": 403,
    "expired": 400,
    "forbidden": 403,
    "mismatch": 421,
    "missing": 404,
    "port": 403,
    "sign-in": 407,
    "stale-form": 400,
    "too-long": 413,
    "too-many": 429,
    "unavailable": 503,
    "unjudged": 503,
    "unreachable": 502,
    "used-link": 404,
}


def block_page(
    visit: Visit,
    verdict: Verdict,
    reference: str | None,
    ticket: str,
    earlier: Request | None = None,
    nonce: str = "",
    is_told: bool = False,
) -> Response:
    """`earlier` is this pupil's last request for the same page. `is_told` says that a lead has an alert."""
    nonce = nonce or secrets.token_urlsafe(16)
    with speaking(visit.headers.get("accept-language", "") or language()):
        page = TEMPLATES.get_template("pupil/blocked.html").render(
            site=host_of(visit.url),
            method=visit.method,
            verdict=verdict,
            reference=reference,
            ticket=ticket,
            earlier=earlier,
            own_path=OWN_PATH,
            longest_reason=LONGEST_REASON,
            nonce=nonce,
            is_told=is_told,
        )
    return Response(page, 403 if verdict.judged else 503, safety_headers(nonce))


def placeholder(verdict: Verdict) -> Response:
    """A "no" sign; or, when the fault is the gateway's, the arrow of a browser's reload button."""
    picture, status = (TRY_AGAIN, 503) if verdict.ground is Ground.FAILURE else (PLACEHOLDER, 403)
    return Response(picture, status, safety_headers(), "image/png")


def notice(topic: str, detail: str = "", accept_language: str = "") -> Response:
    with speaking(accept_language or language()):
        page = TEMPLATES.get_template("pupil/notice.html").render(topic=topic, detail=detail)
    challenge = CHALLENGE if topic == "sign-in" else {}
    return Response(page, NOTICES[topic], {**safety_headers(), **challenge})
