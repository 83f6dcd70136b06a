"""The connection to the mail server that sends digests and alerts."""

import contextlib
import smtplib
import ssl
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from poesia.core.download import trusted_authorities
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings


class ServerUnavailable(PoesiaError):
    """No other message would fare better."""


@contextlib.contextmanager
def connected(
    address: str, settings: Settings, silence: float = 60, needs_tls: bool = True
) -> Iterator[smtplib.SMTP]:
    """TLS is used wherever it is offered, and a password never goes without it."""
    url, tls = urlsplit(address), ssl.create_default_context(cadata=trusted_authorities(settings))
    host = url.hostname or "localhost"
    with contextlib.ExitStack() as stack:
        try:
            server: smtplib.SMTP
            if url.scheme == "smtps":
                server = smtplib.SMTP_SSL(host, url.port or 465, timeout=silence, context=tls)
            else:
                server = smtplib.SMTP(host, url.port or 587, timeout=silence)
            stack.callback(server.close)
            server.ehlo_or_helo_if_needed()
            if url.scheme == "smtp" and (needs_tls or url.username or server.has_extn("starttls")):
                server.starttls(context=tls)
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
        except (OSError, ValueError) as error:
            raise ServerUnavailable(f"the mail server cannot be used: {error}") from error
        yield server
        with contextlib.suppress(OSError):
            server.quit()
