"""What a reader of a message would see, as content for the filters, and where it would lead them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from w3lib.encoding import html_to_unicode
from w3lib.html import replace_entities

from poesia.channels.mail.mime import Leaf, Letter, letters_in
from poesia.core.body import MAX_DOCUMENT, too_large
from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.media import SNIFF_SIZE, is_picture, kind_of

MOST_LINKS = 5000
# A host ends at any punctuation, typographic too; a path at a quote, or in the middle of a Markdown link.
LINK = re.compile(
    r"""
    (?: https?:// (?:[^\s<>"'/\\?\#]{0,2000}@)? | \bwww\. )
    (?: \[[0-9a-f:.]{2,45}\] | (?:[\w.%-]|[^\x00-\x7f\s«»\u2013-\u2026\u2039\u203a]){1,2000} )
    (?: [:/?\#] (?:(?!\]\()[^\s<>"'«»“”]){0,2000} )?
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The start of an address that only names a namespace or a document type.
STANDARDS_NAME = re.compile(r"""(?:xmlns(?::[\w.-]++)?=["']?|//EN["']\s++["'])https?://(?:www\.)?""")
AUTHORS_SITE = re.compile(r"@([\w.-]+)")
BLANK_LINE = re.compile(r"\n[ \t>]*\r?\n")
BODY_TYPES = ("text/plain", "text/html")


@dataclass(frozen=True)
class ParsedMail:
    subject: str
    author: str
    contents: list[Content]
    links: list[str]
    is_conversation: bool  # a reply, or from a discussion list


def read_mail(raw: bytes) -> ParsedMail:
    """Nothing is fetched. Raises TooLarge or Unreadable."""
    try:
        return _read(letters_in(raw))
    except (ValueError, LookupError, TypeError) as error:  # the libraries' parsers have a few of each
        raise Unreadable("its structure is damaged") from error


def _read(letters: list[Letter]) -> ParsedMail:
    contents = [content for letter in letters for content in _contents(letter)]
    links = dict.fromkeys(
        f"http://{site}/" for letter in letters for site in AUTHORS_SITE.findall(letter.author)
    )
    first = letters[0]
    for content in contents:
        if content.kind not in (Kind.PICTURE, Kind.DOCUMENT):
            source = replace_entities(content.body.decode(errors="replace"))
            _add_links(links, STANDARDS_NAME.sub(" ", source))
    return ParsedMail(first.subject, first.author, contents, list(links), first.is_conversation)


def _contents(letter: Letter) -> Iterator[Content]:
    """The subject is read alone, as an inbox shows it, and again at the top of each version of the body."""
    heading = f"{letter.subject}\n{_name_of(letter.author)}".strip()
    for leaf in letter.leaves:
        is_body = leaf.media_type.startswith(BODY_TYPES)
        kind = kind_of(leaf.media_type, leaf.body[:SNIFF_SIZE])
        if (is_body or kind not in (None, Kind.DOCUMENT)) and len(leaf.body) > MAX_DOCUMENT:
            raise too_large()
        if is_body:  # a mail program shows it as text, whatever its first bytes look like
            yield _as_page(heading, leaf)
        if kind and (not is_body or is_picture(leaf.body) or kind is Kind.DOCUMENT):
            yield Content(kind, "", leaf.media_type, leaf.body)
    if heading:
        yield Content(Kind.TEXT, "", "text/plain; charset=utf-8", heading.encode(errors="replace"))


def _name_of(author: str) -> str:
    """It is written `Name <address>` or `address (Name)`."""
    return re.sub("<[^<>]*>", "", author) if "<" in author else author.partition("(")[2].removesuffix(")")


def _as_page(heading: str, leaf: Leaf) -> Content:
    _, source = html_to_unicode(leaf.media_type, leaf.body)
    if not leaf.media_type.startswith("text/html"):
        source = _as_markup(source)
    page = f"<h1>{html.escape(heading)}</h1>{source}".encode(errors="replace")
    if len(page) > MAX_DOCUMENT:
        raise too_large()
    return Content(Kind.PAGE, "", "text/html; charset=utf-8", page)


def _as_markup(text: str) -> str:
    """Mail is wrapped at a fixed width, so only a blank line ends a paragraph."""
    paragraphs = "".join(f"<p>{html.escape(paragraph, quote=False)}" for paragraph in BLANK_LINE.split(text))
    links = _add_links({}, text)
    return paragraphs + "".join(f'<a href="{html.escape(link)}"></a>' for link in links)


def _add_links(links: dict[str, None], text: str) -> dict[str, None]:
    for found in LINK.finditer(text):
        link = found[0].rstrip(".,;:!?)]*")
        links[f"http://{link}" if link[:3].lower() == "www" else link] = None
        if len(links) > MOST_LINKS:
            raise TooLarge(f"it has more than {MOST_LINKS:,} links")
    return links
