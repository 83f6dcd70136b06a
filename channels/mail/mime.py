"""Takes a message apart, within limits, and as leniently as a mail program would."""

import base64
import email.policy
import mimetypes
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from email.parser import BytesParser
from typing import Any, NamedTuple

from poesia.core.errors import TooLarge, Unreadable
from poesia.core.media import declared_kind
from poesia.extract import winmail

LARGEST_MESSAGE = 40 * 2**20
MOST_LINES = 1_000_000
MOST_PARTS = 200
DEEPEST = 16
WINMAIL_SECONDS = 30
MOST_PADDING = 10_000  # in one part; sound base64 has two signs at most
LONGEST_FIELD = 8192  # of those that are read; the time to parse one grows with the square of its length
FORWARDED = ("message/rfc822", "message/global", "message/news")
OPAQUE = "application/x-unopened-message"
MISNAMED = (OPAQUE, "application/applefile")  # these bear the name of another file
STRUCTURAL = ("content-type", "content-transfer-encoding")
READ_FIELDS = (*STRUCTURAL, "content-disposition", "subject", "from")
LATIN = re.compile(r"|(us-)?ascii|utf-?8|iso-?8859-15?|latin-?1|(windows-|cp)1252")
FILE_TYPES = mimetypes.MimeTypes()  # Python's own table, since the host's differs from one gateway to another
FILE_TYPES.add_type("application/xhtml+xml", ".xhtml")
FILE_TYPES.add_type("text/markdown", ".md")


class Leaf(NamedTuple):
    media_type: str  # with its charset
    body: bytes


@dataclass
class Letter:
    """A message, without those that it forwards."""

    subject: str
    author: str
    is_conversation: bool
    leaves: list[Leaf] = field(default_factory=list)


def letters_in(raw: bytes) -> list[Letter]:
    """The message first, then those forwarded in it."""
    if len(raw) > LARGEST_MESSAGE:
        raise TooLarge(f"it is larger than {LARGEST_MESSAGE // 2**20} MB")
    return list(_letters(raw, Budget(), depth=0))


@dataclass
class Budget:
    """Shared by a message and all that it forwards."""

    lines: int = MOST_LINES
    parts: int = MOST_PARTS
    deadline: float = field(default_factory=lambda: time.monotonic() + WINMAIL_SECONDS)


class Part(Message):
    """Stops the parser as soon as it passes a limit."""

    def __init__(self, budget: Budget, depth: int) -> None:
        super().__init__()
        budget.parts -= 1
        if budget.parts < 0:
            raise TooLarge(f"it has more than {MOST_PARTS} parts")
        self.names: set[str] = set()  # of all its headers
        self.written: dict[str, list[str]] = {}
        self._sink_to(depth)

    def attach(self, payload: Any) -> None:
        payload._sink_to(self.depth + 1)
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        self.names.add(name := name.lower())
        if name not in READ_FIELDS:
            return
        values = self.written.setdefault(name, [])
        values.append(value := re.sub(r"[\r\n]", "", value).strip())
        if sum(len(each) + 1 for each in values) > LONGEST_FIELD:
            raise TooLarge(f"one of its headers is longer than {LONGEST_FIELD} characters")
        if name in STRUCTURAL and len(values) > 1:
            self._reconcile(name, value)
        elif name == "content-transfer-encoding":
            super().set_raw(name, _transfer_encoding(value).replace("base64", "binary"))
        else:
            super().set_raw(name, value)

    def _reconcile(self, name: str, value: str) -> None:
        """Mail programs differ on which of two headers to believe, so both must show the same thing."""
        if name == "content-type":
            (other := Message())[name] = value
            agree = _layout(self) == _layout(other)
            if (
                agree
                and (charset := other.get_content_charset())
                and self.get_content_charset("us-ascii") == "us-ascii"
            ):
                self.set_param("charset", charset)
        else:
            agree = _transfer_encoding(value) == self.transfer_encoding
        if not agree:
            raise Unreadable("its headers contradict each other")

    def get_content_type(self) -> str:
        """The parser would open a forwarded message without undoing its transfer encoding."""
        declared = super().get_content_type()
        return OPAQUE if declared in FORWARDED else re.sub("^message/.*", "text/plain", declared)

    @property
    def transfer_encoding(self) -> str:
        return _transfer_encoding(self.written.get("content-transfer-encoding", [""])[0])

    def field(self, name: str) -> str:
        return " ".join(map(_as_shown, self.written.get(name, ())))

    def leaf(self) -> Leaf:
        body = self.get_payload(decode=True)
        assert isinstance(body, bytes)
        media_type = self.get_content_type()
        if media_type.startswith("multipart/"):  # its boundary is missing, so it is shown as it stands
            media_type = "text/plain"
        elif not declared_kind(media_type) and media_type not in MISNAMED:
            media_type = _type_by_name(self.get_filename("")) or media_type
        return Leaf(
            f"{OPAQUE if media_type in FORWARDED else media_type}; charset={self.get_content_charset('')}",
            _from_base64(body) if self.transfer_encoding == "base64" else body,
        )

    def _sink_to(self, depth: int) -> None:
        if depth > DEEPEST:
            raise TooLarge(f"its parts are nested more than {DEEPEST} deep")
        self.depth = depth


