"""Whose rule holds for a visit, with real lists but no proxy and no workers."""

import asyncio
import itertools
import time
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from click.testing import CliRunner
from mitmproxy.proxy.mode_specs import ProxyMode
from mitmproxy.test import tflow

from poesia.addons.tunnels import Tunnels
from poesia.cli.lists import lists
from poesia.core.content import Content, Kind
from poesia.core.messages import Visit
from poesia.core.people import Person
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import Client, Group, School
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Verdict
from poesia.engine.engine import Engine
from poesia.engine.gate import Gate
from poesia.filters.category_lists import CategoryLists

PUPIL = Client("10.0.0.5")
ARCHIVED = "https://web.archive.org/web/2020/"
PAGE, NEXT_PAGE = "https://s.test/page", "https://s.test/next"
ticks = itertools.count(1)


def allow(site, page="", action=Action.ALLOW, **fields):
    """Each rule is newer than the last."""
    return Rule(action, site, page, created=(tick := next(ticks)), id=tick, **fields)


def deny(site, **fields):
    return allow(site, action=Action.BLOCK, **fields)


@pytest.fixture
def gate_with(tmp_path):
    settings, listed = Settings(data_dir=tmp_path / "data"), tmp_path / "listed.txt"
    listed.write_text("listed.test")
    arguments = ["import", str(listed), "--category", "pornography", "--data-dir", str(settings.data_dir)]
    assert CliRunner().invoke(lists, arguments).exit_code == 0
    engine = Engine(settings)
    engine._address_filters, engine.metrics = [CategoryLists(settings)], Mock()
    engine.judge = AsyncMock(return_value=Verdict(Action.ALLOW))

    def gate_with(*rules, **school):
        school = School(rules, {"3B": Group("3B")}, {1: Person("", "3B", (PUPIL.address,), id=1)}, **school)
        return Gate(engine, SimpleNamespace(current=school))

    yield gate_with
    engine.cache.close()


def ask(gate, url, destination="document", referrer=""):
    return asyncio.run(gate.admit(Visit(PUPIL, url, {"sec-fetch-dest": destination, "referer": referrer})))


def is_inheriting(gate):
    return ask(gate, "https://cdn.test/a.jpg", "image", "https://s.test/").is_inherited


@pytest.mark.parametrize(("host", "is_allowed"), [("www.bing.com", True), ("search.yahoo.com", False)])
def test_a_tunnel_to_a_search_engine_needs_a_safe_host(gate_with, host, is_allowed):
    tunnel = Visit(PUPIL, f"https://{host}/", method="CONNECT")
    assert asyncio.run(gate_with(allow(host)).admit(tunnel)).verdict.allowed == is_allowed


def test_a_page_on_www_counts_the_bare_host_as_its_own_site(gate_with):
    gate = gate_with(allow("www.listed.test", "/page"), allow("s.test", "/page"))
    picture = "https://listed.test/a.jpg"
    assert ask(gate, picture, "image", "https://www.listed.test/page").verdict.allowed
    assert ask(gate, picture, "image", PAGE).verdict.ground is Ground.LIST


@pytest.mark.parametrize("page", ["", "/?q=cats"])
def test_an_allowed_mirror_does_not_lift_the_lists_behind_it(gate_with, page):
    gate = gate_with(allow("duckduckgo.com", page))
    picture = "https://external-content.duckduckgo.com/iu/?u=https://listed.test/a.jpg"
    assert ask(gate, picture, "image", "https://duckduckgo.com/?q=cats").verdict.ground is Ground.LIST


@pytest.mark.parametrize(
    ("picture", "referrer", "is_read"),
    [
        (f"{ARCHIVED}https://a.test/a.jpg", "https://web.archive.org/", True),
        (f"{ARCHIVED}https://a.test/a.jpg", f"{ARCHIVED}https://a.test/", True),
        ("https://a.test/a.jpg", f"{ARCHIVED}https://a.test/", True),
        ("https://archive.org/logo.png", f"{ARCHIVED}https://a.test/", False),
        (f"{ARCHIVED}https://a.test/a.jpg", f"{ARCHIVED}{PAGE}", False),
        ("https://i0.wp.com/a.test/a.jpg", PAGE, False),
    ],
)
def test_trust_in_an_archive_stops_at_what_it_archives(gate_with, picture, referrer, is_read):
    gate = gate_with(allow("archive.org", trusted=True), allow("s.test", "/page"))
    assert ask(gate, picture, "image", referrer).needs_reading(Kind.PICTURE) is is_read


