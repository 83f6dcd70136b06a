"""The connection to the mail server that sends digests and alerts."""

import contextlib
import smtplib
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote, urlsplit

from poesia.core.download import new_tls_context
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings

# Loading the authorities takes longer than a message. Not the downloads' own, which is set up for HTTP.
_tls_context = cache(new_tls_context)


class ServerUnavailable(PoesiaError):
    """No other message would fare better."""


@contextlib.contextmanager
def connected(
    address: str, settings: Settings, silence: float = 60, needs_tls: bool = True
) -> Iterator[smtplib.SMTP]:
    """TLS is used wherever it is offered, and a password never goes without it."""
    url, tls = urlsplit(address), _tls_context(settings)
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
