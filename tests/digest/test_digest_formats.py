"""Feeds, newspapers' pages and OPML."""

import pytest
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st

from poesia.core.errors import PoesiaError
from poesia.core.mail_addresses import mail_address
from poesia.digest import plain
from poesia.digest.feeds import read_feed
from poesia.digest.newspaper_pages import read_section, with_its_page
from poesia.digest.opml import read_opml, write_opml
from poesia.store.digest_sources import Article, Source
from support.newsroom import rss
from support.pages import OK_TEXT

SITE = "https://www.paper.test/"
ATOM = """<?xml version="1.0" encoding="iso-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom">
<title>Le Journal</title>
<entry><title type="text">Été: 1 &lt; 2 &lt;b&gt;</title><link href="/a?id=1&amp;utm_source=rss#top"/>
<author><name>La rédaction</name></author><updated>2024-03-01T00:00:00Z</updated>
<content type="html">&lt;p&gt;Un &lt;b&gt;mot&lt;/b&gt;.&lt;/p&gt;
&lt;script&gt;x()&lt;/script&gt;&lt;p&gt;Deux.</content>
</entry></feed>"""
OPML = '<?xml version="1.0" encoding="%s"?><opml><body><outline text="News">%s</outline></body></opml>'


def test_an_entry_becomes_plain_text_and_a_clean_address():
    title, [article] = read_feed(ATOM.encode("latin-1"), SITE)
    assert (title, article.title, article.author) == ("Le Journal", "Été: 1 < 2 <b>", "La rédaction")
    assert (article.text, article.link, article.published) == ("Un mot.\nDeux.", f"{SITE}a?id=1", 1709251200)


@pytest.mark.parametrize("link", ["javascript:alert(1)", "data:text/html,hi", "file:///a", "http://[", ""])
def test_an_entry_that_leads_to_no_web_page_is_dropped(link):
    assert read_feed(rss(("A title", "", link)).encode(), SITE).articles == []


def test_a_body_is_never_taken_for_a_files_name(tmp_path):
    (file := tmp_path / "feed.xml").write_text(rss(("A title", "", SITE)))
    assert read_feed(bytes(file), SITE) is None


@trials(max_examples=60)
@given(st.integers(0, len(ATOM)), st.integers(0, 40), st.binary(max_size=12))
def test_a_damaged_feed_gives_clean_articles_or_none(start, length, junk):
    whole = ATOM.encode("latin-1")
    listing = read_feed(whole[:start] + junk + whole[start + length :], SITE)
    for article in listing.articles if listing else ():
        assert article.link.startswith("http") and not plain.UNPRINTABLE.search(article.title + article.text)


@given(st.text())
def test_any_address_is_the_webs_or_empty(text):
    url = plain.web_address(text, SITE)
    assert url == "" or (url.startswith(("http://", "https://")) and url.isascii() and url.isprintable())


def test_an_articles_page_gives_its_title_author_text_and_captions():
    paragraphs = "".join(f"<p>{line}</p>" for line in OK_TEXT.splitlines())
    page = f"""<html><head><title>How leaves work</title><meta name="author" content="Science Responder">
        </head><body>
        <nav><a href="/">Subscribe today</a></nav><article><h1>How leaves work</h1>{paragraphs}
        <figure><img src="a.jpg"><figcaption>An oak in autumn</figcaption></figure></article></body></html>"""
    article = with_its_page(Article(SITE, SITE, ""), page.encode(), SITE, "text/html")
    assert (article.title, article.author, article.captions) == (
        "How leaves work",
        "Science Responder",
        "An oak in autumn",
    )
    assert article.text.startswith(OK_TEXT) and "Subscribe" not in article.text


def test_a_section_page_lists_its_headlines_and_nothing_else():
    page = """<title>Science</title><nav><a href="/all">See all the other sections of the paper</a></nav>
        <h2><a href="/one">Comet comes close</a></h2>
        <a href="/one#comments">Read what other readers have to say</a>
        <a href="//news.paper.test/two"><h3>Bees can count</h3><p>And more besides.</p></a>
        <a href="/next">Next</a>
        <a href="https://shop.test/">Ten things that you must buy this week</a>"""
    title, articles = read_section(page.encode(), SITE, "text/html")
    assert [(each.link, each.title) for each in articles] == [
        (f"{SITE}one", "Comet comes close"),
        ("https://news.paper.test/two", "Bees can count"),
    ]
    assert title == "Science"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_opml_is_read_as_feed_readers_write_it(encoding):
    outlines = """<outline text="Café & Th&eacute;" xmlurl="https://a.test/?a=1&copy=2&amp;b=3"/>
        <outline title="B" xmlUrl="feed://b.test/rss"/><outline xmlUrl="ftp://c.test/"/>"""
    sources, skipped = read_opml((OPML % (encoding.removesuffix("-sig"), outlines)).encode(encoding))
    assert sources == [
        Source("https://a.test/?a=1&copy=2&b=3", "Café & Thé"),
        Source("http://b.test/rss", "B"),
    ]
    assert skipped == ["ftp://c.test/"]


@pytest.mark.parametrize(
    ("raw", "complaint"),
    [(b"<opml><body>", "line 1"), (b"<opml/>", "has 0"), (b" " * 2**21, "1 MB")],
    ids=range(3),
)
def test_unusable_opml_is_explained(raw, complaint):
    with pytest.raises(PoesiaError, match=complaint):
        read_opml(raw)


@given(st.text().map(plain.line), st.text().map(plain.line).filter(lambda text: not text.startswith("/")))
def test_what_is_exported_is_imported(paper, section):
    sources = [Source(f"{SITE}?a=1&b=2", paper, section)]
    assert read_opml(write_opml(sources)).sources == sources


@pytest.mark.parametrize(
    "text", ["a", "a@b.test, c@d.test", "a@b.test\nBcc: c@d.test", "é@b.test", "a b@c.test"]
)
def test_only_one_plain_mail_address_will_do(text):
    assert mail_address(text) is None


@given(st.text('ab@.<> "\n,=?é'))
def test_a_mail_address_that_is_accepted_fits_in_a_header(text):
    address = mail_address(text)
    assert address is None or (str(address).isprintable() and address.addr_spec.count("@") == 1)
