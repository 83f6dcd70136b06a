"""Reads HTML as a browser parses it."""

import itertools
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from poesia.core.errors import TooLarge
from poesia.extract.page import Page
from poesia.extract.tree_limits import refuse_outsize_tree
from poesia.extract.visible_text import blocks_of_text

MAX_EMBEDDING = 8  # documents inside srcdoc frames inside documents
DESCRIPTIONS = re.compile(r"((og|twitter|dc)[:.])?(title|description|keywords)")
SHOWN_ATTRIBUTES = {  # each selector is a pass over the page
    "[alt]": ["alt"],
    "[title]:not(link)": ["title"],
    "[placeholder], [label]:is(option, optgroup)": ["placeholder", "label"],
    "input[value]:not([type=hidden i], [type=checkbox i], [type=radio i])": ["value"],
}
TEMPLATE_TAG = re.compile(r"<(/?)template\b", re.IGNORECASE)


def add_markup(page: Page, markup: str) -> None:
    page.add_text(blocks_in(page, markup))


def blocks_in(page: Page, markup: str, depth: int = 0) -> list[str]:
    """Its text. Its tags, links, frames and scripts are noted on the page."""
    if depth > MAX_EMBEDDING:
        raise TooLarge(f"its frames are nested more than {MAX_EMBEDDING} deep")
    root = parse(markup)
    page.metas += (metas := _metas(root))
    page.links += _attributes(root, "a[href], area[href]", "href")
    page.frames += _attributes(root, "iframe[src], frame[src]", "src")
    page.scripts += [script.text() for script in root.css("script:not([src])")]
    framed = [blocks_in(page, inner, depth + 1) for inner in _attributes(root, "iframe[srcdoc]", "srcdoc")]
    return list(itertools.chain(blocks_of_text(root), _asides(root, metas), *framed))


def parse(markup: str) -> LexborNode:
    refuse_outsize_tree(markup)
    tree = LexborHTMLParser(markup)
    if tree.css_first("template"):  # its content lies outside the tree, yet a shadow root shows it
        tree = LexborHTMLParser(TEMPLATE_TAG.sub(r"<\1section", markup))
    assert tree.root
    return tree.root


def _attributes(root: LexborNode, selector: str, *names: str) -> list[str]:
    return [value for node in root.css(selector) for name in names if (value := node.attrs.get(name))]


def _metas(root: LexborNode) -> list[tuple[str, str]]:
    return [
        (name.strip().lower(), node.attrs.get("content") or "")
        for node in root.css("meta[content]")
        if (name := node.attrs.get("name") or node.attrs.get("http-equiv") or node.attrs.get("property"))
    ]


def _asides(root: LexborNode, metas: list[tuple[str, str]]) -> list[str]:
    """Text that is shown in search results, in tooltips, in form fields, or in place of a picture."""
    asides = [content for name, content in metas if DESCRIPTIONS.fullmatch(name)]
    for selector, names in SHOWN_ATTRIBUTES.items():
        asides += _attributes(root, selector, *names)
    return list(dict.fromkeys(asides))
