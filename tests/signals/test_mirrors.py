import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.address import host_of
from poesia.core.mirrors import behind_mirror, is_ambiguous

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
        (
            "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fa.test%2Fp&data=05",
            "https://a.test/p",
        ),
        ("https://www.google.es/url?q=some+words&url=https://a.test/p&usg=A", "https://a.test/p"),
        ("https://www.youtube.com/redirect?q=https%3A%2F%2Fa.test%2F", "https://a.test/"),
        ("https://www.bing.com/ck/a?!&&p=1&u=a1aHR0cHM6Ly9hLnRlc3QvcA&ntb=1", "https://a.test/p"),
        ("https://l.facebook.com/l.php?u=https%3A%2F%2Fa.test%2F&h=A", "https://a.test/"),
        ("https://urldefense.proofpoint.com/v2/url?u=https-3A__a-2Db.test_p&d=D", "https://a-b.test/p"),
        ("https://urldefense.com/v3/__https://a.test/p?x=1__;!!Ab$", "https://a.test/p?x=1"),
        ("https://secure-web.cisco.com/1a-B_c/https%3A%2F%2Fa.test%2Fp", "https://a.test/p"),
        ("https://url.uk.m.mimecastprotect.com/s/Ab?domain=a.test", "http://a.test"),
        ("https://x.r.eu-west-1.awstrack.me/L0/https:%2F%2Fa.test%2Fp/1/0102/Ab=", "https://a.test/p"),
        (
            "https://linkprotect.cudasvc.com/url?a=https%3A%2F%2Fgoogle.com%2Furl%3Fq%3Dhttp%3A%2F%2Fa.test",
            "http://a.test",
        ),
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
        "https://www.google.com/search?q=https://a.test/",
        "https://www.google.com/url?q=/search",
        "https://www.youtube.com/results?q=https://a.test/",
        "https://archive.org/details/a.test",
        "",
    ],
)
def test_other_addresses_stand_for_themselves(url):
    assert behind_mirror(url) == url


def test_a_wrapper_that_names_two_addresses_is_ambiguous():
    assert is_ambiguous("https://www.google.com/url?q=http://a.test/&url=http://b.test/")
    assert not is_ambiguous("https://www.google.com/url?q=words&url=http://b.test/")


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
@hypothesis.given(
    st.sampled_from(
        [
            "web.archive.org/web/1/http://",
            "translate.google.com/?u=",
            "bing.com/ck/a?u=a1",
            "google.com/url?q=http://",
        ]
    ),
    st.text(),
)
def test_the_result_always_has_a_host(mirror, rest):
    assert host_of(behind_mirror(f"https://{mirror}{rest}"))
