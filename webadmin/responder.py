"""Where a channel turns for whatever the gateway says in its own name: refusals, and its own pages."""

import asyncio
import logging
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from urllib.parse import urlsplit

from flask import Flask
from werkzeug.test import EnvironBuilder, run_wsgi_app
from werkzeug.wrappers import Response

from poesia.core.address import host_of, without_query
from poesia.core.content import Kind
from poesia.core.messages import Visit
from poesia.core.milestones import mark_device
from poesia.core.networks import own_addresses
from poesia.core.safeguarding import THREAT
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Verdict
from poesia.engine.admission import Admission
from poesia.engine.held_body import Read
from poesia.engine.outcomes import NeedsHelp, Refused, RefusedInput
from poesia.extract.segments import Notice
from poesia.store.blocks import log_block
from poesia.store.database import StoreUnavailable
from poesia.store.requests import Request, latest_request
from poesia.webadmin.apps import LARGEST_FORM, admin_app, pupil_app
from poesia.webadmin.own_address import OWN_HOST
from poesia.webadmin.pupil.api_errors import api_error
from poesia.webadmin.pupil.ask import tickets
from poesia.webadmin.pupil.hidden import hidden_notice, remember_address
from poesia.webadmin.pupil.refusals import OWN_PATH, block_page, notice, placeholder
from poesia.webadmin.safeguarding.helping import help_page
from poesia.webadmin.services import CLIENT_KEY, Services

THREADS = 4
MOST_WAITING = 200
LOG_WAIT = 1.5

log = logging.getLogger(__name__)


def own_names(settings: Settings) -> set[str]:
    name = socket.gethostname().lower()
    addresses = {str(address) for address in own_addresses()}
    listening = {settings.listen.host, settings.admin_listen.host} - {"", "0.0.0.0", "::"}
    return {OWN_HOST, "localhost", name, f"{name}.local", *settings.own_name, *addresses, *listening}


