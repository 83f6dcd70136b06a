"""What leads and administrators must know on every page."""

from collections.abc import Iterator

from flask import g, request

from poesia.store.alert_mail import failing_mail
from poesia.store.cases import count_unanswered
from poesia.store.safeguarding import all_leads
from poesia.webadmin.i18n import _
from poesia.webadmin.safeguarding import mailing
from poesia.webadmin.services import services


def safeguarding_warnings() -> Iterator[tuple[str, str]]:
    """Each with the path of the page that deals with it, if there is one."""
    if not (g.is_lead or g.account.is_administrator):
        return
    with services().database.read() as connection:
        has_lead, is_failing = bool(all_leads(connection)), bool(failing_mail(connection))
        unanswered = count_unanswered(connection) if g.is_lead else 0
    if unanswered and request.blueprint not in ("cases", "review"):
        yield (
            _("Safeguarding alerts that wait for an answer: %(count)s. See “Alerts”.", count=unanswered),
            "/alerts",
        )
    if not services().gate.engine.notices_concerns:
        yield _("The concern filter is not running, so no sign of risk is noticed."), ""
    if not has_lead and request.blueprint == "checklist":  # which says so itself
        return
    if not has_lead:
        yield (
            _(
                "No safeguarding lead is named, so nobody is being told when a pupil may be at risk. "
                "See “Leads and helplines”."
            ),
            "/safeguarding",
        )
    elif not mailing.is_set_up(services().settings):
        yield _("Alerts are not mailed to the leads. The technician must give the setting alert-smtp."), ""
    elif is_failing:
        yield (
            _("Mail is not reaching a safeguarding lead. A test under “Leads and helplines” shows why."),
            "/safeguarding",
        )
