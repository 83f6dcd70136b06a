"""XML, XHTML, SVG and feeds, read as the HTML that would show the same text."""

import html
import re
from collections.abc import Iterator

from poesia.extract import markup_segments
from poesia.extract.markup import add_markup
from poesia.extract.page import Page
from poesia.extract.segments import Segment

EMPTY_TAG = re.compile(r"<([a-zA-Z][\w:.-]*+)([^<>]*)/>")
ENTITY = re.compile(r"""<!ENTITY\s++\S++\s++(?:"([^"]*+)|'([^']*+))""")
CDATA = re.compile(r"<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)(?:\]\]>)?")
HIDING_TAGS = {"<script": "/script>", "<style": "/style>", "<!--": "-->"}


def read(page: Page) -> None:
    add_markup(page, _as_html(page.source))


def segments(source: str) -> Iterator[Segment]:
    return (segment._replace(link=None) for segment in markup_segments.segments(source, _as_html))


def _as_html(xml: str) -> str:
    """Read as HTML, `<script/>` would swallow the rest of the page, and CDATA would be a comment."""
    entities = "".join(f"<p>{html.escape(one or other)}</p>" for one, other in ENTITY.findall(xml))
    return entities + EMPTY_TAG.sub(r"<\1\2></\1>", CDATA.sub(_unwrapped, xml))


def _unwrapped(cdata: re.Match[str]) -> str:
    """Feeds keep HTML there, but also text in which a tag is only mentioned, and so never closed."""
    text, lowered = cdata[1], cdata[1].lower()
    for opening, closing in HIDING_TAGS.items():
        if lowered.rfind(opening) > lowered.rfind(closing):
            text = re.sub(opening, html.escape(opening), text, flags=re.IGNORECASE)
    return text
