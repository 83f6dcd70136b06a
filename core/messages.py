"""HTTP requests and replies as the filter needs to understand them, whichever way they arrive."""

import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from poesia.core.address import without_query
from poesia.core.body import CODINGS, MAX_FILE, decode_start
from poesia.core.content import HEADERS_THAT_MATTER, Content, Kind
from poesia.core.errors import Unreadable
from poesia.core.media import SNIFF_SIZE, declared_kind, is_binary, is_picture, is_vague, kind_of
from poesia.core.school import Client

type Headers = Mapping[str, str]  # answers to lower-case names
type HeaderChanges = dict[str, str | None]  # None removes a header

FRAME_DESTINATIONS = {"iframe", "frame", "embed", "object"}
PAGE_DESTINATIONS = {"document", *FRAME_DESTINATIONS}
UNREAD_DESTINATIONS = {"script", "style", "font", "video", "audio", "worker", "serviceworker"}
UNDECODED_PICTURES = re.compile(r"image/(jxl|heic|heif)[^,]*, ?")
STREAMS = re.compile(
    r"(text/event-stream|application/(x-)?(ndjson|jsonl|json-seq|stream\+json))\s*(;[^,]*)?", re.I
)
OTHER_CHARSET = re.compile(r"""charset\s*=\s*+["']?+(?!utf-?8|us-ascii)""", re.IGNORECASE)
SIGNATURE_SIZE, ZIP_SIGNATURE_SIZE = 16, 64
BOUNDARY = re.compile(
    r"""multipart/x-mixed-replace\b.*?;\s*boundary\s*=\s*"?([^";,]{1,200})""", re.IGNORECASE
)
FRESHNESS = ("cache-control", "expires", "last-modified")  # without any, a browser always asks again
# For a body that is sent on without its compression, and perhaps changed.
DECODED: HeaderChanges = dict.fromkeys(
    """content-length content-encoding transfer-encoding etag last-modified accept-ranges
    content-md5 digest content-digest repr-digest""".split()
)
# What was cleaned for one pupil must not be kept for the next.
UNSTORED: HeaderChanges = {"cache-control": "no-store", "expires": None}


