import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.address import canonical_host
from poesia.filters.lists.formats import entries_in

quick = hypothesis.settings(derandomize=True, deadline=None, max_examples=100, database=None)
FORMS = [
    *("{}", ".{}", "*.{}", "{}.", " {} # why", '"{}",,', "{};", "https://{}/", "{}:8080", "\ufeff{}"),
    *("0.0.0.0 {}", "127.0.0.1\t{} # why", ":: {}", "||{}^", "||{}^$important"),
    *("address=/{}/#", "address=/{}/0.0.0.0", "local=/{}/", "server=/{}/", 'local-zone: "{}." always_null'),
]


@quick
@hypothesis.given(st.from_regex(r"([a-z0-9][a-z0-9-]{0,8}\.){1,3}test", fullmatch=True), st.booleans())
def test_every_form_gives_the_host(host, capitals):
    for form in FORMS:
        line = form.format(host)
        assert entries_in(f"{line.upper() if capitals else line}\r\n") == [(host, "")], form


@pytest.mark.parametrize(
    ("line", "entries"),
    [
        ("0.0.0.0 a.test b.test", [("a.test", ""), ("b.test", "")]),
        ("address=/a.test/b.test/", [("a.test", ""), ("b.test", "")]),
        ("Café.test", [("xn--caf-dma.test", "")]),
        ("cafe\u0301.test", [("xn--caf-dma.test", "")]),
        ("a.test;Asked for by 4B.", [("a.test", "")]),
        ("192.0.2.1", [("192.0.2.1", "")]),
        ("[2001:db8::1]", [("2001:db8::1", "")]),
        ("||xxx^", [("xxx", "")]),
        ("a.test/Some%20Page/#top", [("a.test", "/some page")]),
        *((line, []) for line in ("", ",,", "# a.test", "! a.test", "[Adblock Plus]", "127.0.0.1 localhost")),
    ],
)
def test_lines(line, entries):
    assert entries_in(line) == entries


@pytest.mark.parametrize(
    "line",
    [
        *("Sites", "com", "1.2", "my own list", "a.test,b.test", "a..test", "a.test/#/route"),
        # Each of these names a site without asking for all of it to be blocked.
        *("@@||a.test^", "a.test##.advert", "||a.test^$third-party", "server=/a.test/192.0.2.1"),
        *("192.0.2.1 a.test", 'local-zone: "a.test." transparent'),
    ],
)
def test_junk(line):
    with pytest.raises(ValueError):
        entries_in(line)


@quick
@hypothesis.given(st.sampled_from(FORMS), st.text() | st.text("ab1.-/:[]é#^"))
def test_anything_gives_usable_hosts_or_is_junk(form, text):
    try:
        entries = entries_in(form.format(text))
    except ValueError:
        return
    assert all(canonical_host(host) == host for host, _ in entries)
