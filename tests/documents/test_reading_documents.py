"""The text and pictures of each format. The files in `saved/` were written by LibreOffice 7.4."""

import contextlib
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.media import SNIFF_SIZE, kind_of
from poesia.extract.documents import package as packages
from poesia.extract.documents import pdf as pdfs
from poesia.extract.documents.sampling import MOST_PICTURES
from poesia.extract.formats import read_page
from support.documents import DOCX, PAGE_LINES, docx, epub, odt, package, pdf, pptx
from support.pages import OK_TEXT
from support.tiny_classifier import plain_picture

SAVED = Path(__file__).with_name("saved")
WRITERS = [pdf, docx, pptx, odt, epub]


def read(file, media_type="application/octet-stream"):
    assert kind_of(media_type, file[:SNIFF_SIZE]) is Kind.DOCUMENT
    return read_page(Content(Kind.DOCUMENT, "", media_type, file))


@pytest.mark.parametrize("name", ["text.pdf", "no-copying.pdf", "text.docx", "text.odt", "text.epub"])
def test_a_saved_text_gives_its_paragraphs_table_and_picture(name):
    page, first = read((SAVED / name).read_bytes()), OK_TEXT.splitlines()[0]
    assert f"{first} {first}" in page.text
    assert "Città e perché" in page.text
    assert len(page.pictures) == 1


@pytest.mark.parametrize("name", ["slides.pptx", "slides.odp"])
def test_saved_slides_give_their_text(name):
    assert "Plants make their food by photosynthesis." in read((SAVED / name).read_bytes()).text.splitlines()


@pytest.mark.parametrize("write", WRITERS)
def test_runs_are_joined_and_only_the_largest_pictures_are_taken(write):
    pictures = [plain_picture(format="JPEG", size=(100 + 50 * n, 100)) for n in range(MOST_PICTURES + 3)]
    page = read(write(OK_TEXT, pictures))
    assert page.text.split() == OK_TEXT.split()
    assert set(page.pictures) == set(pictures[3:])


def test_a_very_long_pdf_is_sampled_from_its_first_page_to_its_last(monkeypatch):
    monkeypatch.setattr(pdfs, "MOST_PAGES", 3)
    text = "\n".join(f"page{number}" for number in range(9) for _ in range(PAGE_LINES))
    assert set(read(pdf(text)).text.split()) == {"page0", "page4", "page8"}


def with_password(file):
    """Sets the flag that says so on each member."""
    for member in (b"PK\x03\x04\x14\0", b"PK\x01\x02\x14\x03\x14\0"):
        file = file.replace(member + b"\0", member + b"\1")
    return file


@pytest.mark.parametrize(
    "file",
    [
        (SAVED / "password.pdf").read_bytes(),
        b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"),
        package({"mimetype": "", "encrypted-package": bytes(99)}),
        package({"mimetype": "", "content.xml": bytes(range(256))}),
        package({"mimetype": "", "META-INF/container.xml": "", "1.xhtml": bytes(range(256))}),
        with_password(docx(OK_TEXT)),
    ],
    ids=["pdf", "word", "open document", "older open document", "epub", "zip"],
)
def test_an_encrypted_file_is_named(file):
    with pytest.raises(Unreadable, match="encrypted"):
        read(file, DOCX)


def test_limits(monkeypatch):
    laughs = '<!DOCTYPE d [<!ENTITY a "ha">]><d><p>&a;</p></d>'
    for damaged in (
        package({"content.xml": laughs}),
        docx(OK_TEXT)[:-30],
        pdf(OK_TEXT).replace(b"Root", b"Toor"),
    ):
        with pytest.raises(Unreadable, match="damaged"):
            read(damaged)
    monkeypatch.setattr(packages, "MOST_MARKUP", 2**20)
    with pytest.raises(TooLarge, match="1 MB"):
        read(docx("a" * 2**20))


def test_other_files_are_not_documents():
    assert kind_of("application/zip", package({"notes.txt": "hello"})) is None
    assert read(package({"_rels/.rels": "", "lib/a.dll": bytes(99)})).text == ""
    assert kind_of("text/plain", b"%PDF-1.7 is a format") is Kind.TEXT
    assert "a format" in read(b"%PDF-\xff is a format", "text/plain").text


@hypothesis.given(
    st.sampled_from(WRITERS), st.lists(st.tuples(st.integers(0), st.integers(0, 255)), max_size=4)
)
def test_a_damaged_file_is_read_or_refused_by_name(write, changes):
    file = bytearray(write(OK_TEXT))
    for place, byte in changes:
        file[place % len(file)] = byte
    with contextlib.suppress(TooLarge, Unreadable):
        assert isinstance(read_page(Content(Kind.DOCUMENT, body=bytes(file))).text, str)
