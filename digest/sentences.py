"""A text's whole sentences. A doubtful full stop ends none: two joined read better than half of one."""

import re
from collections.abc import Iterator

BREAK = re.compile(
    r"""(?<=[.!?…])(?: ?[»”"’)])* +(?=[^\Wa-zà-ÿ\d]|[«“"‘¿¡])"""
    r"|(?<=[a-zà-ÿ\d»”)][.!?])(?=[A-ZÀ-Þ][a-zà-ÿ ]|[«“¿¡])"  # some feeds join paragraphs with no space
)
# An initial, a short word with a capital ("Gen.", "UU."), or one of the few that have none.
ABBREVIATION = re.compile(r"\b(?:\w|[A-ZÀ-Þ]\w{1,3}|vs|on|avv|dott|ing|prof|sen|sig|art|etc|ecc)\.$")
WHOLE = re.compile(r"""[«“"‘¿¡(— ]*[^\Wa-zà-ÿ].*(?<![.…])[.!?](?: ?[»”"’)])*""")
PAIRS = (("«", "»"), ("“", "”"), ("(", ")"))


def sentences(text: str) -> list[str]:
    """Without headings, captions' credits, and teasers that break off."""
    found = (sentence for line in text.splitlines() for sentence in _split(line.strip()))
    return list(dict.fromkeys(each for each in found if WHOLE.fullmatch(each) and _is_closed(each)))


def _split(line: str) -> Iterator[str]:
    start = 0
    for gap in BREAK.finditer(line):
        sentence = line[start : gap.end()].rstrip()
        if _is_closed(sentence) and not ABBREVIATION.search(sentence[-8:]):
            yield sentence
            start = gap.end()
    yield line[start:]


def _is_closed(text: str) -> bool:
    return text.count('"') % 2 == 0 and all(text.count(left) == text.count(right) for left, right in PAIRS)
