import base64
import json
import re
from urllib.parse import quote

import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.content import Content, Kind
from poesia.core.settings import Settings
from poesia.extract.scripts.excerpt import excerpt
from poesia.extract.scripts.folding import MAX_STRING, effects_of
from poesia.filters.document import Document
from poesia.filters.script import MAX_WRITTEN, Script

quick = hypothesis.settings(derandomize=True, deadline=None, max_examples=100, database=None)
MODERN = "class A { #x = 1n; y = 1_000 }\ntry { a?.b ?? c } catch {}\n"
WRITE = "document.write('hidden words');"


ARTICLE = "Some words of an article. " * 50
SETTINGS = pytest.mark.parametrize(
    ("prefix", "text"),
    [("", ""), (MODERN, ""), (MODERN + "var r = /['\"]/; // it's\n", ARTICLE)],
    ids=["parsed", "from tokens", "from an excerpt"],
)


def read(*scripts, text=""):
    body = text + "".join(f"<script>{code}</script>" for code in scripts)
    document = Document(Content(Kind.PAGE, "http://a.test/", "text/html; charset=utf-8", body.encode()))
    script = Script(Settings())
    script.reveal(document)
    return document.page, script.report(document)


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


def codes(text):
    return ",".join(str(ord(character)) for character in text)


@SETTINGS
@pytest.mark.parametrize(
    "code",
    [
        "var a = 'hid', b = a + 'den'; b += ' words'; document.write(b)",
        "document.write('<p cla'); document.write('ss=x>hidden', ' words</p>')",
        "document.writeln(unescape('hidden%20w%u006Frds'))",
        f"document.body.innerHTML = atob('{in_base64('<p>hidden words')}')",
        f"document.write(String.fromCharCode({codes('hidden words')}))",
        f"const c = [{codes('hidden words')}]; x.innerText = String.fromCharCode.apply(null, c)",
        f"eval(atob('{in_base64(WRITE)}'))",
        f"setTimeout({json.dumps(WRITE)}, 10)",
        "let w = 'words'; $('#x').html(`hidden ${w}`)",
        "var d = document; d.write('sdrow neddih'.split('').reverse().join(''))",
        "document['wr' + 'ite']('hiQdden woQrds'.replace(/Q/g, ''))",
        "var _0x1 = ['\\x77rite', 'hidden words']; document[_0x1[0]](_0x1[1])",
        "onload = function () { x.insertAdjacentHTML('beforeend', 'hidden words') }",
        "document.querySelector('p')?.insertAdjacentHTML('beforeend', 'hidden words')",
        "if (a) b(); else document.write('hidden ' + unknown + 'words')",
        f'document.write("<script>{WRITE}<\\/script>")',
        "<!--\ndocument.write('hidden words')\n//-->",
    ],
)
def test_written_text_joins_the_page(prefix, text, code):
    assert read(prefix + code, text=text)[0].text.removeprefix(text.strip()).strip() == "hidden words"


@SETTINGS
@pytest.mark.parametrize(
    "code",
    [
        "location = 'http://b.test/'",
        "var h = 'b.' + 'test'; top.location.href = 'http://' + h + '/' + document.referrer",
        "window.location.replace(decodeURIComponent('http%3A%2F%2Fb.test%2F'))",
        "window['loc' + 'ation'].assign('http://b.test/')",
        "window.open('http://b.test/', '_blank')",
        "a = b?.c\nlocation.href = 'http://b.test/'\nd = 1n",
    ],
)
def test_destinations(prefix, text, code):
    assert read(prefix + code, text=text)[0].redirects == ["http://b.test/"]


@pytest.mark.parametrize(
    "code",
    [
        "var banned = ['rude', 'words']",
        "var banned = ['rude', 'words']; for (var i = 0; i < 2; i++) document.write(banned[i].length)",
        "var banned = ['rude', 'words']; x.innerHTML = banned.some(w => text.includes(w))",
        "var word = 'rude'; function show(word) { x.innerHTML = word }",
        "// document.write('rude')\nvar help = \"document.write('rude')\"",
        "var location = 'http://b.test/'; user.location = 'http://b.test/'; xhr.open('GET', 'http://b.test/')",
        "location.href = 'http://b.test' + ending",
        "var s = document.createElement('style'); s.innerHTML = '.rude { color: red }'",
        '{"help": "document.write(\'rude\')"}',
    ],
)
def test_what_is_only_held_is_left_alone(code):
    page, _ = read(code)
    assert (page.text, page.redirects) == ("", [])


