"""The school's certificate authority, and the admin's certificate."""

import ipaddress
import logging
import ssl
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from mitmproxy import certs
from mitmproxy.options import CONF_BASENAME

from poesia.core.address import is_ip
from poesia.core.download import trusted_authorities
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings

KEY_SIZE = 2048

log = logging.getLogger(__name__)


def make_authority(settings: Settings) -> None:
    """Before any proxy process starts, or each would make its own. The folder appears whole or not at all."""
    folder = settings.ca_certificate.parent
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=settings.data_dir))
        certs.CertStore.create_store(draft, CONF_BASENAME, KEY_SIZE, "POESIA", "POESIA school filter")
        draft.rename(folder)
    _load(settings)
    bundle, authorities = settings.trusted_bundle, trusted_authorities(settings)
    if not bundle.exists() or bundle.read_text() != authorities:  # so that a full disk stops no restart
        bundle.write_text(authorities)


def issue_admin_certificate(settings: Settings, names: Iterable[str], tls: ssl.SSLContext) -> None:
    authority = _load(settings)
    key = rsa.generate_private_key(65537, KEY_SIZE)
    known_as = [
        x509.IPAddress(ipaddress.ip_address(name)) if is_ip(name) else x509.DNSName(name) for name in names
    ]
    issuer = authority.default_ca.to_cryptography()
    if not issuer.not_valid_before_utc <= datetime.now(UTC) <= issuer.not_valid_after_utc:
        log.error(
            "The CA is valid only from %s to %s. Correct the clock or, if it is right, delete %s and restart",
            issuer.not_valid_before_utc.date(),
            issuer.not_valid_after_utc.date(),
            settings.ca_certificate.parent,
        )
    # mitmproxy certifies the CA's own key. Sign the same facts for a key that can sign nothing else.
    model = certs.dummy_cert(authority.default_privatekey, issuer, "POESIA admin", known_as).to_cryptography()
    certificate = x509.CertificateBuilder(
        model.issuer,
        model.subject,
        key.public_key(),
        model.serial_number,
        model.not_valid_before_utc.replace(tzinfo=None),
        model.not_valid_after_utc.replace(tzinfo=None),
        list(model.extensions),
    ).sign(authority.default_privatekey, hashes.SHA256())
    pem = serialization.Encoding.PEM
    with tempfile.NamedTemporaryFile() as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(certificate.public_bytes(pem))
        file.flush()
        tls.load_cert_chain(file.name)


def _load(settings: Settings) -> certs.CertStore:
    folder = settings.ca_certificate.parent
    try:
        return certs.CertStore.from_files(
            folder / f"{CONF_BASENAME}-ca.pem", folder / f"{CONF_BASENAME}-dhparam.pem"
        )
    except (OSError, ValueError) as error:
        raise PoesiaError(
            f"The CA in {folder} cannot be read: restore it, or delete the folder for a new one"
        ) from error
