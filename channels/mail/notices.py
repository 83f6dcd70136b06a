"""The mail that the filter writes itself: a notice to each recipient of a held message, and staff's reminder.

Neither quotes anything of a message, not even its sender. Nobody's language is known, so each is in all four.
"""

import logging
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from email import policy, utils
from email.message import EmailMessage

from poesia.channels.mail.holding import CLAIM_SECONDS, RETRY_SECONDS
from poesia.channels.mail.relay import NotRelayed, Refusal, relay
from poesia.core.settings import Endpoint
from poesia.store import quarantine
from poesia.store.clock import DAY
from poesia.store.quarantine import HeldMail, Mail
from poesia.webadmin.admin.held_notice import ask_path
from poesia.webadmin.i18n import LANGUAGES, _, speaking
from poesia.webadmin.own_address import admin_url
from poesia.webadmin.services import Services
from poesia.webadmin.wording import date_and_time, day

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Notices:
    services: Services
    server: Endpoint

    def tell_recipients(self) -> None:
        while mail := self._claim():
            told, due = list(mail.told), None
            try:
                for recipient in (each for each in mail.recipients if each not in mail.told):
                    if (refusal := self._tell(recipient, mail)) and not refusal.is_no_mailbox:
                        due = time.time() + RETRY_SECONDS
                    else:
                        told.append(recipient)
            except NotRelayed as error:
                log.warning("The notice of a held message will be tried again: %s", error)
                due = time.time() + RETRY_SECONDS
            with self.services.database.write() as connection:
                if now := quarantine.find_held(connection, mail.digest):  # which may have been released
                    told = [each for each in told if each in now.recipients]
                    quarantine.change_held(
                        connection, mail.digest, told=told, notice_due=now.notice_due and due
                    )

    def remind_staff(self) -> None:
        """One reminder covers all that expires in the warning period, so that they come days apart."""
        settings = self.services.settings
        period = quarantine.warning_period(settings.keep_days)
        expiring = time.time() - settings.keep_days * DAY + period
        with self.services.database.write() as connection:
            soon = [each for each in quarantine.waiting(connection) if each.time < expiring]
            if not any(each.time < expiring - period / 2 and not each.is_reminded for each in soon):
                return
            quarantine.mark_reminded(connection, expiring)  # first, so that no other gateway sends it too
        first = self._moment(min(each.time for each in soon) + settings.keep_days * DAY)
        try:
            if refusal := self._send(
                settings.smtp_staff,
                lambda: _("Held mail will be deleted"),
                lambda: _(
                    "Held messages that will soon be deleted: %(count)s, the first on %(day)s. "
                    "Release those that are wanted:",
                    count=len(soon),
                    day=day(first),
                ),
                "/quarantine",
            ):
                raise NotRelayed(refusal.text)
        except NotRelayed as error:
            log.warning("Staff could not be reminded of held mail. Check the setting smtp-staff: %s", error)
            with self.services.database.write() as connection:
                quarantine.mark_reminded(connection, expiring, False)

    def _claim(self) -> HeldMail | None:
        with self.services.database.read() as connection:
            if not quarantine.next_due(connection, "notice_due"):
                return None
        with self.services.database.write() as connection:
            digest = quarantine.next_due(connection, "notice_due") or ""
            quarantine.change_held(connection, digest, notice_due=time.time() + CLAIM_SECONDS)
            return quarantine.find_held(connection, digest)

    def _tell(self, recipient: str, mail: HeldMail) -> Refusal | None:
        last = self._moment(mail.time + self.services.settings.keep_days * DAY)
        return self._send(
            recipient,
            lambda: _("A message was held"),
            lambda: _(
                "The school's filter held a message that was sent to you (%(time)s). "
                "If you were expecting one, ask for it before %(day)s, at school, with this link:",
                time=date_and_time(self._moment(mail.time)),
                day=day(last),
            ),
            ask_path(self.services.secret, mail.digest, recipient),
        )

    def _send(
        self, to: str, subject: Callable[[], str], text: Callable[[], str], path: str
    ) -> Refusal | None:
        settings, subjects, paragraphs = self.services.settings, [], []
        for language in LANGUAGES:
            with speaking(language):
                subjects.append(subject())
                paragraphs.append(f"{text()}\n{admin_url(settings)}{path}\n")
        domain = to.partition("@")[2]
        domain = (
            domain
            if domain.isascii() and domain.replace(".", "").replace("-", "").isalnum()
            else socket.gethostname()
        )
        message = EmailMessage(policy.SMTP if to.isascii() else policy.SMTPUTF8)
        message["From"], message["Subject"] = f"POESIA <postmaster@{domain}>", " · ".join(subjects)
        message["Date"], message["Message-ID"] = utils.localtime(), utils.make_msgid(domain=domain)
        message["Auto-Submitted"] = "auto-generated"
        message.set_content("\n".join(paragraphs), cte="quoted-printable")
        # Written as the mail server wrote it, since the library refuses some addresses that servers take.
        raw = f"To: <{to}>\r\n".encode(errors="replace") + bytes(message)
        return relay(Mail("", (to,), raw), "notice", self.server).get(to)

    def _moment(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, self.services.gate.school.current.time_zone)
