from pathlib import Path
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.filters.search.engines import SHIPPED, SearchEngines
from poesia.filters.search.rules import read_rules

ENGINES = SearchEngines(read_rules(SHIPPED))


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ("www.google.com/search?q=x&safe=off&SAFE=off", "www.google.com/search?q=x&safe=active"),
        (
            "WWW.Google.co.uk.:443//%73earch/?s%61fe=off&q=a%2b",
            "WWW.Google.co.uk.:443//%73earch/?q=a%2b&safe=active",
        ),
        ("www.bing.com/images/search?adlt=off&q=x", "www.bing.com/images/search?q=x&adlt=strict"),
        ("duckduckgo.com/i.js?q=x&p=-1", "duckduckgo.com/i.js?q=x&p=1"),
        ("fr.search.yahoo.com/search;_ylt=1?p=x&vm=p", "fr.search.yahoo.com/search;_ylt=1?p=x&vm=r"),
        *(
            (url, url)
            for url in ("mail.google.com/?safe=off", "www.google.com/maps", "www.google.a.test/", "[")
        ),
    ],
)
def test_addresses(asked, sent):
    assert ENGINES.enforce(f"https://{asked}", {})[0] == f"https://{sent}"


@pytest.mark.parametrize(
    ("search", "lock"),
    [
        ("espanol.search.yahoo.com/search?p=", "vm=r"),
        ("malaysia.images.search.yahoo.com/search/images?vm=p&p=", "vm=r"),
        ("yandex.net/search/?text=", "fyandex=1"),
        ("www.yandex.org/images/search?text=", "fyandex=1"),
        ("яндекс.рф/yandsearch?text=", "fyandex=1"),
        ("yandex.com.tr/gorsel/search?text=", "fyandex=1"),
        ("cse.google.com/cse/element/v1?safe=off&q=", "safe=active"),
        ("www.googleapis.com/customsearch/v1?q=", "safe=active"),
        ("www.google.com/wml/search?q=", "safe=active"),
        ("ipv4.google.com/wml/search?q=", "safe=active"),
        ("global.bing.com/search?q=", "adlt=strict"),
        ("links.duckduckgo.com/d.js?p=-2&q=", "p=1"),
        ("www.mojeek.com/search?safe=0&q=", "safe=1"),
        ("www.mojeek.co.uk/search?q=", "safe=1"),
        ("www.startpage.com/sp/search?qadf=none&query=", "qadf=heavy"),
        ("eu.startpage.com/do/dsearch?q=", "qadf=heavy"),
    ],
)
def test_every_way_to_search_is_locked_and_its_terms_are_read(search, lock):
    url, (key, value) = f"https://{search}maths", lock.split("=")
    assert parse_qs(urlsplit(ENGINES.enforce(url, {})[0]).query)[key] == [value]
    assert ENGINES.terms(url) == "maths"
    assert not ENGINES.is_closed(url)


@pytest.mark.parametrize(
    ("host", "is_closed", "needs_decryption"),
    [
        ("lite.qwant.com", True, True),
        ("search.aol.co.uk", True, True),
        ("espanol.search.yahoo.com", False, True),
        ("www.google.com", False, False),
        ("www.googleapis.com", False, False),
        ("mail.yahoo.com", False, False),
        ("notsearch.yahoo.com", False, False),
    ],
)
def test_what_cannot_be_locked_is_closed_while_safesearch_is_on(host, is_closed, needs_decryption):
    url = f"https://{host}/search?q=maths"
    assert (ENGINES.is_closed(url), ENGINES.needs_decryption(host)) == (is_closed, needs_decryption)
    assert not ENGINES.is_closed(url, safe_search=False)
    assert not ENGINES.needs_decryption(host, safe_search=False)


def test_cookies():
    sent = {"Cookie": "a=1; safesearch=off, b=2"}
    assert ENGINES.enforce("https://search.brave.com/", sent)[1] == {"cookie": "a=1; b=2; safesearch=strict"}
    assert ENGINES.enforce("https://www.ecosia.org/", {"cookie": "ECFG=f=n; a=1"})[1] == {"cookie": "a=1"}
    assert (
        ENGINES.enforce("https://www.ecosia.org/", {})[1] == ENGINES.enforce("https://a.test/", sent)[1] == {}
    )


