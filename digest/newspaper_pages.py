"""A newspaper's own pages: an article, or a section that has no feed."""

from dataclasses import replace
from datetime import datetime

import trafilatura
from selectolax.lexbor import LexborHTMLParser, LexborNode
from trafilatura.settings import Document
from w3lib.encoding import html_to_unicode

from poesia.core.address import host_of, parent_sites
from poesia.core.content import Kind
from poesia.core.media import SNIFF_SIZE, kind_of
from poesia.digest import plain
from poesia.digest.feeds import Listing
from poesia.store.digest_sources import Article

HEADLINE_WORDS, HEADING_WORDS = 5, 3  # the fewest in a link to an article; if it is set as a heading
HEADINGS = "h1, h2, h3, h4"


def with_its_page(article: Article, body: bytes, url: str, media_type: str) -> Article:
    """The feed's title, author and date stand, and its text too if the page has less, as behind a paywall."""
    if kind_of(media_type, body[:SNIFF_SIZE]) is not Kind.PAGE:
        return replace(article, url=url)
    markup = html_to_unicode(media_type, body)[1]
    found = trafilatura.bare_extraction(
        markup,
        url,
        fast=True,
        with_metadata=True,
        include_comments=False,
        include_tables=False,
        date_extraction_params={"original_date": True, "extensive_search": False},  # no date from its prose
    )
    if not isinstance(found, Document):
        return replace(article, url=url)
    titles = {article.title, plain.line(found.title or "")}
    text = "\n".join(each for each in plain.paragraphs(found.text or "").splitlines() if each not in titles)
    captions = (plain.line(node.text(separator=" ")) for node in LexborHTMLParser(markup).css("figcaption"))
    return replace(
        article,
        url=url,
        title=article.title or plain.line(found.title or ""),
        author=article.author or plain.line(found.author or ""),
        published=article.published or _noon_of(found.date),
        text=max(article.text, text, key=len),
        captions=plain.paragraphs("\n".join(dict.fromkeys(captions))),
    )


def read_section(body: bytes, url: str, media_type: str) -> Listing:
    """Its links that read as headlines and stay on the paper's site."""
    page = LexborHTMLParser(html_to_unicode(media_type, body)[1])
    title, base = page.css_first("title"), page.css_first("base[href]")
    name = plain.line(title.text()) if title else ""
    base_url = (base and plain.web_address(base.attrs["href"] or "", url)) or url
    site = host_of(url).removeprefix("www.")
    furniture = {node.mem_id for node in page.css("nav a, aside a, body > header a, footer a")}
    headed = {node.mem_id for node in page.css(f":is({HEADINGS}) a, a:has({HEADINGS})")}
    headlines: dict[str, str] = {}
    for anchor in page.css("a[href]"):
        link, words = plain.web_address(anchor.attrs["href"] or "", base_url), _headline(anchor)
        is_headline = len(words.split()) >= (HEADING_WORDS if anchor.mem_id in headed else HEADLINE_WORDS)
        if (
            is_headline
            and anchor.mem_id not in furniture
            and link != url
            and site in parent_sites(host_of(link))
        ):
            headlines.setdefault(link, words)
    return Listing(name, [Article(link, link, words) for link, words in headlines.items()])


def _noon_of(day: str | None) -> float | None:
    return datetime.fromisoformat(f"{day}T12:00Z").timestamp() if day else None


def _headline(anchor: LexborNode) -> str:
    return plain.line((anchor.css_first(HEADINGS) or anchor).text(separator=" "))
