"""What the filters judge."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

# Self-labels and redirects: the only headers, besides Content-Type, that a filter reads.
HEADERS_THAT_MATTER = ("pics-label", "rating", "location", "refresh")


class Kind(StrEnum):
    ADDRESS = "address"  # nothing fetched yet
    PAGE = "page"  # HTML or XML
    TEXT = "text"
    DATA = "data"  # JSON
    DOCUMENT = "document"  # PDF, Word, PowerPoint, OpenDocument or EPUB
    PICTURE = "picture"  # any raster format; SVG is a page


@dataclass(frozen=True)
class Content:
    """Holds nothing about who asked, so that its scores can be shared."""

    kind: Kind
    address: str = ""
    media_type: str = ""  # the whole Content-Type, with its charset
    body: bytes = b""  # with no content coding left
    headers: Mapping[str, str] = field(default_factory=dict)  # lower-case names

    def digest(self) -> str:
        """Without the address, so that a file is known wherever it comes from."""
        about = json.dumps([self.kind, self.media_type, sorted(self.headers.items())])
        digest = hashlib.sha256(about.encode())
        digest.update(self.body)
        return digest.hexdigest()
