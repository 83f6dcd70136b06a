"""A quick refusal of markup so dense that its tree would fill the memory, or so deep that parsing it would
take quadratic time.

It is an estimate from the tags alone. What slips past it meets the worker's limits of time and memory.
"""

import itertools
import re

from poesia.core.errors import TooLarge

MAX_ELEMENTS = 200_000
MAX_DEPTH = 4096  # browsers stop nesting at 512
CONTAINERS = "div|section|article|blockquote|center|ul|ol|dl|table"
OTHERS_WEIGHT = 1 / 8  # flat pages leave a <font> open in every cell, and the parser closes it
SELF_ENDING = (
    "area|base|br|col|colgroup|dd|dt|embed|frame|hr|img|input|li|link|meta|option|p|param|source|"
    "tbody|td|th|thead|tr|track|wbr"
)
# Inside scripts, closing tags are escaped.
NESTING_TAG = re.compile(
    rf"<(\\?/)?(?!(?:{SELF_ENDING})[\s/>])(?:({CONTAINERS})\b|[a-z])[^<>]*+(?<!/)>", re.IGNORECASE
)


def refuse_outsize_tree(markup: str) -> None:
    if (tags := markup.count("<")) <= 2 * MAX_DEPTH:
        return
    if tags - markup.count("</") > MAX_ELEMENTS:
        raise TooLarge(f"it has more than {MAX_ELEMENTS:,} elements")
    steps = (
        (-1 if closing else 1) * (1 if container else OTHERS_WEIGHT)
        for closing, container in NESTING_TAG.findall(markup)
    )
    if max(itertools.accumulate(steps), default=0) > MAX_DEPTH:
        raise TooLarge(f"its elements are nested more than {MAX_DEPTH} deep")
