"""The sentences inside JSON, without its keys, identifiers and code.

Strings are picked out rather than parsed: apps also send JSON lines, guard prefixes and cut-off replies.
"""

import html
import json
import re
from collections.abc import Callable, Iterator
from functools import partial

from poesia.extract import markup_segments, text
from poesia.extract.markup import add_markup
from poesia.extract.page import Page
from poesia.extract.segments import Locate, Run, Segment

STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"|\\?\Z)(\s*+:)?', re.DOTALL)
# Most strings are keys and identifiers, with no space, escape or other alphabet. It passes over those.
WORDY_STRING = re.compile(rf'(?:[^"]*+"[!#-\[\]-\x7f]*+")*+[^"]*+(?:{STRING.pattern}|\Z)', re.DOTALL)
ANY_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)', re.DOTALL)
TOKEN = re.compile(rf"{STRING.pattern}|[\[\]{{}},]", re.DOTALL)
# React ends a row with a newline, or states its length in bytes: T is a long string, and the rest are binary.
REACT_ROW = re.compile(rb"[0-9a-f]++:([A-Za-z])([0-9a-f]{1,8}),|[^\n]*+\n*+")
REACT_START = re.compile(r'[0-9a-f]*+:(?:[A-Z]{0,2}[\[{"]|T[0-9a-f]++,)')
LENGTH_FIRST = re.compile(r"(?:\)\]\}'\s*+)?\d++\r?\n\[")  # Google's channels count each message's characters
BARE_WORDS = re.compile(r"\w \w|[^\x00-\x7f]")  # never outside the strings of JSON
PROSE_START = re.compile(r"""[\s#*]*+(?!typeof )[^\W\d][^\s"{\[(:]*+\s++\w""")  # whatever the type says
MARKUP = re.compile(r"</[a-zA-Z]\w*>|<br|<img ")
CODE_MARK = re.compile(r"[{}=;_|\\/]")
ADDRESS = re.compile(r"https?://\S+")
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|\w\w+")  # Thai, Japanese and Chinese have no spaces
CODE_KEYS = {"code", "command", "diff", "patch", "script", "source", "sql"}  # read, but never changed
MIN_WORDS = 3
MAX_DEPTH = 3  # of JSON inside JSON strings
_decode = json.JSONDecoder(strict=False).decode


def read(page: Page) -> None:
    if PROSE_START.match(page.source):
        text.read(page)
    add_markup(page, prose_in(page.source))


def read_react(page: Page) -> None:
    add_markup(page, prose_in(_rows_as_json(page.source).encode(errors="replace").decode()))


def prose_in(*sources: str, depth: int = 0) -> str:
    """As HTML, because many of the strings are."""
    paragraphs = []
    for literal in dict.fromkeys(
        each
        for source in sources
        for each, is_key in WORDY_STRING.findall(source)
        if not is_key and (" " in each or "\\u" in each or not each.isascii())
    ):
        string = _unescape(literal)
        if depth < MAX_DEPTH and (REACT_START.match(string) or _is_json(string)):
            paragraphs.append(
                prose_in(string if _is_json(string) else _rows_as_json(string), depth=depth + 1)
            )
        elif MARKUP.search(string):
            paragraphs.append(_contained(string))
        elif _is_prose(string):
            paragraphs += (f"<p>{html.escape(html.unescape(line))}</p>" for line in string.splitlines())
    return "".join(paragraphs)


def segments(
    source: str, depth: int = 0, is_flight: bool = False, by_line: bool = True, keeps_size: bool = False
) -> Iterator[Segment]:
    """Each string's path is its key, and its place in any arrays below that."""
    size = _characters if keeps_size or LENGTH_FIRST.match(source) else None
    path: list[str | int] = []
    for token in TOKEN.finditer(source):
        if token[1] is None:
            _step(path, token[0])
        elif token[2]:
            path[-1:] = [token[1]]
        elif token[1] and CODE_KEYS.isdisjoint(path[-2:]):
            string = _unescape(token[1])
            inner = _inner(string, depth, is_flight, by_line)
            if string != token[1] or "\\" not in string:  # else it is no JSON string, and is left alone
                run, escape = Run(*token.span(1), string), partial(_escape, like=token[1])
                yield Segment([run], escape, inner=inner, path=_joined(path), size=size)


