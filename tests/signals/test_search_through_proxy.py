"""Search engines through a real gateway that has a parent proxy. Every engine is a server on loopback."""

import socket
import threading
from contextlib import suppress

import pytest

from support.gateway import Gateway, eventually
from support.origin import Handler, Origin
from support.pages import OK
from support.squid import Squid
from support.staff import administrator


class Parent(Handler):
    """Notes where each tunnel was meant to go, and leads it to that port on loopback."""

    def do_CONNECT(self):
        host, _, port = self.path.rpartition(":")
        self.server.seen.append(host)
        with socket.create_connection(("127.0.0.1", int(port))) as site:
            self.start(200, {})
            threading.Thread(target=copy, args=(site, self.connection), daemon=True).start()
            copy(self.connection, site)
        self.close_connection = True


def copy(source, sink):
    with suppress(OSError):
        while piece := source.recv(2**16):
            sink.sendall(piece)


@pytest.fixture(scope="module")
def parent():
    with Origin() as server:
        server.RequestHandlerClass = Parent
        yield server


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, parent, sites_ca):
    address = f"127.0.0.1:{parent.server_port}"
    with Gateway(tmp_path_factory.mktemp("child"), parent_proxy=address, trust_ca=sites_ca.file) as running:
        yield running


@pytest.fixture(scope="module")
def admin(gateway):
    return administrator(gateway)


@pytest.fixture(scope="module")
def engine(sites_ca):
    hosts = ("www.google.com", "www.bing.com", "search.yahoo.com", "lite.qwant.com", "origin.test")
    with Origin(sites_ca.issue_cert(*hosts)) as server:
        yield server


@pytest.mark.parametrize(
    ("host", "asked_of_parent"),
    [("www.google.com", "forcesafesearch.google.com"), ("origin.test", "origin.test")],
)
def test_the_parent_is_asked_for_the_safe_host(pupil, parent, engine, host, asked_of_parent):
    url = engine.publish(OK, host=host)
    assert pupil.get(url).body == OK
    assert parent.seen[-1] == asked_of_parent
    assert engine.requests_for(url)[0].headers["Host"].startswith(host)


def test_an_undecrypted_engine_is_still_locked(gateway, admin, parent, engine, sites_ca):
    admin.do("/decryption", sites="www.bing.com search.yahoo.com")
    device = gateway.pupil()
    sites_ca.configure_trust(device.tls)

    def is_decrypted(url):
        reply = device.open(url)
        with reply.connection.sock as tls:
            return "POESIA" in str(tls.getpeercert()["issuer"])

    eventually(lambda: not is_decrypted(engine.publish(OK, host="www.bing.com")))
    assert parent.seen[-1] == "strict.bing.com"
    assert is_decrypted(engine.publish(OK, host="search.yahoo.com", path="/search") + "?p=leaves")
    assert engine.seen[-1].path == "/search?p=leaves&vm=r"


def test_an_engine_without_a_lock_is_closed_until_safesearch_is_off(gateway, admin, pupil, engine):
    url = engine.publish(OK, host="lite.qwant.com")
    gateway.poesia("allow", "qwant.com", "--client", pupil.address, "--trust")
    admin.make_group(pupil, safe_search="on")
    blocked = pupil.get(url)
    assert blocked.status == 403
    assert "cannot be kept in SafeSearch" in blocked.text
    assert "<form" not in blocked.text
    assert "recherche sécurisée" in pupil.get(url, {"Accept-Language": "fr"}).text
    assert "Closed search engine" in admin.get("/blocks").text
    assert not engine.requests_for(url)

    adult = gateway.pupil()
    admin.make_group(adult, safe_search="off")
    eventually(lambda: adult.get(url).body == OK)


def test_the_documented_squid_behind_the_gateway_reaches_the_safe_host(tmp_path, sites_ca):
    with (
        Squid(sites_ca).as_parent() as squid,
        Gateway(tmp_path, parent_proxy=f"127.0.0.1:{squid.port}", trust_ca=sites_ca.file) as gateway,
        Origin(sites_ca.issue_cert("www.google.com"), "127.0.0.2") as safe,
    ):
        assert gateway.pupil().get(safe.publish(OK, host="www.google.com")).body == OK