def test_a_mirror_denied_by_name_shows_no_allowed_site(gate_with):
    url = "https://translate.google.com/?u=s.test"
    assert not ask(gate_with(deny("translate.google.com"), allow("s.test")), url).verdict.allowed
    assert ask(gate_with(deny(EVERY_SITE), allow("s.test")), url).verdict.allowed


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://translate.google.com/?u=https://listed.test/&u=https://s.test/", False),
        ("https://translate.google.com/?u=https://s.test/&%75=https://listed.test/", False),
        (f"{ARCHIVED}https://translate.google.com/?u=listed.test&u=s.test", False),
        ("https://ted-test.translate.goog/?_x_tr_hp=lis&_x_tr_hp=a", False),
        ("https://translate.google.com/?u=s.test&u=s.test&hl=en&hl=it", True),
        (f"{ARCHIVED}https://s.test/?u=1&u=2", True),
    ],
)
def test_a_mirror_may_be_given_only_one_address(gate_with, url, is_allowed):
    assert ask(gate_with(allow("s.test")), url).verdict.allowed is is_allowed


def test_a_later_denial_by_name_holds_during_a_lesson(gate_with):
    lesson = {"group": "3B", "expires": time.time() + 600}
    gate = gate_with(
        deny("old.test"), deny(EVERY_SITE, **lesson), allow("s.test", **lesson), deny("new.test")
    )
    assert ask(gate, "https://old.test/a.jpg", "image", PAGE).verdict.allowed
    assert not ask(gate, "https://new.test/a.jpg", "image", PAGE).verdict.allowed


@pytest.mark.parametrize(("page", "is_opened"), [("/", False), ("", True)])
def test_only_a_whole_sites_permission_opens_a_tunnel(gate_with, page, is_opened):
    gate = gate_with(deny("s.test"), allow("s.test", page), undecrypted=frozenset({"s.test"}))
    context = SimpleNamespace(client=tflow.tclient_conn(), server=SimpleNamespace(address=("s.test", 443)))
    hello = Mock(context=context, client_hello=Mock(sni="s.test"), ignore_connection=False)
    destinations = Mock(refusal_behind_parent=AsyncMock(return_value=None))
    asyncio.run(Tunnels(gate, destinations).tls_clienthello(hello))
    assert hello.ignore_connection is is_opened


@pytest.mark.parametrize(
    ("mode", "host", "protocol", "is_opened"),
    [
        ("transparent", "clients1.google.com", b"h2", False),
        ("transparent", "accounts.youtube.com", b"h2", False),
        ("transparent", "clients1.google.com", b"http/1.1", True),
        ("transparent", "s.test", b"h2", True),
        ("regular", "clients1.google.com", b"h2", True),
    ],
)
def test_no_tunnel_is_opened_that_a_browser_would_reuse_for_search(
    gate_with, mode, host, protocol, is_opened
):
    client = tflow.tclient_conn()
    client.proxy_mode = ProxyMode.parse(mode)
    context = SimpleNamespace(client=client, server=SimpleNamespace(address=(host, 443)))
    hello = Mock(
        context=context, client_hello=Mock(sni=host, alpn_protocols=[protocol]), ignore_connection=False
    )
    destinations = Mock(refusal_behind_parent=AsyncMock(return_value=None))
    asyncio.run(Tunnels(gate_with(undecrypted=frozenset({host})), destinations).tls_clienthello(hello))
    assert hello.ignore_connection is is_opened


@pytest.mark.parametrize("destination", ["iframe", "empty"])
def test_a_page_stays_open_while_it_loads_markup_but_not_once_it_is_left(gate_with, destination):
    gate = gate_with(deny("s.test"), allow("s.test", "/page"))
    ask(gate, PAGE)
    markup = ask(gate, NEXT_PAGE, destination, PAGE)
    assert not asyncio.run(gate.judge(markup, Content(Kind.PAGE))).allowed
    assert is_inheriting(gate)
    ask(gate, NEXT_PAGE, "document", PAGE)
    assert not is_inheriting(gate)


def test_an_allowed_page_may_be_opened_in_a_frame(gate_with):
    gate = gate_with(allow("s.test", "/page"))
    ask(gate, PAGE, "iframe", "https://class.test/")
    assert is_inheriting(gate)


def test_a_second_look_at_a_page_does_not_open_it_again(gate_with):
    gate = gate_with(allow("s.test", "/page"))
    still_arriving = ask(gate, PAGE)
    ask(gate, NEXT_PAGE)
    gate.screen(still_arriving.visit)
    assert not is_inheriting(gate)


@pytest.mark.parametrize(("seconds_left", "caching"), [(600, "no-store"), (-1, None)])
def test_a_page_does_not_outlive_adult_mode(gate_with, seconds_left, caching):
    gate = gate_with(adults={PUPIL.address: time.time() + seconds_left})
    assert ask(gate, PAGE).reply_changes().get("cache-control") == caching


def test_a_denied_frame_does_not_end_the_loading_of_its_page(gate_with):
    """Over plain HTTP, a frame's request looks like a new page's."""

    def opens(url, accept="text/html"):
        return asyncio.run(gate.admit(Visit(PUPIL, url, {"accept": accept}))).verdict.allowed

    gate = gate_with(deny("denied.test"), deny(EVERY_SITE), allow("s.test", "/page"))
    assert not opens("http://cdn.test/early.js", "*/*")
    assert opens("http://s.test/page") and not opens("http://denied.test/")
    assert opens("http://cdn.test/late.js", "*/*") and not opens("http://denied.test/late.js", "*/*")