def _letters(raw: bytes, budget: Budget, depth: int) -> Iterator[Letter]:
    budget.lines -= raw.count(b"\n") + raw.count(b"\r") - raw.count(b"\r\n")
    if budget.lines < 0:
        raise TooLarge(f"it has more than {MOST_LINES:,} lines")
    message = BytesParser(lambda: Part(budget, depth)).parsebytes(raw)
    is_conversation = bool(message.names & {"in-reply-to", "references", "list-post"})
    yield (letter := Letter(message.field("subject"), message.field("from"), is_conversation))
    for part in message.walk():
        if part.is_multipart():
            continue
        if (leaf := part.leaf()).media_type.startswith(OPAQUE):
            yield from _letters(leaf.body, budget, part.depth + 1)
        elif leaf.body.startswith(winmail.SIGNATURE):
            unpacked = winmail.as_message(leaf.body, budget.deadline - time.monotonic())
            yield from _letters(unpacked, budget, part.depth + 1)
            if leaf.media_type.startswith("text/"):  # a mail program may believe that, and show its bytes
                letter.leaves.append(leaf)
        elif leaf.body:
            letter.leaves.append(leaf)


def _transfer_encoding(value: str) -> str:
    return found[0] if (found := re.search("base64|quoted-printable|uuencode", value.lower())) else "binary"


def _layout(part: Message) -> tuple[str | None, ...]:
    """What in a Content-Type decides how the body is read. The Latin charsets differ only in accents."""
    media_type, charset = Message.get_content_type(part), part.get_content_charset("")
    by_name = None if declared_kind(media_type) else _type_by_name(str(part.get_param("name", "")))
    return media_type, part.get_boundary(), by_name, "" if LATIN.fullmatch(charset) else charset


def _type_by_name(name: str) -> str | None:
    media_type, compression = FILE_TYPES.guess_type(f"/{_as_shown(name)}")
    return None if compression else media_type


def _as_shown(value: str) -> str:
    """With encoded words undone. Mail programs take bare bytes that are not UTF-8 for Windows-1252."""
    raw = value.encode(errors="surrogateescape")
    try:
        value = raw.decode()
    except UnicodeDecodeError:
        value = raw.decode("cp1252", errors="replace")
    return str(email.policy.default.header_factory("comments", value))


def _from_base64(text: bytes) -> bytes:
    """Python gives up at padding in the middle, or at a digit left over. Mail programs go on."""
    if text.count(b"=") > MOST_PADDING:
        raise Unreadable("its base64 is damaged")
    runs = re.findall(rb"[^=]{2,}", re.sub(rb"[^A-Za-z0-9+/=]+", b"", text))
    return b"".join(base64.b64decode(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)
