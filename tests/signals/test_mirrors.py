import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.address import host_of
from poesia.core.mirrors import behind_mirror

quick = hypothesis.settings(derandomize=True, deadline=None, max_examples=100, database=None)


@pytest.mark.parametrize(
    ("url", "behind"),
    [
        ("https://bad--site-test.translate.goog/p?a=1&_x_tr_sl=en", "https://bad-site.test/p?a=1"),
        ("https://A-TEST.translate.goog.:443?_x_tr_sch=http", "http://a.test/"),
        ("https://b-test.translate.goog/?_x_tr_hp=long-a", "https://long.ab.test/"),
        ("https://0-caf--dma-test.translate.goog/?_x_tr_enc=0", "https://xn--caf-dma.test/"),
        ("https://translate.google.co.uk/translate?sl=en&u=https%3A%2F%2Fa.test%2Fp", "https://a.test/p"),
        ("https://web.archive.org/web/20200101im_/https:/a.test/p?x=1", "https://a.test/p?x=1"),
        ("https://web.archive.org/web/2020/a.test", "http://a.test"),
        ("https://archive.ph/2020.01.01-120000/https%3A%2F%2Fa.test%2F", "https://a.test/"),
        ("https://a-test.cdn.ampproject.org/c/s/a.test/p", "https://a.test/p"),
        ("https://www.google.com/amp/s/a.test/p", "https://a.test/p"),
        ("https://i0.wp.com/a.test/p.jpg", "http://a.test/p.jpg"),
        ("https://translated.turbopages.org/proxy_u/en-ru.1/https/a.test/p", "https://a.test/p"),
        ("https://web.archive.org/web/2020/https://a-test.translate.goog/", "https://a.test/"),
    ],
)
def test_mirrors(url, behind):
    assert behind_mirror(url) == behind


@pytest.mark.parametrize(
    "url",
    [
        "https://a.test/?u=https://b.test/",
        "https://a.test/web/2020/https://b.test/",
        "https://b-test.translate.goog.a.test/",
        "https://web.archive.org@a.test/web/2020/https://b.test/",
        "https://translate.google.com/?text=b.test",
        "https://web.archive.org/web/2020/http://[",
        "https://archive.org/details/a.test",
        "",
    ],
)
def test_other_addresses_stand_for_themselves(url):
    assert behind_mirror(url) == url


@quick
@hypothesis.given(
    st.lists(st.from_regex(r"[a-z]{1,3}(-[a-z0-9]{1,3}){0,2}", fullmatch=True), min_size=1, max_size=4)
)
def test_any_translated_host_comes_back(labels):
    host = ".".join([*labels, "test"])
    assert (
        behind_mirror(f"https://{host.replace('-', '--').replace('.', '-')}.translate.goog/")
        == f"https://{host}/"
    )


@quick
@hypothesis.given(st.sampled_from(["web.archive.org/web/1/http://", "translate.google.com/?u="]), st.text())
def test_the_result_always_has_a_host(mirror, rest):
    assert host_of(behind_mirror(f"https://{mirror}{rest}"))
