"""Where the text of HTML stands in its source.

The parser gives no positions, so each stretch of text is first marked with its own, and parsed with it.
"""

import html
import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

from poesia.extract.markup import parse
from poesia.extract.segments import Notice, Run, Segment
from poesia.extract.visible_text import blocks_of_text

# What may stand before text, which `re` finds quickly, then the text.
TEXT = re.compile(
    r"[>\[](?:(?<=>)|(?<=<!\[CDATA\[))(?=\s*+(?:[^<]|<[^a-zA-Z/!?]))"
    r"((?:[^<>\]]++|\](?!\]>)|<(?![a-zA-Z/!?]))*+)(?=(>?))"
)
MARK = re.compile("\ufdd1([0-9]+):([0-9]+)\ufdd2")
FOREIGN = re.compile("[\ufdd1\ufdd2\udc80-\udcff]")
# What a pupil could save back or run is never changed.
FIELDS = "textarea, [contenteditable]:not([contenteditable=false i])"
FIXED = f"{FIELDS}, option, code"
NO_LINKS = "title, a, button, svg, math, label, summary"
TAG = re.compile(r"""<[a-zA-Z](?:[^<>"']++|"[^"]*+"|'[^']*+')*+>""")
ATTRIBUTE = re.compile(r"""\s([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
SHOWN = re.compile(r"\s(?:alt|title|content|placeholder|label|aria-label)\s*+=", re.IGNORECASE)
FRAMED = re.compile(r"\ssrcdoc\s*+=", re.IGNORECASE)
NOT_ASCII = re.compile("[^\0-\x7f\udc80-\udcff]")


def segments(source: str, prepare: Callable[[str], str] = str) -> Iterator[Segment]:
    """`prepare` turns the source into HTML."""
    root = parse(prepare(TEXT.sub(_marked, FOREIGN.sub("?", f">{source}"))[1:]))
    fixed, unlinkable = _marks_in(root, FIXED), _marks_in(root, NO_LINKS)
    for block in blocks_of_text(root):
        if len(parts := MARK.split(block)) > 1:
            runs = []
            for start, end, parsed in zip(
                map(int, parts[1::3]), map(int, parts[2::3]), parts[3::3], strict=True
            ):
                runs.append(Run(start, start if start in fixed else end, html.unescape(source[start:end])))
                if parsed[-1:].isspace():  # perhaps from between two tags
                    runs.append(Run(0, 0, " "))
            can_link = unlinkable.isdisjoint(run.start for run in runs)
            yield Segment(runs, escape, _as_link if can_link else None)
    yield from (Segment([run], escape) for run in attributes(source, SHOWN))
    for run in attributes(source, FRAMED) if "srcdoc" in source else ():
        yield Segment([run], escape, inner=segments)


def attributes(source: str, wanted: re.Pattern[str]) -> Iterator[Run]:
    """The values of those whose start, from the space before their name, is `wanted`."""
    for tag in TAG.finditer(source):
        for found in ATTRIBUTE.finditer(source, *tag.span()) if wanted.search(tag[0]) else ():
            if wanted.match(found[0]):
                value = found.lastindex or 0
                yield Run(*found.span(value), html.unescape(found[value]))


def field_text(source: str) -> tuple[set[str], list[str]]:
    """The values of its inputs, and the lines in its editors."""
    root = parse(FOREIGN.sub("?", source))
    values = {node.attrs.get("value") or "" for node in root.css("input[value]")}
    return values, [line for node in root.css(FIELDS) for line in node.text().splitlines()]


def escape(text: str) -> str:
    """In ASCII, which every charset has."""
    return NOT_ASCII.sub(lambda found: f"&#{ord(found[0])};", html.escape(text))


def _marked(text: re.Match[str]) -> str:
    """The text was found in the source with one character put before it."""
    return f"{text[0][0]}\ufdd1{text.start(1) - 1}:{text.end(2) - 1}\ufdd2{text[1]}"


def _as_link(notice: Notice) -> str:
    return f'<a href="{escape(notice.link)}" target="_blank"><i>{escape(notice.text)}</i></a>'


def _marks_in(root: LexborNode, selector: str) -> set[int]:
    return {int(start) for node in root.css(selector) for start, _ in MARK.findall(node.text())}
