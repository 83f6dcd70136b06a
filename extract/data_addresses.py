"""The files that a page carries inside itself as `data:` addresses, wherever in its source they stand."""

import base64
import html
import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote_to_bytes

from poesia.core.errors import TooLarge

MAX_NESTING = 4  # an SVG inside an SVG inside a page
# Two patterns that each begin with a literal are searched many times faster than one that does not.
SCHEMES = (
    re.compile(r":(?<=[dD][aA][tT][aA]:)"),
    re.compile(r"data(?:%3[aA]|&#0*58;|&#[xX]0*3[aA];|&colon;|\\+(?:x|u00)3[aA])"),
)
# Browsers go by the bytes, so base64 of any stated type may be a picture. Whatever is caught past the
# address's real end does no harm: decoders stop at the end of the picture.
ADDRESS = re.compile(r'(?:\s*image|[^"<>,]{0,200}?base64)[^"<>]*', re.IGNORECASE)
SCRIPT_ESCAPE = re.compile(r"\\++(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([nrt])|(?=.)|$)", re.DOTALL)
BASE64 = re.compile(rb"[A-Za-z0-9+/\s]*")
MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


def embedded_files(source: str, depth: int = 0) -> Iterator[bytes]:
    """Embedded markup, such as SVG, is replaced by the files that it embeds in turn."""
    if depth > MAX_NESTING:
        raise TooLarge(f"its data: addresses are nested more than {MAX_NESTING} deep")
    starts = sorted(match.end() for scheme in SCHEMES for match in scheme.finditer(source))
    matches = (ADDRESS.match(source, start, end) for start, end in pairwise([*starts, len(source)]))
    for address in dict.fromkeys(match[0] for match in matches if match):
        file = _contents(address)
        if MARKUP.match(file):
            yield from embedded_files(file.decode(errors="replace"), depth + 1)
        elif file:
            yield file


def _contents(address: str) -> bytes:
    unescaped = html.unescape(SCRIPT_ESCAPE.sub(_script_character, _without_long_numbers(address)))
    header, _, payload = unquote_to_bytes(unescaped.encode(errors="replace")).partition(b",")
    if not header.rstrip().lower().endswith(b"base64"):
        return payload
    run = BASE64.match(payload)
    digits = b"".join(run[0].split()) if run else b""
    # One digit left over holds no whole byte.
    digits = digits[:-1] if len(digits) % 4 == 1 else digits
    return base64.b64decode(digits + b"=" * (-len(digits) % 4))


def _without_long_numbers(address: str) -> str:
    """`html.unescape` raises on a character reference of thousands of digits."""
    return re.sub(r"&#0*(\d{1,8})\d*", r"&#\1", address)


def _script_character(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return " " if escape[3] else ""
