"""Lists of feeds, as feed readers exchange them."""

import html
import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from w3lib.encoding import html_to_unicode

from poesia.core.errors import PoesiaError
from poesia.digest import plain
from poesia.store.digest_sources import Source
from poesia.webadmin.i18n import _

LARGEST, MOST_SOURCES = 2**20, 500
AMPERSAND = re.compile(r"&(#?\w{1,32};)?")


class Imported(NamedTuple):
    sources: list[Source]
    skipped: list[str]  # addresses that are not the web's


def read_opml(raw: bytes, group: str | None = None) -> Imported:
    if len(raw) > LARGEST:
        raise PoesiaError(_("The OPML file is larger than %(most)s MB.", most=LARGEST // 2**20))
    text = html_to_unicode(None, raw)[1].strip()
    try:
        # Exports commonly leave "&" bare, or use HTML's names for letters.
        root = ElementTree.fromstring(AMPERSAND.sub(lambda found: html.escape(html.unescape(found[0])), text))
    except ElementTree.ParseError as error:
        raise PoesiaError(
            _("This is no OPML file, or it is damaged at line %(line)s.", line=error.position[0])
        ) from error
    imported = Imported([], [])
    for outline in root.iterfind(".//{*}outline"):
        about = {name.lower(): value for name, value in outline.items()}
        if not (given := about.get("xmlurl") or about.get("url")):
            continue
        if url := plain.web_address(re.sub("^feed:(?=http)|^feed(?=://)", _web_scheme, given.strip())):
            paper, section = (
                about.get("title") or about.get("text", ""),
                about.get("category", "").lstrip("/"),
            )
            imported.sources.append(Source(url, plain.line(paper), plain.line(section), group))
        else:
            imported.skipped.append(plain.line(given))
    if not 0 < len(imported.sources) <= MOST_SOURCES:
        raise PoesiaError(
            _(
                "An OPML file must list 1 to %(most)s feeds. This has %(count)s.",
                most=MOST_SOURCES,
                count=len(imported.sources),
            )
        )
    return imported


def write_opml(sources: Iterable[Source]) -> bytes:
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "POESIA"
    body = ElementTree.SubElement(root, "body")
    for source in sources:
        section = {"category": source.section} if source.section else {}
        ElementTree.SubElement(body, "outline", section, type="rss", text=source.paper, xmlUrl=source.url)
    ElementTree.indent(root)
    written: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return written + b"\n"


def _web_scheme(feed_scheme: re.Match[str]) -> str:
    return "" if feed_scheme[0].endswith(":") else "http"
