"""Cuts a page's text into passages, the unit that the text filters judge."""

import re

SHORTEST, LONGEST = 24, 240
PASSAGE = re.compile(
    rf"""(?=\S)(?:
        .{{{SHORTEST}}}[^\n]{{0,{LONGEST - SHORTEST}}}+(?=\n|\Z)  # a line; short ones are joined
      | .{{{SHORTEST},{LONGEST}}}[.!?…。](?=\s)  # whole sentences
      | .{{1,{LONGEST}}}(?=\s|\Z)  # whole words
      | .{{1,{LONGEST}}}
    )""",
    re.DOTALL | re.VERBOSE,
)

type Bounds = list[tuple[int, int]]


def passage_bounds(text: str) -> Bounds:
    """Every character but white space is in exactly one passage."""
    return [passage.span() for passage in PASSAGE.finditer(text)]


def passages(text: str) -> list[str]:
    return PASSAGE.findall(text)
