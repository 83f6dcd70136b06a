import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.errors import PoesiaError
from poesia.webadmin.pasted import MOST_ADDRESSES, read_pasted


def understood(text):
    return [site + page for site, page in read_pasted(text).places]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("https://A.test/", ["a.test"]),
        ("a.test, b.test;c.test,d.test", ["a.test", "b.test", "c.test", "d.test"]),
        ("https://a.test/x,https://b.test/y", ["a.test/x", "b.test/y"]),
        ("Maths\thttps://a.test/x,y\t7.5\t01.02.2026", ["a.test/x,y"]),
        ('Site;Subject\r\nhttps://a.test/x;Art\r\n"b.test";Maths', ["a.test/x", "b.test"]),
        ("https://a.test/Washington,_D.C_(city)", ["a.test/Washington,_D.C_(city)"]),
        (
            "See (https://a.test/x), <b.test> or “c.test”. Ask me@school.test!",
            ["a.test/x", "b.test", "c.test"],
        ),
        ("* [Fractions](https://a.test/x)", ["a.test/x"]),
        ("\ufeff0.0.0.0 a.test\n||b.test^\n*.c.test\u200b", ["a.test", "b.test", "c.test"]),
        ("192.0.2.1:8080 2001:db8::1 bücher.test", ["192.0.2.1", "2001:db8::1", "xn--bcher-kva.test"]),
        ("Our sites\nhttps://a.test/x,Art\nb.test,Maths", ["a.test/x", "b.test"]),
        (
            "https://a.test/Paris,_Texas\nhttps://a.test/Washington,_D.C.",
            ["a.test/Paris,_Texas", "a.test/Washington,_D.C."],
        ),
        ('"https://a.test/x,y",Art\nhttps://a.test/z,_Jr.,Art', ["a.test/x,y", "a.test/z,_Jr."]),
        ("https://a.test/x,Art\nhttps://b.test/y,Maths", ["a.test/x", "b.test/y"]),
        ("Read https://a.test/Cold_War. Or https://a.test/D.C", ["a.test/Cold_War", "a.test/D.C"]),
        ("https://a.test/@channel", ["a.test/@channel"]),
    ],
)
def test_what_teachers_paste(text, places):
    assert understood(text) == places


def test_lines_with_no_address_are_reported():
    assert read_pasted("Sites\n\na.test\nhtp:/b").skipped == ["Sites", "htp:/b"]


def test_a_long_list_is_sent_to_the_category_lists():
    sites = [f"s{number}.test" for number in range(MOST_ADDRESSES + 1)]
    assert understood("\n".join(sites[1:])) == sites[1:]
    with pytest.raises(PoesiaError, match="category list"):
        read_pasted("\n".join(sites))


@given(
    st.lists(st.from_regex(r"[a-z]{1,8}\.(test|example)", fullmatch=True), min_size=1, unique=True),
    st.sampled_from(["{}", "https://{}/", '"{}"', "Art\t{}\t3", "- {}.", "({})", "Art;{};3", "HTTP://{}:80"]),
    st.sampled_from(["\n", "\r\n", " ", ", ", "\t", "\n\n"]),
)
def test_sites_are_found_however_they_are_laid_out(sites, layout, separator):
    assert understood(separator.join(map(layout.format, sites))) == sites


@given(st.lists(st.sampled_from([*'ab1.:/?#%[]()@*é,;" \0\n\t', "a.test", "https://"])).map("".join))
def test_any_text_is_understood_or_refused(text):
    try:
        places = read_pasted(text).places
    except PoesiaError as error:
        assert "No address" in str(error)
    else:
        assert all(site.isascii() and "*" not in site and page[:1] in "/" for site, page in places)
