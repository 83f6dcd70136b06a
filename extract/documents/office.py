"""Word, PowerPoint and OpenDocument. Each keeps its text in XML paragraphs, cut into runs."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from poesia.core.errors import Unreadable
from poesia.extract.documents.package import Package

# Without templates, whose "Click to edit" is never shown.
OOXML_PARTS = re.compile(r"(word|ppt)/(?!theme|styles|glossary|\w*(layouts|masters)/).*\.xml")
OPEN_DOCUMENT_PARTS = re.compile(r"(.*/)?content\.xml|styles\.xml")
PARAGRAPHS = {"p", "h"}
SPACES = {"tab", "s", "br", "cr", "line-break"}


def read_ooxml(package: Package) -> list[str]:
    """Of a paragraph's elements only `t` is shown. Others hold field codes and deleted text."""
    return [each for part in package.parts(OOXML_PARTS) for each in _paragraphs(part, {"t"})]


def read_open_document(package: Package) -> list[str]:
    if "encrypted-package" in package.names:
        raise Unreadable("it is encrypted")
    return [each for part in package.parts(OPEN_DOCUMENT_PARTS) for each in _paragraphs(part, PARAGRAPHS)]


def _paragraphs(xml: bytes, shown: set[str]) -> Iterator[str]:
    pieces: list[str] = []
    depth = 0  # in elements whose text is shown

    def start(name: str, _: object) -> None:
        nonlocal depth
        name = name.rpartition(":")[2]
        depth += name in shown
        if name in SPACES or name in PARAGRAPHS:
            pieces.append(" " if name in SPACES else "\0")

    def end(name: str) -> None:
        nonlocal depth
        depth -= name.rpartition(":")[2] in shown

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: pieces.append(text) if depth else None
    parser.EntityDeclHandler = _refuse_entity
    try:
        parser.Parse(xml, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        if xml:
            raise Unreadable("it is a damaged document") from error
    yield from "".join(pieces).split("\0")


def _refuse_entity(*_: object) -> None:
    """No office program writes one, and a few can expand to gigabytes."""
    raise ValueError("an entity is declared")
