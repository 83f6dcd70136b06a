import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.content import Content, Kind
from poesia.extract.formats import read_page


def lines(source, kind=Kind.PAGE):
    return read_page(
        Content(kind, media_type="text/html; charset=utf-8", body=source.encode())
    ).text.splitlines()


@pytest.mark.parametrize(
    "markup",
    [
        "<title>two words</title>",
        '<meta name="Description" content="two words">',
        '<meta property="og:description" content="two words">',
        '<img alt="two words">',
        '<select><option value="unseen" label="two words"></select>',
        '<select><optgroup label="two words"></select>',
        "<p>t<b>w</b>o\n  wo<span>rd</span>s",
        "<p>two wo<!-- -->rds",
        "<a>two</a><a>words</a>",
        '<div><template shadowrootmode="open"><p>two <i>words</i></template></div>',
        '<iframe srcdoc="<p>two words"></iframe>',
        "<frameset><noframes>two words</noframes></frameset>",
        "<p>two words<script>var hidden</script><style>p {}</style>",
    ],
)
def test_what_a_pupil_would_read(markup):
    assert lines(markup) == ["two words"]


def test_blocks_are_lines():
    assert lines("<h1>one</h1><ul><li>two<li>three</ul>four<br>five") == [
        "one",
        "two",
        "three",
        "four",
        "five",
    ]


def test_json_gives_its_prose_alone():
    data = {
        "a key with spaces": ["an_identifier", "two words", "function(a) { return a; }"],
        "open": "<p>marked up text</p><!-- left open",
        "inner": json.dumps({"text": "prose within a string"}),
        "plain": "1 < 2 is a true sentence",
    }
    assert lines(")]}'\n" + json.dumps(data), Kind.DATA) == [
        "marked up text",
        "prose within a string",
        data["plain"],
    ]


sentences = st.lists(st.text("abcé<&\"'", min_size=1).map("word{}".format), min_size=3).map(" ".join)


@given(sentences, st.text("<>/=\"' abp!-"))
def test_text_survives_whatever_follows(sentence, junk):
    assert sentence in lines(f"<p>{html.escape(sentence)}</p>{junk}")


@given(st.lists(st.text('abcé"', min_size=2), min_size=3).map(" word ".join), st.text('{}[]",:\\u0a '))
def test_json_prose_survives_whatever_follows(sentence, junk):
    sentence += " more words"
    assert sentence in lines(json.dumps({"text": sentence}) + junk, Kind.DATA)


@pytest.mark.parametrize("post", ["three plain words https://a.test/b/c/d", "今日は天気がいいですね"])
def test_a_short_post_is_prose(post):
    assert lines(json.dumps({"text": post}), Kind.DATA) == [post]


def test_a_string_that_is_cut_off_is_read():
    assert lines('{"text": "some \\"quoted\\" words and', Kind.DATA) == ['some "quoted" words and']


@pytest.mark.parametrize(
    "text", ["[[Paris]] is the capital of France", '[[1984]] is a "very well known" book']
)
def test_wiki_links_are_not_taken_for_json(text):
    nested = json.dumps([[None, 1, "prose within a string"]])
    assert lines(json.dumps([text, nested]), Kind.DATA) == [text, "prose within a string"]


def test_reacts_long_strings_are_read():
    first, second = 'Un été, 5" de pluie\net 1:T2, puis rien', "<p>the second article</p>"
    rows = "".join(f"{n}:T{len(text.encode()):x},{text}" for n, text in enumerate([first, second]))
    body = f'a:["before the 2:Tfff, long rows"]\nb:o2,"\0{rows}:HL["/a.css"]\nc:["after the long rows"]\n'
    assert read_page(Content(Kind.DATA, "", "text/x-component", body.encode())).text.splitlines() == [
        "before the 2:Tfff, long rows",
        *first.splitlines(),
        "the second article",
        "after the long rows",
    ]


@pytest.mark.parametrize("tag", ["<script>", "<style>", "<!--"])
def test_cdata_hides_nothing_after_it(tag):
    items = [f"Use the {tag} tag", "<p>next <b>item</b><script>unseen</script>"]
    feed = "".join(f"<item><description><![CDATA[{item}]]></description></item>" for item in items)
    page = read_page(Content(Kind.PAGE, "", "application/rss+xml", feed.encode()))
    assert page.text.splitlines() == [items[0], "next item"]


def test_xml_entities_are_read():
    source = b'<!DOCTYPE html [<!ENTITY a "two words">]><html><p>&a;</p></html>'
    assert "two words" in read_page(Content(Kind.PAGE, "", "application/xhtml+xml", source)).text


@pytest.mark.parametrize(
    "row", ["<tr><td><font size=2>x</td></tr>", '<script>a = "<div><b>x<\\/b><\\/div>"</script>']
)
def test_a_flat_page_is_not_taken_for_a_deep_one(row):
    assert lines(f"<p>first</p><table>{row * 5000}")[0] == "first"
