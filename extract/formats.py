"""Every format that is read. A new one is a file beside this and a line here."""

import re
from collections.abc import Callable
from typing import NamedTuple

from w3lib.encoding import html_to_unicode, read_bom

from poesia.core.content import Content, Kind
from poesia.extract import html, json, text, xml
from poesia.extract.documents.reading import read_document
from poesia.extract.edits import Edits
from poesia.extract.page import Page
from poesia.extract.segments import Locate, Notice, rewrite


class Format(NamedTuple):
    kind: Kind
    media_type: str  # a pattern
    read: Callable[[Content], Page]
    clean: Callable[[str, Edits, Notice], str] | None = None  # if it can be written again with edits


def _textual(read: Callable[[Page], None]) -> Callable[[Content], Page]:
    def read_decoded(content: Content) -> Page:
        read(page := Page(source=html_to_unicode(content.media_type, content.body)[1]))
        return page

    return read_decoded


def _react(content: Content) -> Page:
    """Its rows are counted in bytes, and some are binary."""
    json.read_react(page := Page(source=content.body.decode(errors="surrogateescape")))
    return page


def _by(segments: Locate) -> Callable[[str, Edits, Notice], str]:
    return lambda source, edits, notice: rewrite(source, segments, edits, notice)


FORMATS = (  # the first that fits
    Format(Kind.PAGE, r"[/+]xml", _textual(xml.read), _by(xml.segments)),
    Format(Kind.PAGE, "", _textual(html.read), html.cleaned),
    Format(Kind.DATA, "text/x-component", _react, _by(json.react_segments)),
    Format(Kind.DATA, "", _textual(json.read), _by(json.segments)),
    Format(Kind.TEXT, "", _textual(text.read), _by(text.segments)),
    Format(Kind.DOCUMENT, "", read_document),
)


def format_of(content: Content) -> Format | None:
    fitting = (each for each in FORMATS if each.kind is content.kind)
    return next((each for each in fitting if re.search(each.media_type, content.media_type.lower())), None)


def read_page(content: Content) -> Page:
    return found.read(content) if (found := format_of(content)) else Page()


def clean(content: Content, edits: Edits, notice: Notice) -> bytes:
    """The body with the edits made, in its own charset. `edits.count` says how many could be."""
    if not (found := format_of(content)) or not found.clean:
        return content.body
    charset, mark = html_to_unicode(content.media_type, content.body)[0], read_bom(content.body)[1] or b""
    try:
        source = content.body[len(mark) :].decode(charset, "surrogateescape")
        source = found.clean(
            source, edits, notice._replace(text=notice.text.encode(charset, "replace").decode(charset))
        )
        return mark + source.encode(charset, "surrogateescape")
    except UnicodeError:
        edits.count = 0
        return content.body
