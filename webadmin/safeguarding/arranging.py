"""Naming leads, testing the path to them, the help page's contents, and the groups that have a history."""

import time
from collections.abc import Iterator

import sqlalchemy as sa
from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of
from poesia.core.errors import PoesiaError
from poesia.core.helplines import COUNTRIES, Helpline
from poesia.core.mail_addresses import LONGEST, mail_address
from poesia.core.mirrors import is_mirror
from poesia.core.safeguarding import TEST
from poesia.store import safeguarding as store
from poesia.store.accounts import all_accounts, find_account
from poesia.store.alert_mail import mail_of
from poesia.store.cases import Alert, Pupil, cases_of, delete_cases, raise_alert
from poesia.store.history import keep_history_for
from poesia.store.people import is_about
from poesia.store.safeguarding import HelpPage, Lead
from poesia.store.safeguarding_schema import cases
from poesia.webadmin.admin.decryption import is_public_suffix
from poesia.webadmin.forms import chosen, done, on_error, typed
from poesia.webadmin.granting import whole_site
from poesia.webadmin.i18n import LANGUAGES, N_, _
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, leads_or_administrators, record

MOST_HELPLINES = 8
LONGEST_CONTACT = 300

pages = leads_or_administrators(Blueprint("arranging", __name__, url_prefix="/safeguarding"))


@pages.get("")
def show() -> str:
    school = current_school()
    with services().database.read() as connection:
        test = next(iter(cases_of(connection, "")), None)
        page = store.read_help_page(connection)
        return render_template(
            "safeguarding/arranging.html",
            leads=store.all_leads(connection),
            accounts=all_accounts(connection),
            page=page,
            rows=max(min(len(page.helplines) + 2, MOST_HELPLINES), 2),
            countries=COUNTRIES,
            school=school,
            test=test,
            mails=mail_of(connection, test.id) if test else [],
            settings=services().settings,
        )


@pages.post("/leads")
@administrators_only
@on_error(show)
def name_lead() -> ResponseReturnValue:
    if not (address := mail_address(typed("email", LONGEST))):
        raise PoesiaError(_("Give one mail address."))
    is_deputy = chosen("role", ("lead", "deputy")) == "deputy"
    lead = Lead(typed("account"), address.addr_spec, is_deputy, chosen("language", LANGUAGES))
    with services().database.write() as connection:
        if not find_account(connection, lead.account):
            raise PoesiaError(_("Choose a staff account."))
        store.save_lead(connection, lead)
        named = N_("Named a safeguarding deputy") if is_deputy else N_("Named a safeguarding lead")
        _record(connection, named, f"{lead.account} <{lead.email}>")
    return done(_("Saved. Send a test alert to be sure that mail reaches them."), url_for(".show"))


@pages.post("/leads/remove")
@administrators_only
@on_error(show)
def remove_lead() -> ResponseReturnValue:
    with services().database.write() as connection:
        if (name := typed("account")) in store.all_leads(connection):
            store.remove_lead(connection, name)
            _record(connection, N_("Removed a safeguarding lead"), name)
    return done(_("Removed: %(name)s", name=name), url_for(".show"))


@pages.post("/test")
@on_error(show)
def send_test() -> ResponseReturnValue:
    """It takes the place of the last test, and goes to the deputies at once."""
    with services().database.write() as connection:
        delete_cases(connection, is_about(cases, ""))
        if not raise_alert(connection, Pupil(), Alert(time.time(), TEST, True), deputy_wait=0):
            raise PoesiaError(_("Name a lead first."))
        _record(connection, N_("Sent a test alert"))
    return done(_("The test is on its way. Reload this page to see how it went."), url_for(".show"))


@pages.post("/help")
@on_error(show)
def save_help() -> ResponseReturnValue:
    country, contact = chosen("country", ("", *COUNTRIES)), typed("contact", LONGEST_CONTACT)
    page = HelpPage(country, "shows_shipped" in request.form, tuple(_helplines()), contact)
    if not page.shows_shipped and not page.helplines:
        raise PoesiaError(_("Give at least one helpline, or show the country's."))
    with services().database.write() as connection:
        store.save_help_page(connection, page)
        _record(
            connection,
            N_("Changed the help page"),
            ", ".join(each.site or each.name for each in page.helplines),
        )
    return done(_("Saved."), url_for(".show"))


@pages.post("/history")
@administrators_only
@on_error(show)
def save_history() -> ResponseReturnValue:
    groups = [name for name in current_school().groups if name in request.form.getlist("groups")]
    with services().database.write() as connection:
        if groups and not store.all_leads(connection):
            raise PoesiaError(_("Name a lead first."))
        keep_history_for(connection, groups)
        action = N_("Turned history on") if groups else N_("Turned history off")
        _record(connection, action, ", ".join(name or "–" for name in groups))
    return done(_("Saved."), url_for(".show"))


def _helplines() -> Iterator[Helpline]:
    for row in range(MOST_HELPLINES):
        name, number, site = (typed(f"{field}-{row}") for field in ("name", "number", "site"))
        if name and (number or site):
            yield Helpline(name, number, site and _site(site))
        elif name or number or site:
            raise PoesiaError(_("A helpline needs a name, and a number or a site."))


def _site(text: str) -> str:
    """It will be open to every pupil, unread, so it must not be a way to everything else."""
    address = text if "://" in text else f"https://{text}"
    site, searches = whole_site(host_of(address)), services().gate.searches
    is_whole = not address.partition("://")[2].partition("/")[2]
    if not site or not is_whole or is_public_suffix(site) or is_mirror(site) or searches.is_engine(site):
        raise PoesiaError(
            _("“%(text)s” is not a helpline's own site. Give one such as example.org, or none.", text=text)
        )
    return site


def _record(connection: sa.Connection, action: str, subject: str = "") -> None:
    """For administrators and for leads, since neither reads the other's log."""
    record(connection, action, subject)
    store.log_for_leads(connection, g.account.name, action, subject)