def react_segments(source: str, depth: int = 0) -> Iterator[Segment]:
    for start, end, is_long_string in _rows(source):
        inner = _sized_lines if is_long_string else partial(segments, depth=depth)
        yield Segment([Run(start, end, source[start:end])], inner=inner)


def _inner(string: str, depth: int, is_flight: bool, by_line: bool) -> Locate | None:
    if depth < MAX_DEPTH and _is_json(string):
        return partial(segments, depth=depth + 1, by_line=by_line)
    if depth < MAX_DEPTH and REACT_START.match(string):
        return partial(react_segments, depth=depth + 1)
    if is_flight:  # it continues a row whose length was stated earlier
        return _sized_lines
    if MARKUP.search(string):
        return markup_segments.segments
    return text.segments if by_line and "\n" in string else None


def _sized_lines(source: str) -> Iterator[Segment]:
    locate: Callable[[str], Iterator[Segment]] = (
        markup_segments.segments if MARKUP.search(source) else text.segments
    )
    return (segment._replace(size=_bytes) for segment in locate(source))


def _step(path: list[str | int], mark: str) -> None:
    if mark in "[{":
        path.append(0 if mark == "[" else "")
    elif mark != ",":
        del path[-1:]
    elif path and isinstance(path[-1], int):
        path[-1] += 1


def _joined(path: list[str | int]) -> str:
    last_key = max((place for place, step in enumerate(path) if isinstance(step, str)), default=len(path) - 1)
    return "/".join(map(str, path[last_key:])) or "/"


def _rows(source: str) -> Iterator[tuple[int, int, bool]]:
    """Where each of React's rows stands, and whether it is a long string. Those come without quotes."""
    body, start, characters = source.encode(errors="surrogateescape"), 0, 0
    while start < len(body) and (row := REACT_ROW.match(body, start)):
        end = row.end() + int(row[2] or b"0", 16)
        length = len(body[start:end].decode(errors="surrogateescape"))
        if row[1] in (None, b"T"):
            yield characters + (len(row[0]) if row[1] else 0), characters + length, bool(row[1])
        start, characters = end, characters + length


def _rows_as_json(source: str) -> str:
    return ",".join(
        json.dumps(source[start:end], ensure_ascii=False) if is_long_string else source[start:end]
        for start, end, is_long_string in _rows(source)
    )


def _is_json(string: str) -> bool:
    if string.startswith("[["):  # as a wiki's links do
        return not BARE_WORDS.search(ANY_STRING.sub("", string))
    return string.startswith(('{"', '["', "[{"))


def _unescape(literal: str) -> str:
    if "\\" not in literal:
        return literal
    try:
        string: str = _decode(f'"{literal}"')
    except json.JSONDecodeError:
        return literal
    return string.encode(errors="replace").decode()


def _escape(string: str, like: str) -> str:
    """It brings in nothing that the literal did without: that may stand in a script, or in single quotes."""
    escaped = json.dumps(string, ensure_ascii=like.isascii())[1:-1]
    for risky in (each for each in ("<", "</", "</script", "<!--", "'") if each not in like):
        escaped = escaped.replace(risky, f"\\u{ord(risky[0]):04x}{risky[1:]}")
    return escaped


def _bytes(source: str) -> int:
    return len(source.encode(errors="surrogateescape"))


def _characters(source: str) -> int:
    """As JavaScript counts them."""
    return len(source.encode("utf-16-le", "surrogatepass")) // 2


def _contained(markup: str) -> str:
    """Whatever one string leaves open must not hide the next."""
    return f"<div>{markup}<!--'\"--></script></style></textarea></title></template></div>"


def _is_prose(string: str) -> bool:
    string = ADDRESS.sub("", string)
    words = len(WORD.findall(string))
    return words >= MIN_WORDS and len(CODE_MARK.findall(string)) * 3 < words
