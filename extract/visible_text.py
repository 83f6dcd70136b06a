"""A parsed page's text, broken where a browser would break it."""

from selectolax.lexbor import LexborNode

INLINE = frozenset(
    """
    a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q s samp small span strike
    strong sub sup time tspan tt u var wbr
    """.split()
)
UNSEEN = frozenset({"script", "style", "-comment"})
BLOCK_END = "\0"  # the HTML parser never leaves one in a text


def blocks_of_text(root: LexborNode) -> list[str]:
    pieces: list[str] = []
    later: list[LexborNode | str | None] = [root]  # no recursion, since pages nest deeper than Python may
    while later:
        node = later.pop()
        if isinstance(node, str):
            pieces.append(node)
            continue
        while node is not None:
            tag, following = node.tag, node.next
            if tag == "-text":
                pieces.append(node.text_content or "")
            elif tag not in UNSEEN:
                later.append(following)
                if tag not in INLINE:
                    pieces.append(BLOCK_END)
                    later.append(BLOCK_END)
                elif following is not None and _stands_apart(node) and _stands_apart(following):
                    later.append(" ")
                following = node.first_child
            node = following
    return "".join(pieces).split(BLOCK_END)


def _stands_apart(node: LexborNode) -> bool:
    """Style sheets set such neighbours apart, as in a menu, though no space lies between them."""
    return node.tag == "a" or (node.tag == "span" and "class" in node.attrs)
