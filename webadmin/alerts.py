"""The warnings above every page of the admin."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from cryptography import x509
from flask import g, request

from poesia.core.errors import PoesiaError
from poesia.store.directory import last_reading
from poesia.webadmin.admin.checklist import NO_LISTS, has_lists
from poesia.webadmin.admin.decryption import ways_round
from poesia.webadmin.admin.lists import is_late
from poesia.webadmin.admin.quarantine import mail_alerts
from poesia.webadmin.i18n import _
from poesia.webadmin.safeguarding.warnings import safeguarding_warnings
from poesia.webadmin.services import services
from poesia.webadmin.wording import day

CA_NOTICE = timedelta(days=31)


def alerts() -> Iterator[tuple[str, str]]:
    """Each with the path of the page that deals with it, if there is one."""
    yield from safeguarding_warnings()
    if services().gate.school.is_stale:
        yield (
            _("The filter cannot read the database. Its last rules hold, and changes do not take effect."),
            "",
        )
    authority = x509.load_pem_x509_certificate(services().settings.ca_certificate.read_bytes())
    if (end := authority.not_valid_after_utc) < datetime.now(UTC) + CA_NOTICE:
        yield (
            _(
                "The school's certificate is valid until %(date)s. After that no secure site will open: the "
                "technician must make a new one and install it on every device.",
                date=day(end),
            ),
            "",
        )
    if g.account.is_administrator and _lists_need_care():
        yield _("A category list is damaged or is not being updated. See “Category lists”."), "/lists"
    if g.account.is_administrator and not has_lists(services()) and request.blueprint != "checklist":
        yield _(NO_LISTS), "/lists"
    if g.account.is_administrator and services().settings.ldap_url and _directory_is_down():
        yield (
            _("The directory cannot be read, so some pupils may be unable to sign in. See “Directory”."),
            "/directory",
        )
    if g.account.is_administrator and ways_round(services().gate.school.current):
        yield (
            _("A denied site may be reachable through one that is not decrypted. See “Do not decrypt”."),
            "/decryption",
        )
    yield from ((alert, "/quarantine") for alert in mail_alerts())


def _directory_is_down() -> bool:
    with services().database.read() as connection:
        return bool(last_reading(connection).problem)


def _lists_need_care() -> bool:
    try:
        return any(source.error or is_late(source) for source in services().lists.current().sources.values())
    except PoesiaError:
        return True
