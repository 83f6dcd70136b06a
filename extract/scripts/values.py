"""The constants that scripts build, and the built-in functions that they hide them with."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, unquote

GAP = "\ufffc"  # stands in a string for a part that only running the script would give
PERCENT = re.compile(r"%u([0-9a-fA-F]{4})|%([0-9a-fA-F]{2})")


@dataclass(frozen=True)
class Name:
    """Something of the browser's, by its last two steps: `document.write`, `.innerHTML`."""

    owner: str
    name: str


type Value = str | float | list[Value] | Name | None  # None is unknown


def text_of(value: Value) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return value if isinstance(value, str) else GAP


def well_formed(text: str) -> str:
    """JavaScript's strings are UTF-16, and may hold half a character."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def from_char_codes(codes: list[Value]) -> str:
    return "".join(
        chr(int(code)) if isinstance(code, float) and 0 <= code < 0x110000 else GAP for code in codes
    )


def _unescape(text: str) -> str:
    return PERCENT.sub(lambda found: chr(int(found[1] or found[2], 16)), text)


def _atob(text: str) -> str:
    try:
        return base64.b64decode(text + "==").decode("latin-1")
    except ValueError:
        return GAP


def _escape(text: str) -> str:
    """Enough for `decodeURIComponent(escape(atob(...)))`, the usual way to get UTF-8 out of Base64."""
    return GAP.join(quote(part, encoding="latin-1", errors="replace") for part in text.split(GAP))


CONVERTERS: dict[str, Callable[[str], str]] = {
    "atob": _atob,
    "decodeURI": unquote,
    "decodeURIComponent": unquote,
    "escape": _escape,
    "unescape": _unescape,
}


def call_method(owner: Value, method: str, arguments: list[Value], room: int) -> Value:
    """Gives up on a result that would be longer than `room`, before building it."""
    match owner, method, arguments:
        case list(items), "join", [] | [str()]:
            separator = text_of(arguments[0]) if arguments else ","
            parts = [text_of(item) for item in items]
            fits = sum(map(len, parts)) + len(separator) * len(parts) <= room
            return separator.join(parts) if fits else None
        case list(items), "reverse", []:
            return items[::-1]
        case str(text), "split", [str(separator)]:
            return [*(text.split(separator) if separator else text)]
        case str(text), "concat", _:
            return call_method([text, *arguments], "join", [""], room)
        case str(text), "replace", [str(old), str(new)]:
            return text.replace(old, new, 1)
        case str(text), "replaceAll", [str(old), str(new)]:
            return text.replace(old, new) if len(text) + text.count(old) * len(new) <= room else None
        case str(text), "toLowerCase", []:
            return text.lower()
        case str(text), "toString" | "trim" | "valueOf", []:
            return text.strip() if method == "trim" else text
    return None
