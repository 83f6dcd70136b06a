"""The steps of setting up a school. Each is ticked by what the gateway finds, never by hand."""

from collections.abc import Iterator
from typing import NamedTuple

from flask import Blueprint, render_template

from poesia.core.errors import PoesiaError
from poesia.core.milestones import Milestone, reached_at
from poesia.store.accounts import all_accounts
from poesia.store.groups import all_groups
from poesia.store.safeguarding import all_leads
from poesia.webadmin.i18n import N_
from poesia.webadmin.services import Services, services
from poesia.webadmin.staff import administrators_only

NO_LISTS = N_("Without a list of them, known malware and phishing sites are not blocked.")
NO_LEAD = N_("No safeguarding lead is named, so nobody is told when a pupil may be at risk.")

pages = administrators_only(Blueprint("checklist", __name__, url_prefix="/checklist"))


class Progress(NamedTuple):
    certificate: bool
    device: bool
    groups: bool
    teachers: bool
    lists: bool
    lead: bool
    backup: bool


def progress(gateway: Services) -> Progress:
    with gateway.database.read() as connection:
        return Progress(
            certificate=bool(reached_at(gateway.settings.data_dir, Milestone.CERTIFICATE)),
            device=bool(reached_at(gateway.settings.data_dir, Milestone.DEVICE)),
            groups=any(all_groups(connection)),
            teachers=any(account.groups for account in all_accounts(connection)),
            lists=has_lists(gateway),
            lead=bool(all_leads(connection)),
            backup=bool(reached_at(gateway.settings.data_dir, Milestone.BACKUP)),
        )


def has_lists(gateway: Services) -> bool:
    """Whether one names malware or phishing, which only a list can know."""
    try:
        sources = gateway.lists.current().sources.values()
    except PoesiaError:  # damage has a warning of its own
        return True
    return any(source.entries.keys() & {"malware", "phishing"} for source in sources)


def unprotected(gateway: Services) -> Iterator[str]:
    done = progress(gateway)
    if not done.lists:
        yield NO_LISTS
    if not done.lead:
        yield NO_LEAD


@pages.get("")
def show() -> str:
    return render_template(
        "admin/checklist.html", done=progress(services()), no_lists=NO_LISTS, no_lead=NO_LEAD
    )
