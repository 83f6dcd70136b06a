"""Tells a document's format from its bytes, and reads it."""

from w3lib.encoding import html_to_unicode

from poesia.core.content import Content
from poesia.core.errors import Unreadable
from poesia.extract.documents.epub import read_epub
from poesia.extract.documents.office import read_ooxml, read_open_document
from poesia.extract.documents.package import Package
from poesia.extract.page import Page

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Office's older container, which it still uses for encryption
ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def read_document(content: Content) -> Page:
    """Empty for a file that only looked like a document."""
    file, page = content.body, Page()
    if file.startswith(b"PK"):
        _read_package(Package(file), page)
    elif file.startswith(COMPOUND_FILE):
        if ENCRYPTED_STREAM in file:
            raise Unreadable("it is encrypted")
    else:
        from poesia.extract.documents.pdf import read_pdf  # the proxy's own process needs no PDFium

        paragraphs, page.pictures = read_pdf(file)
        if not (paragraphs or page.pictures) and content.media_type.lower().startswith("text/"):
            paragraphs = html_to_unicode(content.media_type, file)[1].splitlines()  # as a browser shows it
        page.add_text(paragraphs)
    return page


def _read_package(package: Package, page: Page) -> None:
    if any(name.startswith(("word/", "ppt/")) for name in package.names):
        page.add_text(read_ooxml(package))
    elif package.names & {"content.xml", "encrypted-package"}:
        page.add_text(read_open_document(package))
    elif "meta-inf/container.xml" in package.names:
        page.add_text(read_epub(package))
    else:
        return
    page.pictures = package.pictures()
