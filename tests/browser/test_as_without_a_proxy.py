"""Whatever Chromium shows without the gateway it shows through it, and harm in the same form is stopped."""

import contextlib
import datetime
import ssl
from types import SimpleNamespace

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from playwright.sync_api import Error

from support.browser import chromium_without_a_proxy
from support.odd_replies import SHOWN
from support.origin import Origin
from support.pages import BAD, OK, OK_TEXT
from support.tiny_classifier import SKINLESS_COLOUR, plain_picture

HOSTS = ["xn--strae-oqa.origin.test", "xn--0xahbl4a.origin.test", "xn--ls8h.origin.test", "a_b.origin.test"]
HOSTS += ["-a-.origin.test", "origin.test.", f"{'a' * 63}.origin.test"]


@pytest.fixture(scope="module")
def tabs(playwright, browser, sites_ca, tmp_path_factory):
    with chromium_without_a_proxy(playwright, sites_ca.file, tmp_path_factory.mktemp("home")) as direct:
        yield SimpleNamespace(direct=direct.new_page(), proxied=browser.new_page())


@pytest.fixture
def _close_pages():
    """The same two tabs serve every case."""


def shown(tab, url):
    """The status and the text. A page that is cut short may never finish loading."""
    status = tab.goto(url, wait_until="commit").status
    with contextlib.suppress(Error):
        tab.wait_for_function("document.readyState != 'loading' || /red\\.$/.test(document.body?.innerText)")
    return status, tab.inner_text("body")


def assert_same(tabs, url):
    directly = shown(tabs.direct, url)
    assert OK_TEXT.splitlines()[-1] in directly[1]
    assert shown(tabs.proxied, url) == directly


@pytest.mark.parametrize("form", SHOWN)
def test_an_odd_reply(tabs, pupil, secure_origin, form):
    assert_same(tabs, secure_origin.publish_raw(SHOWN[form](OK)))
    assert pupil.status(secure_origin.publish_raw(SHOWN[form](BAD))) == 403


@pytest.mark.parametrize("host", HOSTS)
def test_an_odd_host(tabs, pupil, origin, secure_origin, host):
    for site in (origin, secure_origin):
        assert_same(tabs, site.publish(OK, host=host))
        assert "is blocked" in shown(tabs.proxied, site.publish(BAD, host=host))[1]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_connection_that_the_site_closes_as_it_is_used_again(tabs, secure_origin, method):
    def once_a_connection(request):
        request.rfile.read(int(request.headers["Content-Length"] or 0))
        request.close_connection = hasattr(request, "has_answered")
        if not request.close_connection:
            request.has_answered = True
            request.send(OK, headers={"Content-Type": "text/html"})

    url = secure_origin.route(once_a_connection)
    again = (
        "async ([url, method]) => (await fetch(url, {method, body: method == 'POST' ? 'a' : null})).status"
    )
    for tab in (tabs.direct, tabs.proxied):
        assert shown(tab, url)[0] == 200
        assert [tab.evaluate(again, [url, method]) for _ in range(3)] == [200] * 3


def test_a_webcam(tabs, origin):
    frame = b"--frame\r\nContent-Type: image/png\r\n\r\n" + plain_picture(SKINLESS_COLOUR) + b"\r\n"
    head = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=--frame\r\n\r\n"
    url = origin.publish(f'<img src="{origin.publish_raw(head, frame, frame)}">')
    for tab in (tabs.direct, tabs.proxied):
        tab.goto(url)
        assert tab.evaluate("document.images[0].naturalWidth") > 64


def naming_its_issuer(certificate, issuer, address):
    """The same certificate, with the address at which its issuer's can be fetched."""
    key = serialization.load_pem_private_key(issuer.private_key_pem.bytes(), None)
    old = x509.load_pem_x509_certificate(certificate.bytes())
    where = x509.UniformResourceIdentifier(address)
    access = x509.AccessDescription(x509.oid.AuthorityInformationAccessOID.CA_ISSUERS, where)
    start, day = datetime.datetime.now() - datetime.timedelta(2), datetime.timedelta(4)
    builder = x509.CertificateBuilder(
        old.issuer, old.subject, old.public_key(), old.serial_number, start, start + day, list(old.extensions)
    )
    builder = builder.add_extension(x509.AuthorityInformationAccess([access]), critical=False)
    return trustme.Blob(builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))


def without_its_chain(issuer, origin, name="origin.test", served=None, host="127.0.0.1"):
    leaf = issuer.issue_cert(name)
    der = ssl.PEM_cert_to_DER_cert((served or issuer).cert_pem.bytes().decode())
    address = origin.publish(der, "application/pkix-cert", host=host)
    own = naming_its_issuer(leaf.cert_chain_pems[0], issuer, address)
    return trustme.LeafCert(leaf.private_key_pem.bytes(), own.bytes(), [])


def test_a_site_that_leaves_out_its_intermediate(tabs, origin, sites_ca):
    with Origin(without_its_chain(sites_ca.create_child_ca(), origin)) as site:
        assert_same(tabs, site.publish(OK))


def test_a_chain_out_of_order_with_a_stranger_in_it(tabs, sites_ca):
    upper = sites_ca.create_child_ca()
    lower = upper.create_child_ca()
    leaf = lower.issue_cert("origin.test")
    chain = [each.cert_pem.bytes() for each in (sites_ca, trustme.CA(), upper, lower)]
    with Origin(
        trustme.LeafCert(leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes(), chain)
    ) as site:
        assert_same(tabs, site.publish(OK))


@pytest.mark.parametrize("fault", ["its own root", "another's issuer", "another's name", "no such address"])
def test_a_fetched_issuer_is_not_trusted(pupil, origin, sites_ca, fault):
    certificate = {
        "its own root": lambda: without_its_chain(trustme.CA(), origin),
        "another's issuer": lambda: without_its_chain(
            trustme.CA(), origin, served=sites_ca.create_child_ca()
        ),
        "another's name": lambda: without_its_chain(sites_ca.create_child_ca(), origin, "other.test"),
        "no such address": lambda: without_its_chain(
            sites_ca.create_child_ca(), origin, host="nowhere.invalid"
        ),
    }[fault]()
    with Origin(certificate) as site:
        for method, body in (("GET", None), ("POST", b"secret")):
            assert "certificate is not valid" in pupil.get(site.publish(OK), method=method, body=body).text
    assert not site.seen


@pytest.mark.parametrize("host", ["a_b.other.test", "-a.b.origin.test"])
def test_an_odd_name_must_still_be_on_the_certificate(pupil, secure_origin, host):
    assert "certificate is not valid" in pupil.get(secure_origin.publish(OK, host=host)).text
