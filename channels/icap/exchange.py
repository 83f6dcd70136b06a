"""One request and its answer: previews, 100 Continue, 204, and the HTTP message that goes back."""

import asyncio
from collections.abc import AsyncIterator
from http import HTTPStatus

from werkzeug.wrappers import Response

from poesia.channels.icap.heads import Head, IcapError
from poesia.channels.icap.parser import Chunks, Request

LARGEST_PREVIEW = 64 * 1024
DRAIN_SECONDS = 2


class Exchange:
    def __init__(
        self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, tag: str
    ) -> None:
        self.request = request
        self.is_whole = not request.has_body
        self.is_answered = False
        self.patience: float | None = None  # seconds for which Squid may take nothing
        self._reader, self._writer, self._tag = reader, writer, tag
        self._chunks = Chunks(reader)
        self._in_preview = request.has_preview
        self._previewed, self._read_ahead = 0, b""
        self._section = "res" if request.method == "RESPMOD" else "req"

    @property
    def message(self) -> Head:
        """The HTTP request or reply that is being asked about."""
        return self.request.http[f"{self._section}-hdr"]

    async def read(self) -> bytes:
        """The next piece of the body, or nothing at its end."""
        if self._read_ahead:
            piece, self._read_ahead = self._read_ahead, b""
            return piece
        if self._in_preview and not self.is_whole and (piece := await self._read_in_preview()):
            return piece
        piece = b"" if self.is_whole else await self._chunks.read()
        self.is_whole = not piece
        return piece

    async def pass_on(self, head: Head, body: AsyncIterator[bytes] | None = None) -> None:
        """With its body untouched. Squid keeps no copy of a long body, so that one has to be sent back.
        `body` is all of it, where some has been read already."""
        if head == self.message and (self._in_preview or self.request.allows_204):
            self.answer(HTTPStatus.NO_CONTENT)
        elif not self.request.has_body:
            self._send_head(self._section, head, has_body=False)
        else:
            await self.begin(head)
            await self.finish(body or self._rest())

    async def finish(self, body: AsyncIterator[bytes]) -> None:
        async for piece in body:
            await self.send(piece)
        self.end()

    async def replace(self, response: Response) -> None:
        asked = self.request.http.get("req-hdr")
        body = b"" if asked and asked.line.startswith("HEAD ") else response.get_data()
        self._send_head("res", Head(f"HTTP/1.1 {response.status}", tuple(response.headers)), bool(body))
        if body:
            await self.send(body)
            self.end()

    async def begin(self, head: Head) -> None:
        """Once a preview is answered, no more of the body comes: so ask for it first."""
        while self._in_preview and not self.is_whole:
            self._read_ahead += await self._read_in_preview()
        self._send_head(self._section, head, has_body=True)

    def write(self, piece: bytes) -> None:
        if piece and not self._writer.is_closing():
            self._writer.write(b"%x\r\n%b\r\n" % (len(piece), piece))

    async def send(self, piece: bytes) -> None:
        self.write(piece)
        async with asyncio.timeout(self.patience):
            await self._writer.drain()

    def end(self) -> None:
        self._writer.write(b"0\r\n\r\n")

    def answer(self, status: HTTPStatus, fields: dict[str, str] | None = None, then: bytes = b"") -> None:
        self.is_answered = True
        self._writer.write(answer_head(status, self._tag, fields or {}) + then)

    async def discard_rest(self) -> None:
        """Raises TimeoutError rather than let Squid fetch all of a long body that nobody will see."""
        await self._writer.drain()
        async with asyncio.timeout(None if self._in_preview else DRAIN_SECONDS):
            while self.request.has_body and await self._chunks.read():
                pass

    async def _rest(self) -> AsyncIterator[bytes]:
        while piece := await self.read():
            yield piece

    async def _read_in_preview(self) -> bytes:
        if self._previewed > LARGEST_PREVIEW:
            raise IcapError("the preview is too long")
        if piece := await self._chunks.read():
            self._previewed += len(piece)
            return piece
        if self._chunks.was_whole_body:
            self.is_whole = True
        else:
            self._writer.write(b"ICAP/1.0 100 Continue\r\n\r\n")
            self._chunks, self._in_preview = Chunks(self._reader), False
        return b""

    def _send_head(self, section: str, head: Head, has_body: bool) -> None:
        raw = bytes(head)
        layout = f"{section}-hdr=0, {section if has_body else 'null'}-body={len(raw)}"
        self.answer(HTTPStatus.OK, {"Encapsulated": layout}, raw)


def answer_head(status: HTTPStatus, tag: str, fields: dict[str, str]) -> bytes:
    fields = {"ISTag": f'"{tag}"', "Encapsulated": "null-body=0", **fields}
    return bytes(Head(f"ICAP/1.0 {status.value} {status.phrase}", tuple(fields.items())))
