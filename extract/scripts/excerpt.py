"""The few statements of a long script that decide what it writes, found by pattern and not by parsing.

esprima takes milliseconds a kilobyte, and nearly all of a real page's code has nothing to do with its text.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

# Closing marks are optional, so that no attempt fails and is made again further on.
COMMENT_OR_LITERAL = re.compile(
    r"""(?=["'`/])(?://[^\n]*+|/\*.*?(?:\*/|\Z)"""
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
    r"""|(?:(?<=[(,=:!&|?])|(?<=[,=] ))/(?:[^/\\\n]++|\\.)*+/?)""",
    re.DOTALL,
)
PUNCTUATION = re.compile(r"[()\[\]{},;]|(?<=[\w\"')\]])[ \t\r]*+\n\s*+(?=[\w$])")
RECEIVER = re.compile(r"[\w$.]{0,60}")  # matched backwards
VARIABLE = re.compile(r"(?<![\w$.])[A-Za-z_$][\w$]*+")
ASSIGNMENT = re.compile(
    r"(?<![\w$.])([\w$]++)\s*+(\+?)=(?![=>]|\s*+(?:function\b|async\b|new (?!Array)|[{(!]))"
)
IN_TEMPLATE = re.compile(r"\$\{\s*+([\w$]++)")
CONSTANT = re.compile(r"""["'`]|\d,\s*\d""")

type Piece = tuple[int, int]


def excerpt(code: str, actions: Iterable[int]) -> str:
    """The statements at these positions that draw on a constant, each with the assignments that it uses."""
    outline = _Outline(code)
    statements: list[str] = []
    end = 0
    for position in sorted(actions):
        if position >= end and outline.mask[position] == code[position]:
            receiver = RECEIVER.match(outline.mask[max(position - 60, 0) : position][::-1])
            start, end = position - len(receiver[0] if receiver else ""), outline.end_of(position)
            pieces = [code[slice(*piece)] for piece in (*outline.sources((start, end)), (start, end))]
            if outline.work > 2 * len(code):
                return code
            if any(map(CONSTANT.search, pieces)):
                statements += [f"_{piece}" if piece.startswith(".") else piece for piece in pieces]
    return ";\n".join(statements)


class _Outline:
    def __init__(self, code: str) -> None:
        self._code = code
        self.mask = COMMENT_OR_LITERAL.sub(_blanked, code)
        self.work = 0  # characters passed over

    def end_of(self, start: int) -> int:
        depth, end = 0, len(self.mask)
        for mark in PUNCTUATION.finditer(self.mask, start):
            if depth == 0 and mark[0] not in "([{":
                end = mark.start()
                break
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
        self.work += end - start
        return end

    def sources(self, statement: Piece) -> list[Piece]:
        """Scopes are unknown here, so a variable is taken to hold what it was last given."""
        found: dict[int, int] = {}
        waiting = [statement]
        while waiting and self.work <= 2 * len(self.mask):
            start, end = waiting.pop()
            own = ASSIGNMENT.match(self.mask, start)
            used = VARIABLE.findall(self.mask, own.end() if own and not own[2] else start, end)
            for name in {*used, *IN_TEMPLATE.findall(self._code, start, end)}:
                places = self._assignments.get(name, [])
                earlier = bisect(places, start - 1)
                # A function may use what is set further down.
                for place in places[earlier - 1 : earlier] if earlier else places[:1]:
                    if place not in found and not statement[0] <= place < statement[1]:
                        found[place] = self.end_of(place)
                        waiting.append((place, found[place]))
        return sorted(found.items())

    @cached_property
    def _assignments(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for assignment in ASSIGNMENT.finditer(self.mask):
            places[assignment[1]].append(assignment.start())
        return places


def _blanked(found: re.Match[str]) -> str:
    is_comment = found[0].startswith(("//", "/*"))
    return (" " if is_comment else '"') * len(found[0])
