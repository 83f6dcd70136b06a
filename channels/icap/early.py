"""Answering before the verdict, as far as Squid insists and no further.

Squid (its bug 5352) stops reading from a site whenever its 64 KB buffer for us is full, and starts again only
when it has something new for the browser. That happens at the first 64 KB of any fast reply, and again
each time that we fall a few megabytes behind. So it is given the head, and then a byte for each stall.
"""

import asyncio
import codecs
from collections.abc import AsyncIterator

from selectolax.lexbor import LexborHTMLParser

from poesia.channels.icap.exchange import Exchange
from poesia.channels.icap.heads import Head
from poesia.core.body import decode_start, decoded
from poesia.core.content import Kind
from poesia.core.media import is_vague
from poesia.core.messages import DECODED, HeaderChanges, Reply
from poesia.engine.outcomes import Delivery

HEAD_AFTER = 60 * 1024
STALL_SECONDS = 1
BETWEEN_STALLS = 128 * 1024  # the least that fills the sockets; a pause that comes sooner is the site's own
MOST_BYTES_AHEAD = len("<!doctype html>")
DOCUMENT_BYTES_AHEAD = 120  # a larger file stalls more often, and so little of one shows nothing
# The head must suit the page and its block page alike.
SUITS_EITHER: HeaderChanges = DECODED | {"expires": None, "cache-control": "no-store"}


class EarlyAnswer:
    def __init__(self, exchange: Exchange, reply: Reply, head: Head) -> None:
        self._exchange, self._reply, self._head = exchange, reply, head
        self._start = b""  # of the body, as it came
        self._ahead = b""  # the start of the body, decoded, that has been sent
        self._received, self._received_at_last_stall = 0, HEAD_AFTER
        self._is_holding = True

    async def read(self) -> bytes:
        exchange = self._exchange
        if self._is_holding and self._received >= HEAD_AFTER and not exchange.is_answered:
            await exchange.begin(self._head.changed(SUITS_EITHER))
        watch = asyncio.get_running_loop().call_later(STALL_SECONDS, self._end_stall)
        try:
            piece = await exchange.read()
        finally:
            watch.cancel()
        self._received += len(piece)
        if len(self._start) < HEAD_AFTER:
            self._start += piece
        return piece

    async def deliver(self, head: Head, delivery: Delivery) -> None:
        exchange, self._is_holding = self._exchange, False
        exchange.patience = delivery.patience
        if exchange.is_answered:
            codings = Reply(self._reply.status, head.headers).codings
            await exchange.finish(self._after_ahead(decoded(delivery.body, codings)))
        elif delivery.is_unchanged:
            await exchange.pass_on(head, delivery.body)
        else:
            await exchange.begin(head)
            await exchange.finish(delivery.body)

    async def finish_with_page(self, page: str) -> None:
        """Under a head that is not the page's own. A byte order mark overrules that head's charset."""
        media_type = self._reply.media_type
        if "html" not in media_type.lower() and not is_vague(media_type):
            await self.finish_with(b"\n" * bool(self._ahead) + codecs.BOM_UTF8 + _words_of(page).encode())
        elif not self._ahead:
            await self.finish_with(codecs.BOM_UTF8 + page.encode())
        else:
            markup = page.encode("ascii", "xmlcharrefreplace")
            continues = markup.startswith(self._ahead.lower())
            await self.finish_with(markup[len(self._ahead) :] if continues else b"-->" + markup)

    async def finish_with(self, body: bytes) -> None:
        await self._exchange.send(body)
        self._exchange.end()

    def _end_stall(self) -> None:
        sent, is_stall = len(self._ahead), self._received >= self._received_at_last_stall + BETWEEN_STALLS
        is_document = self._reply.kind(self._start) is Kind.DOCUMENT
        if (
            self._is_holding
            and is_stall
            and sent < (DOCUMENT_BYTES_AHEAD if is_document else MOST_BYTES_AHEAD)
        ):
            self._received_at_last_stall = self._received
            self._ahead = decode_start(self._start, self._reply.codings, sent + 1) or self._ahead
            self._exchange.write(self._ahead[sent:])

    async def _after_ahead(self, body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for piece in body:
            sent, self._ahead = len(self._ahead), self._ahead[len(piece) :]
            yield piece[sent:]
        if self._received < (self._reply.length or 0):
            raise ConnectionError("without its length, a reply that was cut short would look whole")


def _words_of(page: str) -> str:
    tree = LexborHTMLParser(page)
    tree.strip_tags(["style", "script", "form"])
    lines = (" ".join(line.split()) for line in (tree.root.text() if tree.root else "").splitlines())
    return "\n".join(filter(None, lines))
