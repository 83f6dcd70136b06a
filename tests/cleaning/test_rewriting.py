"""Each format is written again with only the edits changed."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.content import Content, Kind
from poesia.extract.edits import Edits
from poesia.extract.formats import clean, read_page
from poesia.extract.segments import Notice

BAD = "this is the remark that has to go"
NOTICE = Notice("[é]", "/ask?a&b")
LINK = '<a href="/ask?a&amp;b" target="_blank"><i>[&#233;]</i></a>'


def cleaned(source, kind=Kind.PAGE, media_type="text/html; charset=utf-8", charset="utf-8"):
    content = Content(kind, "", media_type, source.encode(charset))
    return clean(content, Edits([BAD], ["darn"]), NOTICE).decode(charset)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"<P class=x >{BAD}</P><p>next &amp; last", f"<P class=x >{LINK}</P><p>next &amp; last"),
        ("<p>this is <b>the</b> <i>remark</i>\n that has to go", f"<p>{LINK}<b></b> <i></i>"),
        (f"<p>Fine. {BAD}. Fine.", f"<p>Fine. {LINK}. Fine."),
        (f'<a title="a>b" href="/">{BAD}</a>', '<a title="a>b" href="/">[&#233;]</a>'),
        (f"<title>{BAD}</title><img alt='{BAD}'>", "<title>[&#233;]</title><img alt='[&#233;]'>"),
        ("<p>Oh d<b>arn, 1 < 2</b>, 1 < 2", "<p>Oh *<b>***, 1 &lt; 2</b>, 1 < 2"),
        ("<p>&#100;arn it, darning at http://a.test/darn", "<p>**** it, darning at http://a.test/darn"),
        (f'<iframe srcdoc="<p>{BAD}"></iframe>', '<iframe srcdoc="&lt;p&gt;[&amp;#233;]"></iframe>'),
    ],
)
def test_markup(source, expected):
    assert cleaned(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        f"<textarea>{BAD} darn</textarea>",
        f'<input value="{BAD}"><select><option>darn</select>',
        f"<div contenteditable><p>{BAD}</div>",
        f"<pre><code>darn = '{BAD}'</code></pre><script>darn('{BAD}')</script><style>.darn {{}}</style>",
        f'<textarea>{BAD}</textarea><script>window.state = {{"draft": "{BAD}"}}</script>',
    ],
)
def test_what_could_be_saved_or_run_is_never_changed(source):
    assert cleaned(source) == source


def test_the_data_that_would_put_it_back_is_cleaned_alike():
    def app(text, in_json):
        props = html.escape(json.dumps({"post": in_json}))
        state = json.dumps([{"post": in_json}])
        return f'<div data-page="{props}">{text}</div><script>window.state = {state};</script>'

    assert cleaned(app(BAD, BAD)) == app("[&#233;]", "[é]")


def test_an_oath_in_a_search_box_does_not_leave_the_data_uncleaned():
    app = '<input value="darn it"><script>window.state = {"query": "darn it", "result": "%s"}</script>'
    assert cleaned(app % BAD) == app % r"[\u00e9]"


def test_markup_keeps_the_author_where_the_data_does():
    def app(text, in_json):
        state = json.dumps({"post": in_json})
        return f"<p><b>Ana</b>: <!-- -->{text}</p><script>window.state = {state}</script>"

    content = Content(Kind.PAGE, "", "text/html; charset=utf-8", app(BAD, BAD).encode())
    assert clean(content, Edits([f"Ana: {BAD}"], []), NOTICE).decode() == app("[&#233;]", "[é]")


def test_inline_data_is_read_once():
    data = json.dumps({"shown": BAD, "more": "a comment that only the script has"})
    page = read_page(Content(Kind.PAGE, "", "text/html", f"<p>{BAD}<script>var a = {data}</script>".encode()))
    assert page.text.splitlines() == [BAD, "a comment that only the script has"]


def test_a_string_cannot_end_its_script():
    source = '<script type="application/json">{"a": "darn <\\/script> \\u003c!-- it"}</script>'
    assert cleaned(source).count("</script") == 1 and "<!--" not in cleaned(source)


@pytest.mark.parametrize(
    ("charset", "media_type"),
    [("cp1252", "text/html; charset=iso-8859-1"), ("utf-16", "text/html"), ("utf-8-sig", "text/html")],
)
def test_the_charset_is_kept(charset, media_type):
    assert cleaned("<p>été<p>darn", media_type=media_type, charset=charset) == "<p>été<p>****"


def test_bytes_that_the_charset_lacks_are_kept():
    assert cleaned("<p>été darn", charset="latin-1") == "<p>été ****"


def test_a_feed_stays_well_formed():
    feed = "<rss><item><title>{}</title><description><![CDATA[<p>{}</p>]]></description><br/></item></rss>"
    assert cleaned(feed.format(BAD, BAD), media_type="application/rss+xml") == feed.format(
        "[&#233;]", "[&#233;]"
    )


def test_json_keeps_its_shape_keys_and_code():
    def data(text, word):
        inner = json.dumps({"text": text})
        return {"darn": [1, text, None], "html": f"<p>{word} it</p>", "inner": inner, "code": "darn = 1"}

    assert json.loads(cleaned(json.dumps(data(BAD, "darn")), Kind.DATA, "application/json")) == data(
        "[é]", "****"
    )


def test_stated_lengths_stay_true():
    long_string = f"Un été.\n{BAD}\nLa fin."
    rows = f'1:T{len(long_string.encode()):x},{long_string}2:["{BAD}"]\n'
    after = read_page(
        Content(Kind.DATA, "", "text/x-component", cleaned(rows, Kind.DATA, "text/x-component").encode())
    )
    assert (
        BAD not in after.text and "La fin." not in cleaned(rows, Kind.DATA, "text/x-component").split("2:")[1]
    )
    assert cleaned(rows, Kind.DATA, "text/x-component").encode().index(b"2:[") == rows.encode().index(b"2:[")
    channel = f'{len(BAD) + 4}\n["{BAD}"]'
    assert len(cleaned(channel, Kind.DATA, "text/plain")) == len(channel) and BAD not in cleaned(
        channel, Kind.DATA
    )


strings = st.sampled_from([BAD, "darn", "oh darn\nit"]) | st.text()
values = st.recursive(
    strings | st.integers(), lambda more: st.lists(more) | st.dictionaries(st.text(), more), max_leaves=8
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return list(map(shape, value)) if isinstance(value, list) else "" if isinstance(value, str) else value


@given(values, st.booleans())
def test_any_json_keeps_its_shape(value, only_ascii):
    source = json.dumps([value], ensure_ascii=only_ascii)
    assert shape(json.loads(cleaned(source, Kind.DATA, "application/json; charset=utf-8"))) == shape([value])


@given(
    st.lists(
        st.sampled_from(["<p>", "</p>", "<b>", "<table>", "<td>", "<!--", "-->", "<", ">", "&", "a ", '"'])
    )
)
def test_markup_that_needs_nothing_is_unchanged(pieces):
    assert cleaned("".join(pieces)) == "".join(pieces)
