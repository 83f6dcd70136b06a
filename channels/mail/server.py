"""Takes mail from the school's own server. It says 250 only once a message is relayed or stored."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from typing import AnyStr

from aiosmtpd.smtp import SMTP, Envelope, Session

from poesia.channels.mail.holding import keep, send_released
from poesia.channels.mail.judging import groups_of, judge_mail
from poesia.channels.mail.mime import LARGEST_MESSAGE
from poesia.channels.mail.notices import Notices
from poesia.channels.mail.relay import relay
from poesia.channels.peers import is_listed
from poesia.core.errors import FilterFailure, PoesiaError
from poesia.core.settings import Endpoint
from poesia.core.tasks import every, in_background
from poesia.core.verdict import Ground, Verdict
from poesia.store.database import StoreUnavailable
from poesia.store.quarantine import Mail
from poesia.webadmin.services import Services

AT_ONCE = 4  # messages being judged; the rest wait, and leave the workers to the pupils' pages
POLL_SECONDS, REMINDER_SECONDS = 1, 3600
TRY_LATER = "451 4.3.0 The content filter could not deal with it. Try again later"

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def serving(services: Services, listener: socket.socket) -> AsyncIterator[None]:
    assert services.settings.smtp_relay
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd's, which would quote what it is sent
    mail_filter = MailFilter(services, services.settings.smtp_relay)
    server = await asyncio.get_running_loop().create_server(
        lambda: Dialogue(
            mail_filter,
            data_size_limit=LARGEST_MESSAGE,
            enable_SMTPUTF8=True,
            hostname=socket.gethostname(),
            ident="POESIA",
        ),
        sock=listener,
    )
    with contextlib.closing(server):
        async with (
            in_background(every(POLL_SECONDS, mail_filter.send_due)),
            in_background(every(REMINDER_SECONDS, mail_filter.remind_staff)),
        ):
            yield


class Dialogue(SMTP):
    line_length_limit = LARGEST_MESSAGE  # real mail breaks the standard's limit, and must not bounce for it

    async def push(self, status: AnyStr) -> None:
        await super().push(status)
        # Whatever does not begin with a greeting is no mail server. It may be a web request, sent
        # through a proxy on this machine, with SMTP commands for its body.
        if status[:1] == "5" and self.session and not self.session.host_name and self.transport:
            self.transport.close()
            raise ConnectionResetError


class MailFilter:
    """aiosmtpd's handler."""

    def __init__(self, services: Services, onward: Endpoint) -> None:
        self._services, self._onward = services, onward
        self._notices = Notices(services, onward)
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def handle_MAIL(
        self, _: SMTP, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        peer = session.peer[0] if session.peer else ""
        if not is_listed(peer, self._services.settings.smtp_client):
            log.warning("Mail from %s was refused. To take it, set --smtp-client", peer)
            return "450 4.7.1 This filter takes mail only from the school's own server"
        envelope.mail_from = address
        return "250 OK"

    async def handle_DATA(self, _: SMTP, session: Session, envelope: Envelope) -> str:
        sender = "" if envelope.mail_from == "<>" else envelope.mail_from or ""
        mail = Mail(sender, tuple(envelope.rcpt_tos), envelope.original_content or b"")
        try:
            async with self._turns:
                return await self._filter(mail)
        except Exception as error:  # aiosmtpd would answer 500, and the message would bounce
            log.warning("A message was deferred: %s", error, exc_info=not isinstance(error, PoesiaError))
            return TRY_LATER

    async def send_due(self) -> None:
        with contextlib.suppress(StoreUnavailable):  # which the gate reports
            await asyncio.to_thread(send_released, self._services.database, self._onward)
            await asyncio.to_thread(self._notices.tell_recipients)

    async def remind_staff(self) -> None:
        with contextlib.suppress(StoreUnavailable):
            await asyncio.to_thread(self._notices.remind_staff)

    async def _filter(self, mail: Mail) -> str:
        gate, database = self._services.gate, self._services.database
        groups = groups_of(mail.recipients, gate)
        verdicts, parsed = await judge_mail(gate, mail.raw, groups.values())
        if failure := next((each for each in verdicts.values() if each.ground is Ground.FAILURE), None):
            raise FilterFailure(failure.detail)

        def copies(recipients: Collection[str]) -> list[tuple[Mail, Verdict, str]]:
            return [
                (replace(mail, recipients=theirs), verdict, name)
                for name, verdict in verdicts.items()
                if (theirs := tuple(each for each in recipients if groups[each].name == name))
            ]

        allowed = tuple(each for each, group in groups.items() if verdicts[group.name].allowed)
        # Held first: if the mail server has to try again, a copy is kept once, but would be relayed twice.
        if held := copies([each for each in groups if each not in allowed]):
            await asyncio.to_thread(keep, database, held, parsed)
        if not allowed:
            return "250 2.0.0 Held for staff to review"
        onward = replace(mail, recipients=allowed)
        refusals = await asyncio.to_thread(relay, onward, "allow", self._onward, is_last_try=True)
        if len(refusals) == len(groups):
            return "550 5.1.1 The mail server knows none of its recipients"
        for copy in copies(refusals):
            # The others have it, so the answer must be 250. Staff see who has not, and none of its words.
            refused = {each: refusals[each].text for each in copy[0].recipients}
            try:
                await asyncio.to_thread(keep, database, [copy], None, refused=refused, notice_due=None)
            except StoreUnavailable as error:
                log.warning("A message had recipients who do not exist, which was not noted: %s", error)
        return "250 2.0.0 Relayed, but held for some recipients" if held or refusals else "250 2.0.0 Relayed"
