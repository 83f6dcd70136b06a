"""EPUB, whose chapters are XHTML."""

import re
from collections.abc import Iterator

from w3lib.encoding import html_to_unicode

from poesia.extract import xml
from poesia.extract.documents.package import Package
from poesia.extract.page import Page

CHAPTERS = re.compile(r"(?!meta-inf/).*\.(x?html?|xml|svg)")


def read_epub(package: Package) -> Iterator[str]:
    for part in package.parts(CHAPTERS):
        xml.read(chapter := Page(source=html_to_unicode(None, part)[1]))
        yield from chapter.text.splitlines()
