"""All that a pupil would read on a page, and where the page leads."""

import html
import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge
from poesia.extract.json_prose import prose_in, react_rows_as_json
from poesia.extract.tree_limits import refuse_outsize_tree
from poesia.extract.visible_text import blocks_of_text

MAX_LINES = 1_000_000
MAX_EMBEDDING = 8  # documents inside srcdoc frames inside documents
DESCRIPTIONS = re.compile(r"((og|twitter|dc)[:.])?(title|description|keywords)")
SHOWN_ATTRIBUTES = {  # each selector is a pass over the page
    "[alt]": ["alt"],
    "[title]:not(link)": ["title"],
    "[placeholder], [label]:is(option, optgroup)": ["placeholder", "label"],
    "input[value]:not([type=hidden i], [type=checkbox i], [type=radio i])": ["value"],
}
TEMPLATE_TAG = re.compile(r"<(/?)template\b", re.IGNORECASE)
XML_TYPE = re.compile(r"[/+]xml", re.IGNORECASE)
XML_EMPTY_TAG = re.compile(r"<([a-zA-Z][\w:.-]*+)([^<>]*)/>")
XML_ENTITY = re.compile(r"""<!ENTITY\s++\S++\s++(?:"([^"]*+)|'([^']*+))""")
XML_CDATA = re.compile(r"<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)(?:\]\]>)?")
HIDING_TAGS = {"<script": "/script>", "<style": "/style>", "<!--": "-->"}


@dataclass
class Page:
    """Addresses are as the page wrote them, so they may be relative."""

    text: str = ""  # NFC, a block to a line, with single spaces
    source: str = ""
    metas: list[tuple[str, str]] = field(default_factory=list)  # lower-case name or http-equiv, content
    links: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    redirects: list[str] = field(default_factory=list)  # where its scripts send the browser
    scripts: list[str] = field(default_factory=list)  # inline ones

    def add_text(self, blocks: Iterable[str]) -> None:
        lines = map(" ".join, filter(None, map(str.split, blocks)))
        self.text += unicodedata.normalize("NFC", "\n".join([*lines, ""]))

    def add_markup(self, markup: str) -> None:
        self.add_text(self._read(markup, depth=0))

    def _read(self, markup: str, depth: int) -> list[str]:
        if depth > MAX_EMBEDDING:
            raise TooLarge(f"its frames are nested more than {MAX_EMBEDDING} deep")
        root = _parse(markup)
        self.metas += (metas := _metas(root))
        self._note_references(root)
        framed = [self._read(inner, depth + 1) for inner in _attributes(root, "iframe[srcdoc]", "srcdoc")]
        return list(itertools.chain(blocks_of_text(root), _asides(root, metas), *framed))

    def _note_references(self, root: LexborNode) -> None:
        self.links += _attributes(root, "a[href], area[href]", "href")
        self.frames += _attributes(root, "iframe[src], frame[src]", "src")
        self.scripts += [script.text() for script in root.css("script:not([src])")]


def read_page(content: Content) -> Page:
    if content.kind in (Kind.ADDRESS, Kind.PICTURE):
        return Page()
    _, source = html_to_unicode(content.media_type, content.body)
    page = Page(source=source)
    if content.kind is Kind.TEXT:
        if max(source.count("\n"), source.count("\r")) > MAX_LINES:
            raise TooLarge(f"it has more than {MAX_LINES:,} lines")
        page.add_text(source.splitlines())
    elif content.kind is Kind.DATA:
        is_react = "text/x-component" in content.media_type.lower()
        page.add_markup(prose_in(react_rows_as_json(content.body) if is_react else source))
    else:
        page.add_markup(_as_html(source) if XML_TYPE.search(content.media_type) else source)
    return page


def _parse(markup: str) -> LexborNode:
    refuse_outsize_tree(markup)
    tree = LexborHTMLParser(markup)
    if tree.css_first("template"):  # its content lies outside the tree, yet a shadow root shows it
        tree = LexborHTMLParser(TEMPLATE_TAG.sub(r"<\1section", markup))
    assert tree.root
    return tree.root


def _as_html(xml: str) -> str:
    """Read as HTML, `<script/>` would swallow the rest of the page, and CDATA would be a comment."""
    entities = "".join(f"<p>{html.escape(one or other)}</p>" for one, other in XML_ENTITY.findall(xml))
    return entities + XML_EMPTY_TAG.sub(r"<\1\2></\1>", XML_CDATA.sub(_unwrapped, xml))


def _unwrapped(cdata: re.Match[str]) -> str:
    """Feeds keep HTML there, but also text in which a tag is only mentioned, and so never closed."""
    text, lowered = cdata[1], cdata[1].lower()
    for opening, closing in HIDING_TAGS.items():
        if lowered.rfind(opening) > lowered.rfind(closing):
            text = re.sub(opening, html.escape(opening), text, flags=re.IGNORECASE)
    return text


def _attributes(root: LexborNode, selector: str, *names: str) -> list[str]:
    return [value for node in root.css(selector) for name in names if (value := node.attrs.get(name))]


def _metas(root: LexborNode) -> list[tuple[str, str]]:
    return [
        (name.strip().lower(), node.attrs.get("content") or "")
        for node in root.css("meta[content]")
        if (name := node.attrs.get("name") or node.attrs.get("http-equiv") or node.attrs.get("property"))
    ]


def _asides(root: LexborNode, metas: list[tuple[str, str]]) -> list[str]:
    """Text that is shown in search results, in tooltips, in form fields, or in place of a picture."""
    asides = [content for name, content in metas if DESCRIPTIONS.fullmatch(name)]
    for selector, names in SHOWN_ATTRIBUTES.items():
        asides += _attributes(root, selector, *names)
    return list(dict.fromkeys(asides))
