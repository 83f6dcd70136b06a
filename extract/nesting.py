"""A quick refusal of markup nested so deep that parsing it would take quadratic time.

It is an estimate from the tags alone. What slips past it meets the worker's time limit.
"""

import itertools
import re

from poesia.core.errors import TooLarge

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


def refuse_deep_nesting(markup: str) -> None:
    if markup.count("<") <= 2 * MAX_DEPTH:
        return
    steps = (
        (-1 if closing else 1) * (1 if container else OTHERS_WEIGHT)
        for closing, container in NESTING_TAG.findall(markup)
    )
    if max(itertools.accumulate(steps), default=0) > MAX_DEPTH:
        raise TooLarge(f"its elements are nested more than {MAX_DEPTH} deep")
