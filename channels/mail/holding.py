"""Into the quarantine, and out of it again once staff have released a message."""

import contextlib
import logging
from dataclasses import replace

from poesia.channels.mail.parsing import ParsedMail
from poesia.channels.mail.relay import NotRelayed, relay
from poesia.core.content import Kind
from poesia.core.errors import PoesiaError
from poesia.core.settings import Endpoint
from poesia.core.verdict import Verdict
from poesia.extract.formats import read_page
from poesia.store import quarantine
from poesia.store.database import Database
from poesia.store.quarantine import Mail

LONGEST_SUBJECT = 300
LONGEST_EXCERPT = 5000
MARKUP_FOR_EXCERPT = 100_000  # it is parsed in this process, where nothing would end a slow parse
CLAIM_SECONDS = 600  # after which a gateway is taken to have died while sending
RETRY_SECONDS = 60

log = logging.getLogger(__name__)


def keep(
    database: Database, mail: Mail, verdict: Verdict, groups: set[str], parsed: ParsedMail | None
) -> None:
    subject = _printable(parsed.subject[:LONGEST_SUBJECT]) if parsed else ""
    excerpt = _printable(_text_of(parsed)[:LONGEST_EXCERPT]) if parsed else ""
    with database.write() as connection:
        quarantine.hold(connection, mail, verdict, groups, subject, excerpt)


def send_released(database: Database, server: Endpoint) -> None:
    while mail := _claim(database):
        try:
            relay(mail, "released", server)
        except NotRelayed as error:
            log.warning("A released message will be tried again: %s", error)
            with database.write() as connection:
                quarantine.postpone(connection, mail.digest(), RETRY_SECONDS, _printable(str(error)))
        else:
            with database.write() as connection:
                quarantine.delete_held(connection, mail.digest())


def _claim(database: Database) -> Mail | None:
    with database.read() as connection:  # first, so as not to take a writer's turn every second
        if not quarantine.next_due(connection):
            return None
    with database.write() as connection:
        return quarantine.claim_next_due(connection, CLAIM_SECONDS)


def _text_of(parsed: ParsedMail) -> str:
    for content in parsed.contents:
        if content.kind is Kind.PAGE:
            with contextlib.suppress(PoesiaError):
                return read_page(replace(content, body=content.body[:MARKUP_FOR_EXCERPT])).text
            break
    return ""


def _printable(text: str) -> str:
    """Without what would reverse the text around it, or what PostgreSQL would refuse to keep."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)
