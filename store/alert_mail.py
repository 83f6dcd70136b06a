"""The mail that cases are owed. It waits here until a mail server has taken it, so it outlives a restart."""

from typing import NamedTuple

import sqlalchemy as sa

from poesia.store.safeguarding_schema import alert_mail


class AlertMail(NamedTuple):
    id: int
    case_id: int
    to_deputies: bool
    due: float | None
    told: list[str]
    sent: float | None
    error: str


def queue_mail(connection: sa.Connection, case_id: int, due: float, to_deputies: bool = False) -> None:
    fields = {"case_id": case_id, "due": due, "to_deputies": to_deputies}
    connection.execute(alert_mail.insert().values(**fields, told=[], error=""))


def cancel_mail(connection: sa.Connection, case_id: int) -> None:
    connection.execute(alert_mail.delete().filter_by(case_id=case_id).where(alert_mail.c.due.is_not(None)))


def due_mail(connection: sa.Connection, now: float) -> list[AlertMail]:
    return _select(connection, alert_mail.c.due <= now)


def mail_of(connection: sa.Connection, case_id: int) -> list[AlertMail]:
    return _select(connection, alert_mail.c.case_id == case_id)


def failing_mail(connection: sa.Connection) -> list[AlertMail]:
    return _select(connection, alert_mail.c.due.is_not(None) & (alert_mail.c.error != ""))


def change_mail(connection: sa.Connection, mail: AlertMail, **values: object) -> None:
    connection.execute(alert_mail.update().filter_by(id=mail.id).values(values))


def _select(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[AlertMail]:
    query = alert_mail.select().where(condition).order_by(alert_mail.c.id)
    return [AlertMail(*row) for row in connection.execute(query)]