def test_constants_from_further_down_or_from_an_earlier_script():
    assert read("function f() { document.write(a) } var a = 'late'")[0].text == "late\n"
    assert read("var text = 'early'", "document.write(text)")[0].text == "early\n"


def test_an_excerpt_leaves_out_what_draws_on_no_constant():
    code = (
        "var n = 1, a = 'one'; work(n); a += ' two'; function f(e) { x.innerHTML = e.data; y.innerHTML = a }"
    )
    actions = [found.start() for found in re.finditer("innerHTML", code)]
    assert excerpt(code, actions) == "a = 'one';\na += ' two';\ny.innerHTML = a "


@pytest.mark.parametrize("name", ["ﾟωﾟ", "a゜", "é1", "$_"])
def test_any_name_that_javascript_allows_is_followed(name):
    assert "hidden words" in effects_of(f"var {name} = 'hidden words'; document.write({name})").stream


def test_only_decoding_counts_as_disguise():
    assert read(WRITE)[1].measures["disguised"] == 0
    assert read("document.write(unescape('%41'))")[1].measures["disguised"] == 1


def test_32_kilobytes_are_read_and_a_library_crowds_nothing_out():
    pieces = "+".join(f"'{letter}'" for letter in "ab" * 4100)
    page, report = read(f"{WRITE} /*{'x' * 39_000}*/", f"document.write({pieces})")
    assert page.text == "ab" * 4100 + "\n"
    assert report.measures["unread"] == 1


@pytest.mark.parametrize(
    "code",
    [
        "var a = '<p>x';" + "a += a; document.write(a); x.innerHTML = a;" * 200,
        "var a = ['xx', 'xx'];" + "a = [...a, ...a];" * 100 + "document.write(a.join(''));",
        "var a = 'xxxxxxxx';" + "a = a.replaceAll('x', a);" * 50 + "document.write(a);",
        "var a = 'eval(a); eval(a)'; eval(a);",
        "var a = 'setTimeout(function () { eval(a) })'; eval(a);",
        "while (true) {}",
        f"x = {'(' * 2000}1{')' * 2000};",
        f"x{'.y' * 3000}();",
        "x.innerHTML = String.fromCharCode(1e400, 55357, 99999999999, 0) + '\\ud83d' + atob('é');",
    ],
    ids=range(9),
)
def test_hostile_scripts_stay_within_bounds(code):
    page, _ = read(f"x.innerHTML = 'first'; {code}", WRITE)
    assert 0 < len(page.text.encode()) <= 2 * MAX_WRITTEN
    assert len(effects_of(code).stream) <= MAX_STRING


@quick
@hypothesis.given(
    st.text(st.characters(codec="utf-8", exclude_characters="\ufffc"), max_size=20), st.integers(0, 2)
)
def test_any_text_comes_back_from_its_disguise(text, layers):
    for expression in (
        f"decodeURIComponent('{quote(text)}')",
        f"decodeURIComponent(escape(atob('{in_base64(text)}')))",
        f"String.fromCodePoint({codes(text)})",
    ):
        code = f"document.write({expression})"
        for _ in range(layers):
            code = f"eval(atob('{in_base64(code)}'))"
        assert effects_of(code).stream == text


@quick
@hypothesis.given(
    st.lists(
        st.sampled_from([*"()[]{}'\"`/\\#+=,;.a1\n", "${", "=>", "...", "eval(", "location=", "var ", "?."])
    )
)
def test_no_jumble_hides_the_statement_before_it(tokens):
    for text in ("", ARTICLE):
        assert "hidden words" in read(WRITE + "".join(tokens), text=text)[0].text
