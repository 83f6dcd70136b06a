"""Accepts the sites' certificates that browsers accept and OpenSSL alone does not: one whose intermediate
is left out but can be fetched, and one for a name with an underscore or a stray hyphen."""

import asyncio
import logging
import warnings
from functools import cached_property, lru_cache

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from cryptography.x509 import verification
from cryptography.x509.oid import AuthorityInformationAccessOID
from mitmproxy import tls
from OpenSSL import SSL, crypto

from poesia.addons.internals.hosts import ODD_NAME
from poesia.core.download import download, trusted_authorities
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings

CODES = SSL.X509VerificationCodes
ISSUER_MISSING = (CODES.ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY, CODES.ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE)
INCOMPLETE = "Certificate verify failed: unable to get local issuer certificate"
MOST_FETCHED, LARGEST_ISSUER, REMEMBERED_ISSUERS = 3, 2**16, 256
ISSUERS = verification.ExtensionPolicy.webpki_defaults_ca()
# OpenSSL has checked the site's own certificate, and this verifier's defaults are stricter than a browser.
SITES = verification.ExtensionPolicy.permit_all().require_present(
    x509.SubjectAlternativeName, verification.Criticality.AGNOSTIC, None
)

log = logging.getLogger(__name__)


class SiteChains:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._fetch = lru_cache(REMEMBERED_ISSUERS)(self._download)

    def tls_start_server(self, data: tls.TlsData) -> None:
        def verify(_: SSL.Connection, certificate: crypto.X509, code: int, depth: int, is_good: int) -> bool:
            if not is_good and code in ISSUER_MISSING:
                data.conn.error = INCOMPLETE  # nothing is sent on a connection that has an error
                return True
            if not is_good and code == CODES.ERR_HOSTNAME_MISMATCH:
                return _covers(certificate.to_cryptography(), data.conn.sni or "")
            return bool(is_good)

        if data.ssl_conn and data.ssl_conn.get_verify_mode() != SSL.VERIFY_NONE:
            data.ssl_conn.set_verify(SSL.VERIFY_PEER, verify)

    async def tls_established_server(self, data: tls.TlsData) -> None:
        if data.conn.error == INCOMPLETE:
            sent = [each.to_cryptography() for each in data.conn.certificate_list]
            if await asyncio.to_thread(self._can_be_completed, sent, data.conn.sni or ""):
                data.conn.error = None

    def _can_be_completed(self, chain: list[x509.Certificate], host: str) -> bool:
        """What is fetched is never trusted: it only has to lead to an authority that is."""
        try:
            builder = verification.PolicyBuilder().store(self._authorities)
            verifier = builder.extension_policies(ca_policy=ISSUERS, ee_policy=SITES).build_server_verifier(
                x509.DNSName(host.replace("_", "x"))  # the real name has been matched
            )
            for _ in range(MOST_FETCHED):
                chain += self._fetch(_issuer_address(_last_link(chain)))
                try:
                    verifier.verify(chain[0], chain[1:])
                except verification.VerificationError:
                    continue
                return True
        except (PoesiaError, ValueError, x509.ExtensionNotFound) as error:
            log.debug("A certificate's chain could not be completed: %s", error)
        return False

    def _download(self, url: str) -> list[x509.Certificate]:
        reply, body = download(url, self._settings, {})
        if reply.status != 200 or len(body) > LARGEST_ISSUER:
            raise ValueError("it is not a certificate")
        if b"-----BEGIN" in body:
            return x509.load_pem_x509_certificates(body)
        try:
            return [x509.load_der_x509_certificate(body)]
        except ValueError:
            return pkcs7.load_der_pkcs7_certificates(body)

    @cached_property
    def _authorities(self) -> verification.Store:
        with warnings.catch_warnings(action="ignore"):  # some old roots have a negative serial number
            roots = x509.load_pem_x509_certificates(trusted_authorities(self._settings).encode())
        return verification.Store(roots)


def _last_link(chain: list[x509.Certificate]) -> x509.Certificate:
    """Sites send their certificates in any order, and some that do not belong."""
    by_subject, link = {each.subject: each for each in chain[1:]}, chain[0]
    while issuer := by_subject.pop(link.issuer, None):
        link = issuer
    return link


def _issuer_address(certificate: x509.Certificate) -> str:
    for access in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
        address = str(access.access_location.value)
        if access.access_method == AuthorityInformationAccessOID.CA_ISSUERS and address.startswith("http"):
            return address
    raise ValueError("it does not say where its issuer is")


def _covers(certificate: x509.Certificate, host: str) -> bool:
    parent = host.lower().partition(".")[2]
    lists = (
        each.value for each in certificate.extensions if isinstance(each.value, x509.SubjectAlternativeName)
    )
    names = {name.lower() for each in lists for name in each.get_values_for_type(x509.DNSName)}
    return bool(ODD_NAME.search(host)) and (
        host.lower() in names or ("." in parent and f"*.{parent}" in names)
    )