@pytest.mark.parametrize("safe_search", [True, False])
@pytest.mark.parametrize(
    ("level", "headers", "host"),
    [
        ("strict", {"youtube-restrict": "Strict"}, "restrict.youtube.com"),
        ("moderate", {"youtube-restrict": "Moderate"}, "restrictmoderate.youtube.com"),
        ("off", {}, None),
    ],
)
def test_youtube_and_safesearch_are_set_apart(level, headers, host, safe_search):
    video, search = "https://www.youtube.com/watch?v=1", "https://www.google.fr/search?q=x"
    assert ENGINES.enforce(video, {}, level, safe_search) == (video, headers)
    assert ENGINES.safe_host("www.youtube.com", level, safe_search) == host
    assert (ENGINES.enforce(search, {}, level, safe_search)[0] != search) == safe_search
    assert bool(ENGINES.safe_host("www.google.fr", level, safe_search)) == safe_search


@pytest.mark.parametrize("host", ["mail.google.com", "youtu.be", "127.0.0.1", "not a host"])
def test_other_hosts_are_connected_to_directly(host):
    assert ENGINES.safe_host(host) is None


@pytest.mark.parametrize(
    ("url", "terms"),
    [
        ("www.google.com/search?q=TWO%20words+caf%C3%A9&hl=fr", "TWO words café"),
        ("www.google.com/search?q=one&q=two", "one two"),
        ("m.youtube.com/results?search_query=maths", "maths"),
        ("yandex.com.tr/images/search?text=maths", "maths"),
        ("www.google.com/complete/search?q=ma", ""),
        ("duckduckgo.com/ac/?q=ma", ""),
        ("www.bing.com/AS/Suggestions?qry=ma&q=ma", ""),
        ("a.test/search?q=maths", ""),
    ],
)
def test_terms(url, terms):
    assert ENGINES.terms(f"https://{url}") == terms


@hypothesis.settings(derandomize=True, deadline=None, database=None)
@hypothesis.given(st.lists(st.tuples(st.sampled_from(["q", "safe", "Safe", "unsafe", "a&safe"]), st.text())))
def test_only_the_safe_key_changes(pairs):
    url, _ = ENGINES.enforce(f"https://www.google.com/search?{urlencode(pairs)}", {})
    others = [pair for pair in pairs if pair[0].lower() != "safe"]
    assert parse_qsl(urlsplit(url).query, keep_blank_values=True) == [*others, ("safe", "active")]


def test_the_school_s_file_replaces_the_shipped_one(tmp_path):
    assert SearchEngines.load(Settings(data_dir=tmp_path)).safe_host("www.bing.com")
    text = '\ufeff[own]\r\nhosts = ["Find.test"]\r\nquery = { kids = "1" }\r\n'
    (tmp_path / "safesearch.toml").write_bytes(text.encode())
    engines = SearchEngines.load(Settings(data_dir=tmp_path))
    assert engines.enforce("http://find.test/any", {})[0] == "http://find.test/any?kids=1"
    assert not engines.safe_host("www.bing.com")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no search engine"),
        ("[own", "safesearch.toml"),
        ('[own]\nhost = ["a.test"]', r"\[own\] has the unknown key 'host'"),
        ('[own]\nhosts = "a.test"', "hosts must be a list"),
        ('[own]\nhosts = ["https://a.test/"]', "where a host's name belongs"),
        ('[own]\nhosts = ["a.test"]\nquery = { safe = 1 }', "quoted values"),
        ('[own]\nhosts = ["a.test"]\npaths = ["search"]', "start with /"),
        ('[own]\nhosts = ["a.*.test"]', "where a host's name belongs"),
        ('[own]\nhosts = ["a.test"]\nclosed = true', "closed must be one of always, undecrypted"),
    ],
)
def test_a_faulty_file_names_the_fault(tmp_path, text, message):
    (tmp_path / "safesearch.toml").write_text(text)
    with pytest.raises(PoesiaError, match=message):
        SearchEngines.load(Settings(data_dir=tmp_path))


def test_the_documented_squid_names_every_safe_host():
    page = (Path(__file__).parents[2] / "docs" / "squid.md").read_text().split()
    assert {rule.connect for rule in read_rules(SHIPPED) if rule.connect} <= set(page)
