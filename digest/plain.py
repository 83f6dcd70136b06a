"""Whatever a newspaper sends is reduced to plain text and web addresses before it is kept."""

import re
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser
from w3lib.url import safe_url_string, url_query_cleaner

from poesia.core.address import host_of
from poesia.extract.visible_text import blocks_of_text

LONGEST_LINE, LONGEST_TEXT, LONGEST_URL = 300, 20_000, 2000
# Controls, surrogates and overrides of direction: mail, XML or PostgreSQL would refuse them, or they mislead.
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
TRACKING = re.compile(
    r"(?<=[?&])(?:utm_\w+|at_\w+|ns_\w+|fbclid|gclid|xtor|ocid|smid|cmp)(?==)", re.IGNORECASE
)


def line(text: str, longest: int = LONGEST_LINE) -> str:
    return " ".join(UNPRINTABLE.sub("", text).split())[:longest].rstrip()


def paragraphs(text: str) -> str:
    return "\n".join(filter(None, (line(each, LONGEST_TEXT) for each in text.splitlines())))[:LONGEST_TEXT]


def from_html(markup: str) -> str:
    root = LexborHTMLParser(markup[: 10 * LONGEST_TEXT]).root
    return paragraphs("\n".join(line(block, LONGEST_TEXT) for block in blocks_of_text(root))) if root else ""


def web_address(text: str, base: str = "") -> str:
    """Without its fragment or campaign tags. Empty unless it is http or https."""
    try:
        url = safe_url_string(urldefrag(urljoin(base, text.strip())).url)
    except ValueError:
        return ""
    if tags := TRACKING.findall(url):
        url = url_query_cleaner(url, tags, remove=True, unique=False)
    is_usable = url.startswith(("http://", "https://")) and host_of(url) and len(url) <= LONGEST_URL
    return url if is_usable and text.strip() else ""
