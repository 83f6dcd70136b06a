"""Into the quarantine, and out of it again once staff have released a message."""

import contextlib
import logging
import time
from dataclasses import replace

from poesia.channels.mail.parsing import ParsedMail
from poesia.channels.mail.relay import NotRelayed, relay
from poesia.core.content import Kind
from poesia.core.errors import PoesiaError
from poesia.core.settings import Endpoint
from poesia.core.verdict import Ground, Verdict
from poesia.extract.formats import read_page
from poesia.store import quarantine
from poesia.store.database import Database, StoreUnavailable
from poesia.store.quarantine import Mail

LONGEST_HEADER = 300
LONGEST_EXCERPT = 5000
MARKUP_FOR_EXCERPT = 100_000  # it is parsed in this process, where nothing would end a slow parse
CLAIM_SECONDS = 600  # after which a gateway is taken to have died while sending
RETRY_SECONDS = 60

log = logging.getLogger(__name__)


def keep(
    database: Database, copies: list[tuple[Mail, Verdict, str]], parsed: ParsedMail | None, **about: object
) -> None:
    """Each copy comes with its verdict and its recipients' group."""
    if parsed:
        about["subject"], about["author"] = (
            _printable(each[:LONGEST_HEADER]) for each in (parsed.subject, parsed.author)
        )
        if not any(verdict.ground is Ground.LOCKED for _, verdict, _ in copies):  # or it could show the entry
            about["excerpt"] = _printable(_text_of(parsed)[:LONGEST_EXCERPT])
    with database.write() as connection:
        for mail, verdict, group in copies:
            quarantine.hold(connection, mail, verdict, [group], **about)


def send_released(database: Database, server: Endpoint) -> None:
    while mail := _claim(database):
        try:
            failures = relay(mail, "released", server)
            trouble = next((each.text for each in failures.values() if not each.is_permanent), "")
            delivered = [each for each in mail.recipients if each not in failures]
        except NotRelayed as error:
            failures, trouble, delivered = {}, _printable(str(error)), []
        if trouble:
            log.warning("A released message will be tried again: %s", trouble)
        refused = {recipient: each.text for recipient, each in failures.items() if each.is_permanent}
        _note(database, mail, delivered, refused, trouble)


def _note(
    database: Database, mail: Mail, delivered: list[str], refused: dict[str, str], trouble: str
) -> None:
    """Waits for a busy database, or the message would be sent again when its claim ends."""
    deadline = time.monotonic() + CLAIM_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(StoreUnavailable):
            with database.write() as connection:
                quarantine.note_delivery(
                    connection, mail.digest(), delivered, refused, trouble, time.time() + RETRY_SECONDS
                )
            return
        time.sleep(1)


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
