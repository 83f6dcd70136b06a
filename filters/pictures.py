"""The pictures in a document: itself, or those that it embeds."""

import re
from collections.abc import Iterator
from itertools import chain

from poesia.core.content import Kind
from poesia.core.errors import Unreadable
from poesia.core.media import is_picture
from poesia.extract.data_addresses import embedded_files
from poesia.extract.picture_files import PixelBudget, decode_frames
from poesia.extract.picture_views import views_of
from poesia.filters.document import Document
from poesia.models.pictures import Pixels

WITH_PICTURES = frozenset({Kind.PICTURE, Kind.PAGE, Kind.DATA, Kind.DOCUMENT})
MOST_KEPT = 8 * 2**20  # bytes of pixels that the next filter need not decode again
# Files that some browser may show even though Pillow refused them.
MAY_BE_SHOWN = re.compile(
    rb"""
      \xff\xd8\xff .* \xff[\xc0-\xc2]\x00[\x0b\x11\x14]\x08  # JPEG with a frame header
    | \x89PNG .{8} IHDR .* IDAT                              # PNG with pixel data
    | RIFF .{4} WEBPVP8X .* ANMF                             # animated WebP
    | .{4} ftyp (?:hei|hev|mif1|msf1)                        # HEIC
    | \xff\x0a | \x00\x00\x00\x0c (?:JXL|jP)                 # JPEG XL, JPEG 2000
    """,
    re.DOTALL | re.VERBOSE,
)


def pictures_in(document: Document) -> Iterator[list[Pixels]]:
    """The views of each picture, one picture at a time to spare memory. Icons are left out."""
    if document.pictures is not None:
        yield from document.pictures
        return
    kept, size = [], 0
    for views in _decoded(document):
        size += sum(view.nbytes for view in views)
        if size <= MOST_KEPT:
            kept.append(views)
        yield views
    if size <= MOST_KEPT:
        document.pictures = kept


def _decoded(document: Document) -> Iterator[list[Pixels]]:
    budget = PixelBudget()
    embedded = document.content.kind is not Kind.PICTURE
    # An <img> shows a picture even if its server calls it a page.
    body = document.content.body
    itself = [body] if not embedded or is_picture(body) else []
    for file in filter(None, chain(itself, document.page.pictures, embedded_files(document.page.source))):
        try:
            if views := list(views_of(decode_frames(file, budget))):
                yield views
        except Unreadable:
            # A font, or a picture that is broken in every browser, is no reason to refuse a page.
            if not embedded or MAY_BE_SHOWN.match(file):
                raise
