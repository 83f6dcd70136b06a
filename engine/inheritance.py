"""What the gateway remembers of the allowed pages that a device has open, so as to know their parts.

The notes are in the cache, which all of a gateway's processes share. They hold digests and rules' ids.
"""

import hashlib
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum, StrEnum
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin

from poesia.cache.opening import Cache
from poesia.core.address import host_of, page_of
from poesia.core.school import Client

OPEN_PAGE_SECONDS = 8 * 3600
LOADING_SECONDS = 60
MARKUP_READ = 2**19  # bytes at the start of a page
MARKUP_PATIENCE = 1  # seconds of silence, after which a page that is not judged is sent on
MOST_NAMED = 500
TAG = re.compile(
    r"<(iframe|frame|embed|img|source|video|audio|track|script|link|base)\s([^<>]{0,4000})>", re.I
)
ATTRIBUTE = re.compile(
    r"""(?<![\w])(src|href|poster|srcset)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.I
)
IN_STYLE = re.compile(r"""url\(["']?([^\s"'()]{1,2000})""")
FRAME_TAGS = ("iframe", "frame", "embed")


class Reach(IntEnum):
    """How much of a permission is inherited."""

    DENIALS = 0  # it passes a denial, and is judged as usual
    SITE = 1  # it is judged as on an allowed site
    WHOLE = 2


class Inheritance(NamedTuple):
    """The permission that a part, a frame or a redirect gets from an allowed page."""

    rule_id: int | None
    reach: Reach


class Note(StrEnum):
    OPEN_PAGE = "open page"  # by host: the last page opened there, and its own rule
    LOADING = "loading"  # the page that the device has just opened
    SERVES_PARTS = "serves parts"  # a host that was asked for parts while an allowed page was loading
    REDIRECT = "redirect"  # where an allowed address led
    PAGE = "page"  # a page or frame that has inherited a permission, and passes it on
    STYLE = "style"  # the same for a style sheet
    SCRIPT = "script"
    PART = "part"  # named in an allowed page's markup
    FRAME = "frame"


class PageNotes:
    """One client's notes."""

    def __init__(self, cache: Cache, client: Client) -> None:
        self._cache, self._client = cache, client

    def get(self, note: Note, place: str = "") -> Inheritance | None:
        """`place` is a host, or an address as `spelt` gives it."""
        if note in (Note.PART, Note.FRAME):
            found = (self._cache.get(self._key("markup")) or {}).get(self._key(note, place)[:16])
        else:
            found = self._cache.get(self._key(note, place))
        return Inheritance(found[0], Reach(found[1])) if isinstance(found, list) else None

    def set(self, note: Note, place: str, inherited: Inheritance | None) -> None:
        if inherited or self.get(note, place):
            seconds = LOADING_SECONDS if note is Note.LOADING else OPEN_PAGE_SECONDS
            self._cache.set(self._key(note, place), inherited, seconds)

    def set_named(self, places: list[tuple[Note, str]], inherited: Inheritance) -> None:
        """In one entry, as a page may name hundreds."""
        named = {self._key(note, place)[:16]: inherited for note, place in places}
        if named:
            earlier = self._cache.get(self._key("markup")) or {}
            kept = [(key, each) for key, each in earlier.items() if key not in named][-MOST_NAMED:]
            self._cache.set(self._key("markup"), dict(kept) | named, OPEN_PAGE_SECONDS)

    def _key(self, note: str, place: str = "") -> str:
        return hashlib.sha256(f"{note} {self._client} {place}".encode(errors="replace")).hexdigest()


def spelt(address: str, base: str = "") -> str:
    """The host and page of an address, the same however it was written. Empty if it has no host."""
    with suppress(ValueError):
        if host := host_of(url := urljoin(base, address.strip())):
            return host + page_of(url)
    return ""


def named_in(markup: str, url: str) -> list[tuple[Note, str]]:
    """The first parts and frames that a page loads. By pattern, since a parser's time has no bound."""
    return list(islice(_named(markup, url), MOST_NAMED))


def _named(markup: str, url: str) -> Iterator[tuple[Note, str]]:
    for tag, attributes in TAG.findall(markup):
        for name, *spellings in ATTRIBUTE.findall(attributes):
            value = html.unescape("".join(spellings))
            if tag.lower() == "base":
                url = f"https://{spelt(value, url)}"
                continue
            addresses = re.findall(r"(?:^|,\s)\s*(\S*[^\s,])", value) if name.lower() == "srcset" else [value]
            note = Note.FRAME if tag.lower() in FRAME_TAGS else Note.PART
            yield from ((note, spelt(address, url)) for address in addresses)
    yield from ((Note.PART, spelt(html.unescape(address), url)) for address in IN_STYLE.findall(markup))
