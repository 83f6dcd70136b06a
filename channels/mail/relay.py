"""Hands a message on to the mail server, stamped with its verdict and otherwise as it came."""

import contextlib
import re
import smtplib
import socket
from typing import NamedTuple

from poesia.core.errors import PoesiaError
from poesia.core.settings import Endpoint
from poesia.store.quarantine import Mail

PATIENCE = 60  # seconds, for each answer
END_OF_HEAD = re.compile(rb"^\r?\n", re.MULTILINE)
# Some programs take a lone carriage return for the end of a line.
OWN_FIELD = re.compile(rb"(?<![^\r\n])X-Poesia-[\w-]*[ \t]*:.*\n?(?:[ \t].*\n?)*", re.IGNORECASE)


class NotRelayed(PoesiaError):
    """The mail server did not say that it has the message."""


class Refusal(NamedTuple):
    code: int
    text: str  # with the code

    @property
    def is_permanent(self) -> bool:
        return self.code >= 500

    @property
    def is_no_mailbox(self) -> bool:
        """As against a refusal on policy, which a slip in the server's settings would give to all mail."""
        return self.is_permanent and " 5.7." not in self.text


def stamped(raw: bytes, verdict: str) -> bytes:
    end = found.start() if (found := END_OF_HEAD.search(raw)) else len(raw)
    # A forged field that followed a lone carriage return leaves its line to be ended.
    head = OWN_FIELD.sub(lambda field: b"\n" * raw.endswith(b"\r", 0, field.start()), raw[:end])
    # A first line that is indented would be read as more of our field.
    gap = b"\r\n" if head.startswith((b" ", b"\t")) else b""
    return f"X-Poesia-Verdict: {verdict}\r\n".encode() + gap + head + raw[end:]


def relay(mail: Mail, verdict: str, server: Endpoint, *, is_last_try: bool = False) -> dict[str, Refusal]:
    """Gives the recipients whom it did not reach.

    With `is_last_try` the caller cannot try some of them again later, so it goes to nobody unless the only
    ones to be refused are those who do not exist."""
    try:
        smtp = smtplib.SMTP(server.host or "localhost", server.port, socket.gethostname(), PATIENCE)
        with contextlib.closing(smtp):
            refusals = _send(smtp, mail, verdict, is_last_try)
            with contextlib.suppress(OSError):  # it has been taken, whatever happens now
                smtp.quit()
    except OSError as error:  # smtplib's errors too
        raise NotRelayed(f"{server} did not take it: {error}") from error
    return refusals


def _send(smtp: smtplib.SMTP, mail: Mail, verdict: str, is_last_try: bool) -> dict[str, Refusal]:
    def for_all(refusal: Refusal) -> dict[str, Refusal]:
        if is_last_try:
            raise smtplib.SMTPException(refusal.text)
        return dict.fromkeys(mail.recipients, refusal)

    smtp.ehlo_or_helo_if_needed()
    smtp.command_encoding = "utf-8"
    options = " BODY=8BITMIME" if smtp.has_extn("8bitmime") and not mail.raw.isascii() else ""
    if not all(address.isascii() for address in (mail.sender, *mail.recipients)):
        options += " SMTPUTF8"
    # Not `sendmail`, which rewrites odd addresses.
    if refusal := _refusal(smtp.docmd("MAIL", f"FROM:<{mail.sender}>{options}")):
        return for_all(refusal)
    refusals = {}
    for recipient in mail.recipients:
        if refusal := _refusal(smtp.docmd("RCPT", f"TO:<{recipient}>")):
            if is_last_try and not refusal.is_no_mailbox:
                return for_all(refusal)
            refusals[recipient] = refusal
    if refusals.keys() != set(mail.recipients) and (
        refusal := _refusal(smtp.data(stamped(mail.raw, verdict)))
    ):
        return for_all(refusal) | refusals
    return refusals


def _refusal(answer: tuple[int, bytes]) -> Refusal | None:
    code, words = answer
    text = " ".join(words.decode(errors="replace").replace("\0", " ").split())
    return None if code in (250, 251) else Refusal(code, f"{code} {text}")