@dataclass(frozen=True)
class Visit:
    client: Client
    url: str
    headers: Headers = field(default_factory=dict)
    method: str = "GET"

    @property
    def is_page_part(self) -> bool:
        """As far as the browser says: a style sheet, picture, stream or app's data rather than a page."""
        if destination := self.headers.get("sec-fetch-dest"):
            # A service worker that passes a page on keeps only the mode.
            return destination not in PAGE_DESTINATIONS and self.headers.get("sec-fetch-mode") != "navigate"
        return bool(self.referrer) and "text/html" not in self.headers.get("accept", "")

    @property
    def opens_a_page(self) -> bool:
        """Whether a browser will show the answer."""
        return not self.is_page_part and "text/html" in self.headers.get("accept", "")

    @property
    def is_frame(self) -> bool:
        """Over plain HTTP a browser does not say, so a frame looks like any page."""
        return self.headers.get("sec-fetch-dest") in FRAME_DESTINATIONS

    @property
    def wants_picture(self) -> bool:
        return self.headers.get("sec-fetch-dest") == "image" or self.headers.get("accept", "").startswith(
            "image/"
        )

    @property
    def referrer(self) -> str:
        return self.headers.get("referer") or self.headers.get("origin", "")

    def changes_for_a_readable_reply(self) -> HeaderChanges:
        changes: HeaderChanges = {}
        offers = self.headers.get("accept-encoding", "identity").split(",")
        readable = [
            offer for offer in offers if offer.partition(";")[0].strip().lower() in {*CODINGS, "identity"}
        ]
        if readable != offers:
            changes["accept-encoding"] = ",".join(readable).strip() or "identity"
        if (accepted := UNDECODED_PICTURES.sub("", self.headers.get("accept", ""))) != self.headers.get(
            "accept", ""
        ):
            changes["accept"] = accepted
        if "sec-websocket-extensions" in self.headers:
            changes["sec-websocket-extensions"] = None  # a compressed message could be of any size
        # "Not modified" would show a copy that was stored under other rules, or outside the school.
        conditions = [name for name in ("if-none-match", "if-modified-since") if name in self.headers]
        if conditions and self.method == "GET" and not self.is_never_read:
            changes |= dict.fromkeys(conditions)
        return changes

    @property
    def is_never_read(self) -> bool:
        if destination := self.headers.get("sec-fetch-dest"):
            return destination in UNREAD_DESTINATIONS
        guess, _ = mimetypes.guess_type(without_query(self.url))
        return self.is_page_part and bool(guess and not declared_kind(guess))


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def codings(self) -> str:
        named = f"{self.headers.get('content-encoding', '')},{self.headers.get('transfer-encoding', '')}"
        return ",".join(
            name for name in re.findall(r"[^\s,]+", named.lower()) if name not in ("chunked", "identity")
        )

    @property
    def length(self) -> int | None:
        text = self.headers.get("content-length", "")
        return int(text) if text.isdecimal() else None

    @property
    def has_events(self) -> bool:
        return bool(STREAMS.fullmatch(self.media_type))

    @property
    def may_stay_open(self) -> bool:
        """Whether it is text or JSON that could be read as it comes."""
        is_whole = self.length is not None or self.is_fragment or self.is_attachment
        is_in_pieces = (
            declared_kind(self.media_type) in (Kind.DATA, Kind.TEXT) and "x-component" not in self.media_type
        )
        return is_in_pieces and not is_whole and not OTHER_CHARSET.search(self.media_type)

    @property
    def boundary(self) -> str:
        """What divides the parts, if each replaces the one before."""
        return found[1].strip() if (found := BOUNDARY.search(self.media_type)) else ""

    @property
    def is_attachment(self) -> bool:
        return self.headers.get("content-disposition", "").lower().startswith("attachment")

    @property
    def is_fragment(self) -> bool:
        whole = re.fullmatch(r"bytes 0-(\d{1,18})/(\d{1,18})", self.headers.get("content-range", ""))
        return self.status == 206 and not (whole and int(whole[1]) + 1 == int(whole[2]))

    @property
    def whole_length(self) -> int | None:
        """Of the file, if this is a range of it."""
        total = self.headers.get("content-range", "").rpartition("/")[2]
        return int(total) if self.status == 206 and total.isdecimal() and len(total) < 19 else self.length

    def changes_for(self, visit: Visit) -> HeaderChanges:
        changes: HeaderChanges = {}
        caching = self.headers.get("cache-control", "").lower()
        if not visit.is_page_part and "no-store" not in caching and any(map(self.headers.get, FRESHNESS)):
            # Or the page would open from the browser's cache after a denial, or during an exam.
            changes["cache-control"] = "private, no-cache" if "private" in caching else "no-cache"
        named = re.findall(r"[^\s,]+", self.headers.get("content-encoding", "").lower())
        if (known := [name for name in named if name in CODINGS]) and known != named:
            changes["content-encoding"] = ", ".join(known)  # Chromium would undo none, and show other bytes
        return changes

    def changes_for_another_body(self, size: int, cleaned: int) -> HeaderChanges:
        changes = DECODED | {"content-length": str(size)}
        if self.status == 206:
            changes["content-range"] = f"bytes 0-{size - 1}/{size}"
        return changes | (UNSTORED | {"POESIA-Cleaned": str(cleaned)} if cleaned else {})

    def shows_its_kind(self, raw_start: bytes) -> bool:
        """Whether enough has arrived for `kind`. A slow download must not wait for more than it needs."""
        guessed = is_vague(self.media_type) or declared_kind(self.media_type)
        size = SNIFF_SIZE if guessed else SIGNATURE_SIZE
        start = decode_start(raw_start, self.codings, max(size, ZIP_SIGNATURE_SIZE))
        return len(start) >= (max(size, ZIP_SIGNATURE_SIZE) if start.startswith(b"PK") else size)

    def kind(self, raw_start: bytes) -> Kind | None:
        start = decode_start(raw_start, self.codings, SNIFF_SIZE)
        if self.is_fragment and not self.headers.get("content-range", "bytes 0-").startswith("bytes 0-"):
            # The middle of a file has no signature to go by.
            declared = declared_kind(self.media_type)
            return None if declared is Kind.TEXT and is_binary(start) else declared
        kind = kind_of(self.media_type, start)
        is_only_a_zip = (
            kind is Kind.DOCUMENT and start.startswith(b"PK") and not declared_kind(self.media_type)
        )
        if is_only_a_zip and (self.whole_length or 0) > MAX_FILE:
            return None  # software packages, such as NuGet's, begin as office files do
        if self.is_attachment and kind not in (Kind.PICTURE, Kind.DOCUMENT) and is_binary(start):
            return Kind.PICTURE if kind and is_picture(start) else None  # an <img> shows it all the same
        if raw_start and not start and is_vague(self.media_type):
            return Kind.PAGE
        return kind

    def content(self, url: str, kind: Kind, body: bytes) -> Content:
        """From its decoded body."""
        is_unknown = self.codings and not CODINGS.issuperset(self.codings.split(","))
        if is_unknown and is_binary(start := body[:SNIFF_SIZE]) and not is_picture(start):
            raise Unreadable("it is compressed in an unknown way")
        headers = {name: self.headers[name] for name in HEADERS_THAT_MATTER if name in self.headers}
        return Content(kind, url, self.media_type, body, headers)
