"""Hands digests to the mail server, over TLS, and each at most once."""

import smtplib
from email.message import EmailMessage

from poesia.core.errors import PoesiaError
from poesia.core.mail_addresses import mail_address
from poesia.core.settings import Settings
from poesia.core.smtp import ServerUnavailable, connected
from poesia.digest.links import Links
from poesia.digest.mail import compose
from poesia.store.database import Database
from poesia.store.digest_issues import Issue, Item, Mail, move_mail
from poesia.store.digest_readers import Reader
from poesia.store.digest_sources import Source


class Post:
    def __init__(self, settings: Settings, database: Database) -> None:
        if not (settings.digest_smtp and settings.digest_from and settings.digest_url):
            raise ServerUnavailable("mail needs the settings digest-smtp, digest-from and digest-url")
        if not (sender := mail_address(settings.digest_from)):
            raise ServerUnavailable(f"digest-from is not one mail address: {settings.digest_from!r}")
        self._database, self._sender, self._server = database, sender, settings.digest_smtp
        self._root = f"{settings.digest_url.rstrip('/').removesuffix('/digest')}/digest"
        self._settings = settings

    def send(self, reader: Reader, issue: Issue, items: list[Item], sources: list[Source]) -> bool:
        """False if another run has sent it."""
        links = Links(self._root, self._database.secret(), reader)
        message = compose(self._sender, links, issue, items, sources)
        with connected(self._server, self._settings) as server:
            # Noted first: after a crash, a digest missed in the mail is better than one sent twice.
            if is_ours := self._move(issue, Mail.WAITING, Mail.UNCERTAIN):
                self._hand_over(server, message, issue)
        return is_ours

    def _hand_over(self, server: smtplib.SMTP, message: EmailMessage, issue: Issue) -> None:
        try:
            server.send_message(message)
        except smtplib.SMTPRecipientsRefused as error:
            [(code, reason)] = error.recipients.values()
            self._move(issue, Mail.UNCERTAIN, Mail.REFUSED if code >= 500 else Mail.WAITING)
            raise PoesiaError(f"the mail server refused the address: {code} {reason!r}") from error
        except smtplib.SMTPResponseException as error:
            self._move(issue, Mail.UNCERTAIN, Mail.WAITING)
            raise PoesiaError(
                f"the mail server refused it: {error.smtp_code} {error.smtp_error!r}"
            ) from error
        except OSError as error:
            raise PoesiaError(f"the mail may not have gone, and will not be sent again: {error}") from error
        self._move(issue, Mail.UNCERTAIN, Mail.SENT)

    def _move(self, issue: Issue, before: Mail, after: Mail) -> bool:
        with self._database.write() as connection:
            return move_mail(connection, issue, before, after)
