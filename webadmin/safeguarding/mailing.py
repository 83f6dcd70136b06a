"""Mails the leads that a case waits. A mail holds a link, and neither the pupil's name nor their words."""

import logging
import smtplib
import time
from email import utils
from email.headerregistry import Address
from email.message import EmailMessage

from poesia.core.errors import PoesiaError
from poesia.core.mail_addresses import mail_address
from poesia.core.settings import Settings
from poesia.core.smtp import connected
from poesia.store.alert_mail import AlertMail, change_mail, due_mail
from poesia.store.cases import Case, find_case
from poesia.store.database import Database, StoreUnavailable
from poesia.store.safeguarding import Lead, all_leads
from poesia.webadmin.i18n import _, speaking
from poesia.webadmin.own_address import admin_url

CHECK_SECONDS = 2
SILENCE = 15
RETRY_SECONDS = 20
# A mail is marked as sent only afterwards, since twice is better than never. Until then it is this long
# kept from the district's other gateways.
CLAIM_SECONDS = 45

log = logging.getLogger(__name__)


def is_set_up(settings: Settings) -> bool:
    return bool(settings.alert_smtp or settings.digest_smtp)


def send_due(settings: Settings, database: Database) -> None:
    try:
        with database.read() as connection:
            waiting = len(due_mail(connection, time.time()))
        for _turn in range(waiting):
            _send_next(settings, database)
    except StoreUnavailable:
        pass  # the gateway's log already tells of it


def _send_next(settings: Settings, database: Database) -> None:
    with database.write() as connection:
        if not (mail := next(iter(due_mail(connection, time.time())), None)):
            return
        change_mail(connection, mail, due=time.time() + CLAIM_SECONDS)
        case, leads = find_case(connection, mail.case_id), list(all_leads(connection).values())
    assert case
    # With no deputy the leads are reminded, and with only deputies they stand in.
    wanted = [lead for lead in leads if lead.is_deputy == mail.to_deputies]
    wanted = wanted or ([] if case.is_test else leads)
    told, error = list(mail.told), "" if leads else "no lead is named"
    for lead in (lead for lead in wanted if lead.account not in mail.told):
        try:
            _send(settings, lead, case, mail)
            told.append(lead.account)
        except (PoesiaError, smtplib.SMTPException, OSError) as failure:
            error = " ".join(str(failure).replace("\0", "").split())[:300]
    if error and error != mail.error:
        log.warning("Mail to a safeguarding lead will be tried again: %s", error)
    outcome = {"due": time.time() + RETRY_SECONDS} if error else {"due": None, "sent": time.time()}
    with database.write() as connection:
        change_mail(connection, mail, told=told, error=error, **outcome)


def _send(settings: Settings, lead: Lead, case: Case, mail: AlertMail) -> None:
    if not (server_url := settings.alert_smtp or settings.digest_smtp):
        raise PoesiaError("the setting alert-smtp names no mail server")
    if not (sender := mail_address(settings.alert_from or settings.digest_from or lead.email)):
        raise PoesiaError("alert-from is not one mail address")
    with speaking(lead.language):
        message = _compose(sender, lead, case, mail, f"{admin_url(settings)}/alerts/{case.id}")
    with connected(server_url, settings, SILENCE, needs_tls=False) as server:
        server.send_message(message)


def _compose(sender: Address, lead: Lead, case: Case, mail: AlertMail, link: str) -> EmailMessage:
    if case.is_test:
        subject = _("Test of the safeguarding alerts")
    elif mail.to_deputies:
        subject = _("An urgent safeguarding alert has not been answered")
    else:
        subject = _("Urgent safeguarding alert") if case.is_urgent else _("A safeguarding alert is waiting")
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, lead.email, f"POESIA: {subject}"
    message["Date"], message["Message-ID"] = utils.localtime(), utils.make_msgid(domain=sender.domain)
    message["Auto-Submitted"] = "auto-generated"
    if case.is_urgent:
        message["Importance"] = "high"
    advice = _("Sign in on the school's network to read it. This mail says no more, on purpose.")
    message.set_content(f"{subject}.\n\n{link}\n\n{advice}\n", cte="quoted-printable")
    return message
