"""The leads, what the help page offers, and the log that only leads read."""

import time
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from poesia.core.helplines import Helpline, country_of_zone
from poesia.core.people import Who
from poesia.core.safeguarding import Safeguarding
from poesia.store.clock import time_zone
from poesia.store.people import columns_for
from poesia.store.revision import mark_changed
from poesia.store.safeguarding_schema import help_page, history_groups, lead_log, leads


class Lead(NamedTuple):
    account: str
    email: str
    is_deputy: bool = False
    language: str = "en"  # of their mail


class HelpPage(NamedTuple):
    country: str = ""  # empty to follow the school's time zone
    shows_shipped: bool = True
    helplines: tuple[Helpline, ...] = ()
    contact: str = ""


class Entry(NamedTuple):
    id: int
    time: float
    account: str
    action: str
    subject: str
    case_id: int | None
    client: str
    person: int | None

    @property
    def who(self) -> Who:
        return self.person or self.client


def read_safeguarding(connection: sa.Connection) -> Safeguarding:
    page = read_help_page(connection)
    return Safeguarding(
        has_lead=bool(all_leads(connection)),
        country=page.country or country_of_zone(str(time_zone(connection))),
        shows_shipped=page.shows_shipped,
        own_helplines=page.helplines,
        contact=page.contact,
        history_groups=frozenset(connection.scalars(history_groups.select())),
    )


def all_leads(connection: sa.Connection) -> dict[str, Lead]:
    """By account, deputies last."""
    rows = connection.execute(leads.select().order_by(leads.c.is_deputy, leads.c.account))
    return {row.account: Lead(*row) for row in rows}


def save_lead(connection: sa.Connection, lead: Lead) -> None:
    remove_lead(connection, lead.account)
    connection.execute(leads.insert().values(lead._asdict()))


def remove_lead(connection: sa.Connection, account: str) -> None:
    connection.execute(leads.delete().filter_by(account=account))
    mark_changed(connection)


def read_help_page(connection: sa.Connection) -> HelpPage:
    if not (row := connection.execute(help_page.select()).first()):
        return HelpPage()
    helplines = msgspec.convert(row.helplines, tuple[Helpline, ...])
    return HelpPage(row.country, row.shows_shipped, helplines, row.contact)


def save_help_page(connection: sa.Connection, page: HelpPage) -> None:
    connection.execute(help_page.delete())
    connection.execute(help_page.insert().values(id=1, **msgspec.to_builtins(page._asdict())))
    mark_changed(connection)


def log_for_leads(
    connection: sa.Connection,
    account: str,
    action: str,
    subject: str = "",
    case_id: int | None = None,
    who: Who = "",
) -> None:
    fields = {"account": account, "action": action, "subject": subject, "case_id": case_id}
    connection.execute(lead_log.insert().values(time=time.time(), **fields, **columns_for(who)))


def lead_entries(
    connection: sa.Connection, case_id: int | None = None, most: int | None = None, before: int = 0
) -> list[Entry]:
    """Newest first: a case's, or else those of no case."""
    query = lead_log.select().filter_by(case_id=case_id).order_by(lead_log.c.id.desc()).limit(most)
    return [
        Entry(*row) for row in connection.execute(query.where(lead_log.c.id < before) if before else query)
    ]
