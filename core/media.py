"""Which kind of content a body is, from its declared type and its first bytes together."""

import re
from functools import lru_cache

from poesia.core.content import Kind

SNIFF_SIZE = 1024
PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP|....ftyp(avi[fs]|mif1|hei[cx])"
    rb"|BM....\0\0\0\0|\0\0[\1\2]\0[\1-\x20]\0...\0|II[*+]\0|MM\0[*+]",
    re.DOTALL,
)
# A ZIP archive is known by the name of its first file, which follows 26 bytes of fields.
DOCUMENT_START = re.compile(
    rb"\s*%PDF-|PK\x03\x04.{26}(mimetype|\[Content_Types]|(_rels|docProps|customXml|word|ppt|OEBPS|Configurations2)/"
    rb"|(content|styles|meta|settings)\.xml|META-INF/(container|manifest)\.xml)",
    re.DOTALL,
)
DOCUMENTS = re.compile(
    r"application/((x-)?pdf|epub\+zip|vnd\.oasis\.opendocument\.(text|presentation|graphics|spreadsheet)"
    r"|vnd\.openxmlformats-officedocument\.(wordprocessingml|presentationml)\.\w+)"
)
MARKUP_START = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(!doctype\s+(html|svg)|!--|"
    rb"(html|head|body|script|iframe|h1|div|font|table|a|style|title|meta|b|br|p|svg)[\s>])",
    re.IGNORECASE,
)
CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))
UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w.+*-]+/[\w.+*-]+)")
# A browser guesses at these, as it does when no type is given.
VAGUE = {"unknown/unknown", "application/unknown", "*/*", "multipart/x-mixed-replace", "multipart/byteranges"}
PAGES = {"text/html", "text/xml", "text/xsl", "application/xml", "multipart/related"}
MACHINE_TEXT = re.compile(r"text/(css|csv|tab-separated-values|event-stream|.*script.*)")
# Besides JSON, the forms in which Next.js and Remix send their pages.
DATA = re.compile(r".*[/+-](nd)?json(l|-seq|\+protobuf)?|text/x-(component|script)")
# Pictures for editing or mapping programs: a browser offers to save them. Safari does show TIFF.
UNSHOWN_PICTURES = re.compile(
    r"image/(vnd\.(?!microsoft\.icon).*|x-(adobe|corel|xcf|eps|exr).*|ktx2?|(x-)?([ew]m[fz]|cdr|dng)"
    r"|x-(canon|epson|fuji|kodak|minolta|nikon|olympus|panasonic|pentax|samsung|sigma|sony|dcraw|raw).*)"
)


@lru_cache(maxsize=256)
def declared_kind(content_type: str) -> Kind | None:
    """Of repeated headers, the one that asks for the closest reading counts."""
    kinds = {_kind_of_type(name) for name in _types(content_type)}
    return next((kind for kind in Kind if kind in kinds), None)


@lru_cache(maxsize=256)
def is_vague(content_type: str) -> bool:
    return all(name in VAGUE for name in _types(content_type))


def kind_of(content_type: str, start: bytes) -> Kind | None:
    """None for what no filter reads: downloads, video, scripts, style sheets."""
    declared = declared_kind(content_type)
    if declared is Kind.PAGE and "html" in content_type.lower():
        return declared  # a browser shows it as a page whatever its first bytes are
    if is_picture(start):
        return Kind.PICTURE
    is_shown_as_text = declared in (Kind.PAGE, Kind.TEXT, Kind.DATA) and _is_utf_8(start)
    if DOCUMENT_START.match(start) and not is_shown_as_text:
        return Kind.DOCUMENT
    if declared in (Kind.PAGE, Kind.TEXT):
        return None if declared is Kind.TEXT and _is_mislabelled_file(content_type, start) else declared
    if MARKUP_START.match(start.replace(b"\0", b"")) and "script" not in content_type:
        return Kind.PAGE
    if is_vague(content_type) and not is_binary(start):
        return Kind.PAGE if b"<" in start or start.isspace() else Kind.TEXT
    return declared


def is_picture(start: bytes) -> bool:
    """By its signature, whatever the headers claim."""
    return bool(PICTURE_START.match(start))


def is_binary(start: bytes) -> bool:
    """A stray control byte does not make it so: one in nine random bytes is one."""
    controls = len(start) - len(start.translate(None, CONTROL_BYTES))
    return controls * 20 > len(start) and not start.startswith(UTF_16_MARKS)


def _is_mislabelled_file(content_type: str, start: bytes) -> bool:
    """Servers call unknown files text/plain; browsers notice, and save them."""
    return is_binary(start) and not _is_utf_8(start) and "utf-16" not in content_type.lower()


def _is_utf_8(start: bytes) -> bool:
    return b"\0" not in start and "\ufffd" not in start.decode(errors="replace")[:-1]


def _types(content_type: str) -> list[str]:
    return MEDIA_TYPE.findall(content_type.lower())


def _kind_of_type(name: str) -> Kind | None:
    if name in PAGES or (name.endswith("+xml") and name != "application/dash+xml"):
        return Kind.PAGE
    if DATA.fullmatch(name):
        return Kind.DATA
    if DOCUMENTS.fullmatch(name):
        return Kind.DOCUMENT
    if name.startswith("image/") and not UNSHOWN_PICTURES.fullmatch(name):
        return Kind.PICTURE
    if name.startswith("text/") and not MACHINE_TEXT.fullmatch(name):
        return Kind.TEXT
    return None
