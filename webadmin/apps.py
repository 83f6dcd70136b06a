"""The web apps: the pupils', reached through the proxy on any site, and the admin, on its own port.

`staff_app` is the ground for any further app under the admin's address. Its templates extend
`admin/base.html`, which describes the blocks and CSS classes; see also `staff.py` and `i18n.py`.
"""

import pkgutil
import secrets
from collections.abc import Iterable
from functools import cached_property
from wsgiref.types import StartResponse, WSGIEnvironment

import jinja2
from flask import Flask, Response, g, render_template, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from poesia.core.errors import install_command
from poesia.core.networks import client_allowed, ip
from poesia.store.database import StoreUnavailable
from poesia.webadmin import monitoring, staff
from poesia.webadmin.admin.lesson import running_lessons
from poesia.webadmin.alerts import alerts
from poesia.webadmin.forms import LARGEST_FORM as LARGEST_FORM
from poesia.webadmin.menu import is_here, linked, menu, waiting_counts
from poesia.webadmin.pupil import ask, check, hidden, setup
from poesia.webadmin.pupil.refusals import notice
from poesia.webadmin.rendering import LOADER, prepare, safety_headers
from poesia.webadmin.resending import guard_against_resending
from poesia.webadmin.safeguarding import arranging, cases, helping, history, review
from poesia.webadmin.services import Services, current_client

ADMIN_PAGES = (
    *("sign_in", "queue", "answers", "sites", "lesson", "why"),
    *("blocks", "adults", "quarantine", "held_notice", "groups", "strictness"),
    *("pupils", "accounts", "decisions", "lists", "decryption", "learning"),
    *("records", "importing", "directory", "openid", "checklist", "backup"),
)


def pupil_app(services: Services) -> Flask:
    app = _app(services, __name__)
    for module in (ask, check, helping, hidden, setup):
        app.register_blueprint(module.pages)
    return app


def admin_app(services: Services) -> Flask:
    app = staff_app(services, __name__)
    for name in ADMIN_PAGES:
        app.register_blueprint(pkgutil.resolve_name(f"poesia.webadmin.admin.{name}:pages"))
    for module in (arranging, cases, history, review, setup, monitoring):
        app.register_blueprint(module.pages)
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/digest": Digest(services)})  # type: ignore[method-assign]
    return app


def staff_app(services: Services, import_name: str) -> Flask:
    """With the admin's session, CSRF tokens, sign-in, headers and templates. The folder `templates`
    beside the module `import_name` is added to the admin's. Routes are relative to the mount."""
    app = _app(services, import_name)
    app.config.update(
        SECRET_KEY=services.secret,
        SESSION_COOKIE_NAME="__Host-poesia",
        SESSION_COOKIE_PATH="/",
        SESSION_COOKIE_SECURE=True,
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_TIME_LIMIT=None,  # the queue stays open all day
        WTF_CSRF_SSL_STRICT=False,  # managed browsers may send no Referer; the token is the proof
    )
    CSRFProtect(app)
    guard_against_resending(app)
    app.before_request(staff.guard)
    for helper in (alerts, menu, waiting_counts, running_lessons):
        app.add_template_global(helper)
    app.register_error_handler(CSRFError, lambda _: notice("stale-form"))
    app.register_error_handler(StoreUnavailable, lambda _: notice("database"))
    return app


class Digest:
    """Made on first use, since its libraries are an extra."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._app(environ, start_response)

    @cached_property
    def _app(self) -> Flask:
        try:
            app: Flask = pkgutil.resolve_name("poesia.digest.pages:make_app")(self._services)
        except ModuleNotFoundError as error:
            app, missing = staff_app(self._services, __name__), error.name
            about = {"missing": missing, "command": install_command("digest")}
            app.before_request(lambda: (render_template("admin/no_digest.html", **about), 501))
        return app


def _app(services: Services, import_name: str) -> Flask:
    app = Flask(import_name, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=LARGEST_FORM, MAX_FORM_MEMORY_SIZE=LARGEST_FORM)
    app.extensions["poesia"] = services
    prepare(app.jinja_env).loader = jinja2.ChoiceLoader([app.create_global_jinja_loader(), LOADER])
    app.register_error_handler(400, lambda _: notice("bad-form"))
    app.register_error_handler(403, lambda _: notice("forbidden"))
    app.register_error_handler(404, lambda _: notice("missing"))
    app.register_error_handler(413, lambda _: notice("too-long"))
    app.register_error_handler(StoreUnavailable, lambda _: notice("unavailable"))
    app.add_template_filter(linked)
    app.add_template_test(is_here, "here")
    app.context_processor(lambda: {"nonce": g.nonce})

    @app.before_request
    def admit() -> Response | None:
        g.nonce, g.account, g.is_lead = secrets.token_urlsafe(16), None, False
        is_served = client_allowed(ip(current_client().address), services.settings.allow_client)
        return None if is_served else notice("client")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(safety_headers(g.nonce, may_be_framed=request.blueprint == ask.pages.name))
        return response

    return app
