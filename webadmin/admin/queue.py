"""Pupils' requests, as the teacher sees them: one row for each site that a group asks for."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa
from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of, page_of
from poesia.core.categories import PORNOGRAPHY
from poesia.core.mirrors import behind_mirror
from poesia.decision.policy import NEAR_CERTAIN
from poesia.store.blocks import Block, find_block
from poesia.store.requests import Request, last_refusal, waiting_requests
from poesia.webadmin.granting import whole_site
from poesia.webadmin.judging import can_be_corrected
from poesia.webadmin.services import services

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
        certainty = self.block.verdict.probabilities.get(PORNOGRAPHY, 0) if self.block else 0
        return bool(self.refusal) or certainty >= NEAR_CERTAIN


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


@pages.get("/")
def show() -> str:
    with services().database.read() as connection:
        return _render("admin/queue.html", connection, _waiting(connection))


@pages.get("/requests")
def changes() -> ResponseReturnValue:
    """The open page asks every two seconds."""
    with services().database.read() as connection:
        waiting = _waiting(connection)
        if request.args.get("version") == _version(waiting):
            return "", 204
        return _render("admin/queue_rows.html", connection, waiting)


def _waiting(connection: sa.Connection) -> list[Request]:
    return waiting_requests(connection, None if g.account.is_administrator else g.account.groups)


def _render(template: str, connection: sa.Connection, waiting: list[Request]) -> str:
    by_row = defaultdict(list)
    for asked in waiting:
        by_row[site_asked_for(asked), asked.group].append(asked)
    # The newest rows, as nobody still waits for the oldest; but in order, so that none moves under a click.
    shown = islice(by_row.items(), max(0, len(by_row) - MOST_ROWS), None)
    rows = [Row(_digest(key), _version(asks), *key, _pages(connection, asks)) for key, asks in shown]
    return render_template(template, rows=rows, hidden=len(by_row) - len(rows), version=_version(waiting))


def _pages(connection: sa.Connection, waiting: list[Request]) -> list[Page]:
    by_address = defaultdict(list)
    for asked in waiting:
        by_address[asked.address].append(asked)
    return [
        Page(address, asks, find_block(connection, asks[0].reference), last_refusal(connection, asks[0]))
        for address, asks in by_address.items()
    ]


def _version(waiting: list[Request]) -> str:
    return _digest([asked.id for asked in waiting])


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
