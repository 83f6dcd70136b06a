"""Hands digests to the mail server, over TLS, and each at most once."""

import contextlib
import smtplib
import ssl
from collections.abc import Iterator
from email.message import EmailMessage
from urllib.parse import unquote, urlsplit

from poesia.core.download import trusted_authorities
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.digest.addresses import mail_address
from poesia.digest.links import Links
from poesia.digest.mail import compose
from poesia.store.database import Database
from poesia.store.digest_issues import Issue, Item, Mail, move_mail
from poesia.store.digest_readers import Reader
from poesia.store.digest_sources import Source

SILENCE = 60


class ServerUnavailable(PoesiaError):
    """No other message would fare better."""


class Post:
    def __init__(self, settings: Settings, database: Database) -> None:
        if not (settings.digest_smtp and settings.digest_from and settings.digest_url):
            raise ServerUnavailable("mail needs the settings digest-smtp, digest-from and digest-url")
        if not (sender := mail_address(settings.digest_from)):
            raise ServerUnavailable(f"digest-from is not one mail address: {settings.digest_from!r}")
        self._database, self._sender, self._server = database, sender, urlsplit(settings.digest_smtp)
        self._root = f"{settings.digest_url.rstrip('/').removesuffix('/digest')}/digest"
        self._tls = ssl.create_default_context(cadata=trusted_authorities(settings))

    def send(self, reader: Reader, issue: Issue, items: list[Item], sources: list[Source]) -> bool:
        """False if another run has sent it."""
        links = Links(self._root, self._database.secret(), reader)
        message = compose(self._sender, links, issue, items, sources)
        with self._connected() as server:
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

    @contextlib.contextmanager
    def _connected(self) -> Iterator[smtplib.SMTP]:
        url, host = self._server, self._server.hostname or "localhost"
        with contextlib.ExitStack() as stack:
            try:
                server: smtplib.SMTP
                if url.scheme == "smtps":
                    server = smtplib.SMTP_SSL(host, url.port or 465, timeout=SILENCE, context=self._tls)
                else:
                    server = smtplib.SMTP(host, url.port or 587, timeout=SILENCE)
                stack.callback(server.close)
                if url.scheme == "smtp":
                    server.starttls(context=self._tls)
                if url.username:
                    server.login(unquote(url.username), unquote(url.password or ""))
            except (OSError, ValueError) as error:
                raise ServerUnavailable(f"the mail server cannot be used: {error}") from error
            yield server
            with contextlib.suppress(OSError):
                server.quit()
