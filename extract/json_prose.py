"""The sentences inside a JSON reply, without its keys, identifiers and code."""

import html
import json
import re

# Strings are picked out rather than parsed: apps also send JSON lines, guard prefixes and cut-off replies.
STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"|\\?\Z)(\s*+:)?', re.DOTALL)
# React ends a row with a newline, or states its length in bytes: T is a long string, and the rest are binary.
REACT_ROW = re.compile(rb"[0-9a-f]++:([A-Za-z])([0-9a-f]{1,8}),|[^\n]*+\n*+")
BARE_WORDS = re.compile(r"\w \w|[^\x00-\x7f]")  # never outside the strings of JSON
MARKUP = re.compile(r"</[a-zA-Z]\w*>|<br|<img ")
CODE_MARK = re.compile(r"[{}=;_|\\/]")
ADDRESS = re.compile(r"https?://\S+")
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|\w\w+")  # Thai, Japanese and Chinese have no spaces
MIN_WORDS = 3
MAX_DEPTH = 3  # of JSON inside JSON strings
_decode = json.JSONDecoder(strict=False).decode


def prose_in(source: str, depth: int = 0) -> str:
    """As HTML, because many of the strings are."""
    paragraphs = []
    for literal in dict.fromkeys(
        text
        for text, is_key in STRING.findall(source)
        if not is_key and (" " in text or "\\u" in text or not text.isascii())
    ):
        text = _unescape(literal)
        if _is_json(text) and depth < MAX_DEPTH:
            paragraphs.append(prose_in(text, depth + 1))
        elif MARKUP.search(text):
            paragraphs.append(_contained(text))
        elif _is_prose(text):
            paragraphs += (f"<p>{html.escape(html.unescape(line))}</p>" for line in text.splitlines())
    return "".join(paragraphs)


def react_rows_as_json(body: bytes) -> str:
    """Its long strings come without quotes."""
    rows, start = [], 0
    while start < len(body) and (row := REACT_ROW.match(body, start)):
        start = row.end() + int(row[2] or b"0", 16)
        if row[1] == b"T":
            rows.append(json.dumps(body[row.end() : start].decode(errors="replace"), ensure_ascii=False))
        else:
            rows.append(row[0].decode(errors="replace"))
    return ",".join(rows)


def _is_json(text: str) -> bool:
    if text.startswith("[["):  # as a wiki's links do
        return not BARE_WORDS.search(STRING.sub("", text))
    return text.startswith(('{"', '["', "[{"))


def _unescape(literal: str) -> str:
    try:
        text: str = _decode(f'"{literal}"')
    except json.JSONDecodeError:
        return literal
    return text.encode(errors="replace").decode()


def _contained(markup: str) -> str:
    """Whatever one string leaves open must not hide the next."""
    return f"<div>{markup}<!--'\"--></script></style></textarea></title></template></div>"


def _is_prose(text: str) -> bool:
    text = ADDRESS.sub("", text)
    words = len(WORD.findall(text))
    return words >= MIN_WORDS and len(CODE_MARK.findall(text)) * 3 < words
