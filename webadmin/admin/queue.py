"""Pupils' requests, as the teacher sees them: one row for each site that a group asks for."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa
from flask import Blueprint, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of, page_of
from poesia.core.mirrors import behind_mirror
from poesia.core.policy import Policy
from poesia.core.school import Group
from poesia.decision.decide import worst_category
from poesia.decision.policy import on_an_allowed_site, policy_for
from poesia.store.blocks import Block, find_block
from poesia.store.requests import Request, last_refusal, waiting_requests
from poesia.webadmin.admin.lesson import running_lessons
from poesia.webadmin.granting import whole_site
from poesia.webadmin.judging import can_be_corrected
from poesia.webadmin.services import services
from poesia.webadmin.settling import settle

MOST_ROWS = 50

pages = Blueprint("queue", __name__)


@dataclass(frozen=True)
class Page:
    address: str
    requests: list[Request]
    block: Block | None  # None once it has left the log
    refusal: Request | None  # the last one for this page

    @property
    def needs_own_tick(self) -> bool:
        """Or a pupil could slip it in beside a harmless page of the same site."""
        found = self.block.verdict.probabilities if self.block else {}
        return bool(self.refusal or worst_category(found, policy_on_allowed_site(self.requests[0].group)))


@dataclass(frozen=True)
class Row:
    key: str
    version: str
    site: str
    group: str
    pages: list[Page]

    @property
    def pupils(self) -> int:
        return len({asked.who for page in self.pages for asked in page.requests})

    @property
    def is_for_home_page(self) -> bool:
        return all(page_of(page.address) == "/" for page in self.pages)

    @property
    def can_teach(self) -> bool:
        return any(page.block and can_be_corrected(page.block.verdict) for page in self.pages)


def site_asked_for(asked: Request) -> str:
    return whole_site(host_of(behind_mirror(asked.address)))


def policy_on_allowed_site(group: str) -> Policy:
    school = services().gate.school.current
    return on_an_allowed_site(policy_for(school.groups.get(group, Group()), services().settings, school))


@pages.get("/")
def show() -> str:
    return _render("admin/queue.html", _waiting())


@pages.get("/requests")
def changes() -> ResponseReturnValue:
    """The open page asks every two seconds. A form with a mistake leaves this address in the browser too."""
    if "version" not in request.args:
        return redirect("/", 303)
    waiting = _waiting()
    return (
        ("", 204)
        if request.args["version"] == _page_version(waiting)
        else _render("admin/queue_changes.html", waiting)
    )


def count_rows() -> int:
    return len({(site_asked_for(asked), asked.group) for asked in _unanswered()})


def _waiting() -> list[Request]:
    """Less those that a schedule, or a rule from the shell, has opened."""
    return _waiting() if settle(waiting := _unanswered()) else waiting


def _unanswered() -> list[Request]:
    with services().database.read() as connection:
        return waiting_requests(connection, None if g.account.is_administrator else g.account.groups)


def _render(template: str, waiting: list[Request]) -> str:
    by_row = defaultdict(list)
    for asked in waiting:
        by_row[site_asked_for(asked), asked.group].append(asked)
    # The newest rows, as nobody still waits for the oldest; but in order, so that none moves under a click.
    shown = islice(by_row.items(), max(0, len(by_row) - MOST_ROWS), None)
    with services().database.read() as connection:
        rows = [Row(_digest(key), _version(asks), *key, _pages(connection, asks)) for key, asks in shown]
    return render_template(
        template, rows=rows, hidden=len(by_row) - len(rows), version=_page_version(waiting)
    )


def _pages(connection: sa.Connection, waiting: list[Request]) -> list[Page]:
    by_address = defaultdict(list)
    for asked in waiting:
        by_address[asked.address].append(asked)
    return [
        Page(address, asks, find_block(connection, asks[0].reference), last_refusal(connection, asks[0]))
        for address, asks in by_address.items()
    ]


def _page_version(waiting: list[Request]) -> str:
    return _digest([_version(waiting), running_lessons()])


def _version(waiting: list[Request]) -> str:
    return _digest([(asked.id, asked.reason) for asked in waiting])


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
