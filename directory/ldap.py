"""Reading people from an LDAP server, and checking their passwords."""

import contextlib
import re
import ssl
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ldap3
from ldap3.core.exceptions import LDAPException
from ldap3.utils.conv import escape_bytes

from poesia.core.address import is_ip
from poesia.core.download import trusted_authorities
from poesia.core.errors import PoesiaError
from poesia.core.people import bare_name
from poesia.core.settings import Settings

PATIENCE = 5  # seconds
PAGE = 500
LONGEST_TYPED = 1000
MOST_ENTRIES = 50_000
PAGING = "1.2.840.113556.1.4.319"
# Results of a bind that are about that one account: a wrong password, a lock-out, a disabled account.
ACCOUNT_REFUSED = {19, 48, 49, 50, 53}
# Active Directory's first, then those of OpenLDAP and Google.
SIGN_IN, IDENTIFIER = ("sAMAccountName", "uid"), ("objectGUID", "entryUUID")
MAIL = ("mail", "userPrincipalName")
NAME = ("displayName", "cn")
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class DirectoryUnavailable(PoesiaError):
    """It did not answer, or not in full."""


class Entry(NamedTuple):
    dn: str
    id: str  # stays the same when they are renamed or moved
    sign_in: str
    name: str
    addresses: tuple[str, ...]
    groups: tuple[str, ...]


class VerifiedTls(ldap3.Tls):  # type: ignore[misc]
    """Python's own checks of the certificate and its name. ldap3 makes none by default."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self._context = context

    def wrap_socket(self, connection: Any, do_handshake: bool = False) -> None:
        connection.socket = self._context.wrap_socket(
            connection.socket, server_hostname=connection.server.host
        )


class Directory:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._url = settings, urlsplit(settings.ldap_url or "")
        self._tls = ssl.create_default_context(cadata=trusted_authorities(settings))
        if settings.ldap_certificate:
            try:
                self._tls.load_cert_chain(settings.ldap_certificate)
            except OSError as error:
                raise PoesiaError(
                    f"ldap-certificate: {settings.ldap_certificate} cannot be read: {error}"
                ) from error

    def everyone(self) -> list[Entry]:
        return self._search("")

    def with_password(self, name: str, password: str) -> Entry | None:
        """Their entry, if the password is theirs."""
        # A server accepts an empty password, as an anonymous sign-in, and hangs up on a huge request.
        if not password or max(len(name), len(password)) > LONGEST_TYPED:
            return None
        terms = [(each, bare_name(name)) for each in SIGN_IN] + [(each, name) for each in MAIL if "@" in name]
        found = self._search(f"(|{''.join(f'({key}={_escaped(value)})' for key, value in terms)})")
        if len(found := [entry for entry in found if name.casefold() in entry.addresses] or found) != 1:
            return None
        with self._connected(found[0].dn, password) as connection:
            if connection.bind():
                return found[0]
            if connection.result["result"] not in ACCOUNT_REFUSED:
                raise _refusal(connection)
        return None

    def _search(self, condition: str) -> list[Entry]:
        settings, entries, cookie = self._settings, list[Entry](), None
        wanted = [*SIGN_IN, *IDENTIFIER, *MAIL, *NAME, settings.ldap_group_attribute]
        base_filter = (
            settings.ldap_filter if settings.ldap_filter.startswith("(") else f"({settings.ldap_filter})"
        )
        with self._connected(settings.ldap_user, settings.ldap_password) as connection:
            if not connection.bind():
                raise _refusal(connection, "it refuses ldap-user and ldap-password: ")
            while len(entries) <= MOST_ENTRIES:
                query = f"(&{base_filter}{condition})"
                connection.search(
                    settings.ldap_base, query, attributes=wanted, paged_size=PAGE, paged_cookie=cookie
                )
                if connection.result["result"]:  # after a limit, the rest would seem to have left
                    raise _refusal(connection)
                found = (each for each in connection.response if each["type"] == "searchResEntry")
                entries += filter(None, map(self._entry, found))
                paging = (connection.result.get("controls") or {}).get(PAGING)
                if not (cookie := paging and paging["value"]["cookie"]):
                    return entries
        raise DirectoryUnavailable(f"it has more than {MOST_ENTRIES} people: narrow ldap-base or ldap-filter")

    def _entry(self, found: dict[str, Any]) -> Entry | None:
        def raw(*names: str) -> list[bytes]:
            return [value for name in names for value in found["raw_attributes"].get(name) or ()]

        def texts(*names: str) -> list[str]:
            return [
                " ".join(value.decode(errors="replace").replace("\0", " ").split()) for value in raw(*names)
            ]

        sign_in = next(iter(texts(*SIGN_IN)), "").casefold()
        if not sign_in or sign_in.endswith("$") or is_ip(sign_in):  # Active Directory's computers end in $
            return None
        return Entry(
            found["dn"],
            next((value.hex() for value in raw(*IDENTIFIER)), sign_in),
            sign_in,
            next((name for name in texts(*NAME) if name.casefold() != sign_in), "")[:100],
            tuple(dict.fromkeys(each.casefold() for each in texts(*MAIL) if "@" in each and ":" not in each)),
            tuple(map(common_name, texts(self._settings.ldap_group_attribute))),
        )

    @contextlib.contextmanager
    def _connected(self, user: str | None, password: str | None) -> Iterator[Any]:
        """Encrypted, unless to this machine. No referral is followed, as the password would go along."""
        is_ldaps = self._url.scheme == "ldaps"
        try:
            server = ldap3.Server(
                self._url.hostname,
                self._url.port,
                is_ldaps,
                get_info=ldap3.NONE,
                tls=VerifiedTls(self._tls),
                connect_timeout=PATIENCE,
            )
            # As bytes, or ldap3 would rewrite or refuse some passwords.
            secret = password.encode(errors="replace") if password else None
            connection = ldap3.Connection(
                server, user, secret, auto_referrals=False, receive_timeout=PATIENCE, read_only=True
            )
            try:
                connection.open()
                if not is_ldaps and self._url.hostname not in LOOPBACK and not connection.start_tls(False):
                    raise _refusal(connection, "it offers no encryption: ")
                yield connection
            finally:
                with contextlib.suppress(LDAPException, OSError):
                    connection.unbind()
        except (LDAPException, OSError, ValueError) as error:
            raise DirectoryUnavailable(str(error)) from error


def _escaped(value: str) -> str:
    """Every byte, since ldap3 would take `:=` or `>=` in a value for the filter's own."""
    return str(escape_bytes(value.encode(errors="replace")))


def _refusal(connection: Any, opening: str = "") -> DirectoryUnavailable:
    result = connection.result or {}
    return DirectoryUnavailable(f"{opening}{result.get('description')} {result.get('message') or ''}".strip())


def common_name(value: str) -> str:
    r"""`CN=Year 5\, Blue,OU=Classes` is "Year 5, Blue". A value that is no DN stays as it is."""
    if not (first := re.match(r"\w+=((?:\\.|[^,\\])+),\s*\w+=", value)):
        return value
    escaped = re.compile(rb"\\([0-9a-fA-F]{2})|\\(.)")
    plain = escaped.sub(lambda found: found[2] or bytes.fromhex(found[1].decode()), first[1].encode())
    return plain.decode(errors="replace")