class Responder:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._names = own_names(services.settings)
        self._threads = ThreadPoolExecutor(THREADS)
        self._waiting = 0
        self._minute = 0
        self._logged_parts: set[tuple[str, ...]] = set()

    def app_for(self, url: str) -> Flask | None:
        """None unless the gateway itself answers this address."""
        parts, settings = urlsplit(url), self._services.settings
        if parts.path.startswith(f"{OWN_PATH}/"):
            return self._pupil_app
        if (host := host_of(url)) not in self._names:
            return None
        port = parts.port or (443 if parts.scheme == "https" else 80)
        if port == settings.admin_listen.port:
            return self._admin_app
        return self._pupil_app if host == OWN_HOST or port == settings.listen.port else None

    def note_device(self, visit: Visit) -> None:
        """For the checklist. A device that sends a secure request has trusted the certificate."""
        mark_device(
            self._services.settings.data_dir, visit.url.startswith("https:") and visit.method != "CONNECT"
        )

    async def serve(self, app: Flask, visit: Visit, read: Read) -> Response:
        """In this process, rather than by connecting to the admin's port: so the app knows who is asking."""
        parts, body = urlsplit(visit.url), b""
        while len(body) <= LARGEST_FORM and (piece := await read()):
            body += piece
        headers = [
            (name, value) for name, value in visit.headers.items() if name.lower() != "transfer-encoding"
        ]
        request = EnvironBuilder(
            parts.path,
            f"{parts.scheme}://{parts.netloc}",
            parts.query,
            visit.method,
            headers=headers,
            data=body,
        )
        environ = request.get_environ() | {CLIENT_KEY: visit.client}
        try:
            content, status, reply_headers = await self._in_thread(
                partial(run_wsgi_app, app, environ, buffered=True)
            )
        except StoreUnavailable:
            return notice("unavailable", accept_language=visit.headers.get("accept-language", ""))
        return Response(content, status, reply_headers)

    async def refuse(self, admission: Admission, refusal: Refused) -> Response:
        """A block holds even when it cannot be logged; the page then has no form."""
        if isinstance(refusal, NeedsHelp):
            return help_page(self._services, admission, refusal)
        visit, verdict, reference, earlier = admission.visit, refusal.verdict, None, None
        concern = admission.verdict.concern
        if concern and admission.verdict.allowed and verdict.judged and visit.opens_a_page:
            # The pupil went on from the help page, and the results are blocked.
            need = NeedsHelp(replace(verdict, concern=concern), concern.words)
            return help_page(self._services, admission, need)
        wants_page = "text/html" in visit.headers.get("accept", "")
        as_picture = visit.wants_picture or (refusal.kind is Kind.PICTURE and not wants_page)
        # A picture that missed its turn was not blocked, and has no form that would need a reference.
        if not (as_picture and verdict.was_too_busy) and not self._is_repeated_part(visit, verdict):
            reference, earlier = await self._logged(admission, verdict)
        if isinstance(refusal, RefusedInput) and not wants_page:
            return api_error(visit, verdict, reference)
        if as_picture:
            return placeholder(verdict)
        if self._is_told(admission, verdict):  # no form, since a request would show the words to a teacher
            return block_page(visit, verdict, None, "", is_told=True)
        ticket = tickets(self._services.secret).dumps([reference, visit.url])
        return block_page(visit, verdict, reference, ticket, earlier)

    def hidden_notice(self, visit: Visit) -> Notice:
        return hidden_notice(visit)

    async def log_hidden(self, admission: Admission, verdict: Verdict) -> None:
        if not self._is_repeated(admission.visit, verdict):
            await self._logged(admission, verdict)

    async def _logged(self, admission: Admission, verdict: Verdict) -> tuple[str | None, Request | None]:
        """Teachers read this log, so it holds nothing of a helpline, no words that raised a concern, and
        nothing of a site's answer to them."""
        visit, concern = admission.visit, verdict.concern or admission.verdict.concern
        if admission.is_confidential or (concern and concern.kind != THREAT):
            return None, None
        if self._is_told(admission, verdict) or self._services.gate.monitor.is_private(visit):
            verdict = replace(verdict, passages=(), terms=())
            if concern or visit.is_page_part:  # the search itself, or what its app loads
                if verdict.ground in (Ground.CONTENT, Ground.CLEANED):
                    return None, None
                visit = replace(visit, url=without_query(visit.url))
        try:
            async with asyncio.timeout(LOG_WAIT):
                return await self._in_thread(partial(self._log, visit, admission.group.name, verdict))
        except (StoreUnavailable, TimeoutError) as error:
            log.warning("A block was not logged: %s", str(error) or "the database is slow")
            return None, None

    def _is_told(self, admission: Admission, verdict: Verdict) -> bool:
        return bool(verdict.concern) and self._services.gate.monitor.tells_a_lead(admission.in_adult_mode)

    @cached_property
    def _pupil_app(self) -> Flask:
        return pupil_app(self._services)

    @cached_property
    def _admin_app(self) -> Flask:
        return admin_app(self._services)

    def _log(self, visit: Visit, group: str, verdict: Verdict) -> tuple[str | None, Request | None]:
        """Gives the block's reference, and the pupil's last request for that page."""
        who = self._services.gate.school.current.who_is(visit.client)
        with self._services.database.write() as connection:
            person = who if isinstance(who, int) else None
            reference = log_block(connection, visit.client.name, group, visit.url, verdict, person)
            earlier = latest_request(connection, who, group, visit.url)
        if reference:
            remember_address(self._services, reference, visit.url)
        return reference, earlier

    def _is_repeated_part(self, visit: Visit, verdict: Verdict) -> bool:
        """An app that retries, or searches at each keystroke, is logged once a minute."""
        return visit.is_page_part and self._is_repeated(visit, verdict)

    def _is_repeated(self, visit: Visit, verdict: Verdict) -> bool:
        if (minute := int(time.monotonic() / 60)) != self._minute:
            self._minute, self._logged_parts = minute, set()
        address = without_query(visit.url) if visit.is_page_part else visit.url
        key = (visit.client.name, address, verdict.ground, verdict.category)
        is_repeated = key in self._logged_parts
        self._logged_parts.add(key)
        return is_repeated

    async def _in_thread[T](self, work: Callable[[], T]) -> T:
        if self._waiting >= MOST_WAITING:
            raise StoreUnavailable("too much is waiting for the database")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1
