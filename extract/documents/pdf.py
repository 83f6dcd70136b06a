"""PDF, read by PDFium, which is also Chromium's viewer."""

import contextlib
import io
import math
import re
from collections.abc import Iterator
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from poesia.core.errors import Unreadable
from poesia.extract.documents.sampling import MOST_PICTURES, spread

MOST_PAGES, PAGES_FOR_PICTURES = 1000, 24
SMALLEST_SIDE, LONGEST_SIDE, MOST_PIXELS = 64, 1024, 25_000_000
MID_SENTENCE, FULL, FULL_AT_A_STOP = 0.5, 0.85, 1.0  # shares of the longest line
SENTENCE_END = re.compile(r"[.!?…][\"'”’»)]?$")
BROKEN_WORD = re.compile("[\x02\xad\ufffe] ?")  # PDFium's marks for a hyphen at the end of a line


def read_pdf(file: bytes) -> tuple[list[str], list[bytes]]:
    """Its paragraphs, and its largest pictures as files."""
    try:
        with contextlib.closing(pdfium.PdfDocument(file)) as document:
            numbers = range(len(document))
            paragraphs = [
                each for n in spread(numbers, MOST_PAGES) for each in _paragraphs(_text(document, n))
            ]
            return paragraphs, list(_pictures([document[n] for n in spread(numbers, PAGES_FOR_PICTURES)]))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("it is encrypted") from error
        if b"endstream" in file:  # a more forgiving viewer may show its pages
            raise Unreadable("it is a damaged PDF") from error
        return [], []


def _text(document: pdfium.PdfDocument, number: int) -> str:
    with contextlib.closing(document[number]) as page:
        return str(page.get_textpage().get_text_range())


def _paragraphs(text: str) -> list[str]:
    """A PDF has only lines, so the paragraphs are worked out from where those break."""
    lines = [line.strip() for line in text.splitlines()]
    width = max((len(piece) for line in lines for piece in BROKEN_WORD.split(line)), default=0)
    joined = "".join(
        line + (" " if _goes_on(line, following, width) else "\n")
        for line, following in pairwise([*lines, ""])
    )
    return BROKEN_WORD.sub("", joined).splitlines()


def _goes_on(line: str, following: str, width: int) -> bool:
    """Whether it broke only because the next word would not fit. Letters differ in width."""
    line = BROKEN_WORD.split(line)[-1]
    needed = len(line) + 1 + len(following.partition(" ")[0])
    if following[:1].islower():
        return needed > MID_SENTENCE * width
    return needed > (FULL_AT_A_STOP if SENTENCE_END.search(line) else FULL) * width


def _pictures(pages: list[pdfium.PdfPage]) -> Iterator[bytes]:
    found = [image for page in pages for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    # By size and length, so that a logo or background on every page counts once.
    distinct = {
        (math.prod(size), raw.FPDFImageObj_GetImageDataRaw(image, None, 0)): image
        for image in found
        if min(size := image.get_px_size()) >= SMALLEST_SIDE
    }
    for (pixels, _), image in sorted(distinct.items(), reverse=True)[:MOST_PICTURES]:
        if image.get_filters() == ["DCTDecode"]:  # a JPEG file, which the picture filters can decode small
            yield bytes(image.get_data())
        elif pixels <= MOST_PIXELS:
            with contextlib.suppress(pdfium.PdfiumError):  # the viewer leaves a blank too
                picture = image.get_bitmap().to_pil().convert("RGB")
                picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
                picture.save(saved := io.BytesIO(), "JPEG", quality=90)
                yield saved.getvalue()
