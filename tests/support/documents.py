"""Small documents of each format, made from lines of text and JPEG files."""

import io
import textwrap
import zipfile
import zlib
from itertools import batched
from xml.sax.saxutils import escape

from PIL import Image

PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
LINE_LENGTH, PAGE_LINES = 90, 50


def pdf(text, pictures=(), padding=b""):
    """In Helvetica, wrapped into lines and pages. Letters that Windows-1252 lacks are left out."""
    lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, LINE_LENGTH)]
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        None,
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]

    def add(head, stream=None):
        objects.append(
            b"<<%s>>" % head
            if stream is None
            else b"<<%s/Length %d>>stream\n%s\nendstream" % (head, len(stream), stream)
        )
        return len(objects)

    def add_page(drawing, resources=b""):
        content = add(b"/Filter/FlateDecode", zlib.compress(drawing))
        head = (
            b"/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents %d 0 R/Resources<</Font<</F 3 0 R>>%s>>"
        )
        return b"%d 0 R" % add(head % (content, resources))

    pages = []
    for batch in batched(lines or [""], PAGE_LINES):
        shown = b"".join(b"<%s>'" % line.encode("cp1252", "ignore").hex().encode() for line in batch)
        pages.append(add_page(b"BT/F 10 Tf 15 TL 50 800 Td%s ET" % shown))
    for file in pictures:
        picture = Image.open(io.BytesIO(file))
        head = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceRGB/BitsPerComponent 8" % picture.size
        if picture.format == "JPEG":
            number = add(head + b"/Filter/DCTDecode", file)
        else:
            number = add(head + b"/Filter/FlateDecode", zlib.compress(picture.convert("RGB").tobytes()))
        pages.append(add_page(b"400 0 0 400 50 50 cm/I Do", b"/XObject<</I %d 0 R>>" % number))
    add(b"", padding)
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(pages), b" ".join(pages))
    file, table = bytearray(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"), b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    ending = b"xref\n0 %d\n%strailer<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(file + ending % (len(objects) + 1, table, len(objects) + 1, len(file)))


def package(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def docx(text, pictures=()):
    """Each paragraph is cut into two runs, as editing leaves it."""
    body = _each(text, "<w:p><w:r><w:t>{}</w:t></w:r><w:r><w:t>{}</w:t></w:r></w:p>")
    files = {
        "[Content_Types].xml": "<Types/>",
        "word/document.xml": f'<w:document xmlns:w="w">{body}</w:document>',
    }
    return package(files | _named("word/media", pictures))


def pptx(text, pictures=()):
    body = _each(text, "<a:p><a:r><a:t>{}</a:t></a:r><a:r><a:t>{}</a:t></a:r></a:p>")
    files = {"_rels/.rels": "<R/>", "ppt/slides/slide1.xml": f'<p:sld xmlns:p="p" xmlns:a="a">{body}</p:sld>'}
    return package(files | _named("ppt/media", pictures))


def odt(text, pictures=()):
    body = _each(text, "<text:p>{}<text:span>{}</text:span></text:p>")
    files = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": f'<d xmlns:text="t">{body}</d>',
    }
    return package(files | _named("Pictures", pictures))


def epub(text, pictures=()):
    chapter = f"<html><head><title/></head><body>{_each(text, '<p>{}<i>{}</i></p>')}</body></html>"
    files = {"mimetype": "application/epub+zip", "META-INF/container.xml": "<c/>", "book/1.xhtml": chapter}
    return package(files | _named("book", pictures))


def _each(text, paragraph):
    lines = ("".join(filter(str.isprintable, " ".join(line.split()))) for line in text.splitlines())
    return "".join(paragraph.format(escape(line[:9]), escape(line[9:])) for line in lines)


def _named(folder, pictures):
    return {f"{folder}/{number}.jpg": picture for number, picture in enumerate(pictures)}
