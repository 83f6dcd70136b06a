"""Sites whose HTTPS is passed on unread: ready sets, the school's own, and hosts whose handshakes fail."""

import tomllib
from collections.abc import Collection
from pathlib import Path

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from publicsuffix2 import get_sld, get_tld

from poesia.core.address import is_ip, parent_sites
from poesia.core.errors import PoesiaError
from poesia.core.rule import Action, Rule
from poesia.core.school import School
from poesia.core.shared_certificates import has_shared_certificate
from poesia.store.handshakes import failing_hosts, forget_host
from poesia.store.undecrypted import decrypt_again, stop_decrypting
from poesia.webadmin.forms import chosen, done, on_error, typed
from poesia.webadmin.granting import grant
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.own_address import OWN_HOST
from poesia.webadmin.pasted import read_pasted, skipped_lines
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record

LONGEST_HOST = 253
# Undecrypted, iCloud Private Relay would carry all of a device's browsing past the filter.
RELAYS = ("mask.icloud.com", "mask-h2.icloud.com")
READY: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("undecrypted.toml").read_text("utf-8"))

pages = administrators_only(Blueprint("decryption", __name__, url_prefix="/decryption"))


@pages.get("")
def show() -> str:
    school = current_school()
    with services().database.read() as connection:
        failing = [each for each in failing_hosts(connection) if _is_worth_offering(each.host, school)]
    in_use = {name for name, sites in READY.items() if school.undecrypted.issuperset(sites)}
    own = sorted(school.undecrypted.difference(*(READY[name] for name in in_use)))
    is_transparent = services().settings.transparent_listen
    return render_template(
        "admin/decryption.html",
        ready=READY,
        in_use=in_use,
        own=own,
        failing=failing,
        ways_round=ways_round(school),
        still_read=sorted(filter(has_shared_certificate, school.undecrypted)) if is_transparent else [],
    )


def ways_round(school: School) -> list[tuple[str, str]]:
    """In transparent mode, each undecrypted site with a denied one of the same domain: the two are likely to
    share an address and a certificate. See `core/shared_certificates.py`."""
    if not services().settings.transparent_listen or not school.undecrypted:
        return []
    unread = {get_sld(site): site for site in sorted(school.undecrypted) if not has_shared_certificate(site)}
    denied = {rule.site for rule in school.rules if rule.action is Action.BLOCK and not is_ip(rule.site)}
    pairs = ((unread.get(get_sld(site), ""), site) for site in denied.difference(RELAYS))
    # A denial that covers the undecrypted site closes its connections too.
    return sorted((site, other) for site, other in pairs if site and other not in parent_sites(site))


@pages.post("")
@on_error(show)
def add() -> ResponseReturnValue:
    pasted = read_pasted(request.form.get("sites", ""))
    sites = [site for site, _page in pasted.places]
    if too_wide := next(filter(is_public_suffix, sites), None):
        raise PoesiaError(_("“%(text)s” would cover too many sites.", text=too_wide))
    if own := next(filter(_is_the_gateway, sites), None):
        raise PoesiaError(
            _("%(site)s is the gateway itself, which no other server can answer for.", site=own)
        )
    return _change(sites, is_added=True, remark=skipped_lines(pasted))


@pages.post("/ready")
@on_error(show)
def switch_set() -> ResponseReturnValue:
    return _change(READY[chosen("set", READY)], is_added="add" in request.form)


@pages.post("/remove")
@on_error(show)
def remove() -> ResponseReturnValue:
    return _change([typed("site", LONGEST_HOST)], is_added=False)


@pages.post("/dismiss")
@on_error(show)
def dismiss() -> ResponseReturnValue:
    with services().database.write() as connection:
        forget_host(connection, typed("sites", LONGEST_HOST))
    return done(_("Saved."), url_for(".show"))


def is_public_suffix(site: str) -> bool:
    """Such as `com` or `co.uk`, under which anybody can have a site."""
    return not is_ip(site) and ("." not in site or get_tld(site) == site)


def _is_the_gateway(host: str) -> bool:
    return host in (OWN_HOST, *services().settings.own_name)


def _is_worth_offering(host: str, school: School) -> bool:
    return not (school.is_undecrypted(host) or _is_the_gateway(host) or is_public_suffix(host))


def _change(sites: Collection[str], is_added: bool, remark: str = "") -> ResponseReturnValue:
    with services().database.write() as connection:
        (stop_decrypting if is_added else decrypt_again)(connection, sites)
        record(connection, N_("Do not decrypt") if is_added else N_("Decrypt again"), ", ".join(sites))
        if is_added and (relays := [host for host in RELAYS if set(parent_sites(host)) & set(sites)]):
            grant(
                connection, [Rule(Action.BLOCK, host, author=g.account.name, locked=True) for host in relays]
            )
    return done(_("Saved. It holds from each device's next connection.") + remark, url_for(".show"))
