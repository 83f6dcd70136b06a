"""Alerts, each in its pupil's one open case."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from poesia.core.people import Who
from poesia.core.safeguarding import TEST
from poesia.store.alert_mail import cancel_mail, mail_of, queue_mail
from poesia.store.people import columns_for, is_about
from poesia.store.safeguarding import all_leads
from poesia.store.safeguarding_schema import alert_mail, alerts, cases, lead_log

HOUR = 3600
SAME_ALERT_SECONDS = 600  # a reload, or an app that sends a search again
URGENT_FROM = 3  # alerts in one case
MOST_AN_HOUR = 60  # in one case


class Status(StrEnum):
    NEW = "new"
    ACKNOWLEDGED = "acknowledged"
    CLOSED = "closed"


class Pupil(NamedTuple):
    who: Who = ""
    name: str = ""
    group: str = ""


class Alert(NamedTuple):
    time: float
    kind: str
    is_urgent: bool
    words: str = ""
    site: str = ""
    device: str = ""


class Case(NamedTuple):
    id: int
    client: str
    person: int | None
    name: str
    group: str
    status: str
    is_urgent: bool
    opened: float
    latest: float
    answered: float | None
    closed: float | None

    @property
    def who(self) -> Who:
        return self.person or self.client

    @property
    def is_test(self) -> bool:
        return not self.who


def raise_alert(connection: sa.Connection, pupil: Pupil, alert: Alert, deputy_wait: float) -> int | None:
    """Gives its case. With no lead, nothing is stored. An urgent case is mailed at once, and to the deputies
    after `deputy_wait` seconds; any other if it is still unanswered after an hour."""
    if not all_leads(connection):
        return None
    is_theirs = is_about(cases, pupil.who) & (cases.c.status != Status.CLOSED)
    case = None if alert.kind == TEST else next(iter(_select(connection, is_theirs)), None)
    earlier = alerts_in(connection, [case.id])[case.id] if case else []
    if case and _adds_nothing(alert, earlier):
        return case.id
    is_urgent = alert.is_urgent or len(earlier) + 1 >= URGENT_FROM or bool(case and case.is_urgent)
    fields = {"status": Status.NEW, "is_urgent": is_urgent, "latest": alert.time, "group": pupil.group}
    if case:
        connection.execute(cases.update().filter_by(id=(number := case.id)).values(fields))
    else:
        new = cases.insert().values(**fields, **columns_for(pupil.who), name=pupil.name, opened=alert.time)
        number = connection.execute(new.returning(cases.c.id)).scalar_one()
    connection.execute(alerts.insert().values(case_id=number, **alert._asdict()))
    is_mail_due = any(mail.due is not None for mail in mail_of(connection, number))
    if not (case and is_mail_due and is_urgent == case.is_urgent):
        cancel_mail(connection, number)
        queue_mail(connection, number, alert.time + (0 if is_urgent else HOUR))
        if is_urgent:
            queue_mail(connection, number, alert.time + deputy_wait, to_deputies=True)
    return number


def move_case(connection: sa.Connection, case: Case, status: Status, now: float) -> None:
    closed = now if status is Status.CLOSED else None
    fields = {"status": status, "answered": case.answered or now, "closed": closed}
    connection.execute(cases.update().filter_by(id=case.id).values(fields))
    cancel_mail(connection, case.id)


def find_case(connection: sa.Connection, number: int) -> Case | None:
    return next(iter(_select(connection, cases.c.id == number)), None)


def all_cases(connection: sa.Connection) -> list[Case]:
    return _select(connection, sa.true())


def cases_of(connection: sa.Connection, who: Who) -> list[Case]:
    return _select(connection, is_about(cases, who))


def count_unanswered(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(cases.c.status == Status.NEW)) or 0


def alerts_in(connection: sa.Connection, numbers: Collection[int]) -> dict[int, list[Alert]]:
    """By case, newest first."""
    found: dict[int, list[Alert]] = {number: [] for number in numbers}
    query = alerts.select().where(alerts.c.case_id.in_(numbers)).order_by(alerts.c.id.desc())
    for _, number, *fields in connection.execute(query):
        found[number].append(Alert(*fields))
    return found


def delete_cases(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    for table in (alerts, alert_mail, lead_log):
        connection.execute(table.delete().where(table.c.case_id.in_(sa.select(cases.c.id).where(which))))
    connection.execute(cases.delete().where(which))


def expire_cases(connection: sa.Connection, oldest: float) -> None:
    """An open case stays for as long as there is a lead who could close it."""
    delete_cases(connection, cases.c.closed < oldest if all_leads(connection) else cases.c.latest < oldest)
    connection.execute(lead_log.delete().filter_by(case_id=None).where(lead_log.c.time < oldest))


def _adds_nothing(alert: Alert, earlier: list[Alert]) -> bool:
    """A flood of searches must not fill the disk, nor keep out an alert of another kind."""
    alike = [each for each in earlier if (each.kind, each.is_urgent) == (alert.kind, alert.is_urgent)]
    return sum(each.time > alert.time - HOUR for each in alike) >= MOST_AN_HOUR or any(
        each.words == alert.words and each.time > alert.time - SAME_ALERT_SECONDS for each in alike
    )


def _select(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[Case]:
    query = cases.select().where(condition).order_by(cases.c.latest.desc())
    return [Case(*row) for row in connection.execute(query)]
