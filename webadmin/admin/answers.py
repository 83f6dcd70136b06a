"""The teacher's answer to a row of requests."""

import time
from dataclasses import replace

import sqlalchemy as sa
from flask import Blueprint, abort, g, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of, page_of, without_query
from poesia.core.categories import PORNOGRAPHY
from poesia.core.errors import PoesiaError
from poesia.core.rule import Action, Rule
from poesia.core.school import School
from poesia.decision.policy import NEAR_CERTAIN
from poesia.decision.rules import NO_GROUP
from poesia.store.blocks import Block, find_block
from poesia.store.people import columns_for
from poesia.store.requests import LONGEST_REASON, Request, RequestStatus, answer, find_request
from poesia.webadmin.admin import queue
from poesia.webadmin.forms import chosen, done, on_error, typed
from poesia.webadmin.granting import chosen_end, grant, holding_rule, locked_error
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.judging import judge
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import record, require_group

pages = Blueprint("answers", __name__)


@pages.post("/requests")
@on_error(queue.show)
def respond() -> ResponseReturnValue:
    status = RequestStatus(chosen("answer", (RequestStatus.REFUSED, RequestStatus.ALLOWED)))
    school, note = current_school(), typed("note", LONGEST_REASON)
    with services().database.write() as connection:
        waiting = _named_in_form(connection)
        blocks = {asked.address: find_block(connection, asked.reference) for asked in reversed(waiting)}
        if status is RequestStatus.ALLOWED:
            grant(connection, _rules(waiting, blocks, school))
        for asked in waiting:
            answer(connection, asked, status, g.account.name, note)
            if status is RequestStatus.REFUSED:
                record(connection, N_("Refused"), without_query(asked.address), asked.who, asked.group)
        for block in filter(None, blocks.values()):
            judge(connection, block)
    site = queue.site_asked_for(waiting[0])
    if status is RequestStatus.ALLOWED:
        return done(_("Allowed: %(sites)s", sites=site), url_for("queue.show"))
    return done(_("Refused: %(sites)s", sites=site), url_for("queue.show"))


def _named_in_form(connection: sa.Connection) -> list[Request]:
    """Only those that the teacher saw: one that has come since stays in the queue."""
    references = dict.fromkeys(" ".join(request.form.getlist("references")).split())
    if not references:
        raise PoesiaError(_("Tick at least one page."))
    named = list(filter(None, (find_request(connection, reference) for reference in references)))
    for asked in named:
        require_group(asked.group)
    if not (waiting := [asked for asked in named if asked.status == RequestStatus.WAITING]):
        raise PoesiaError(_("That request has already been answered."))
    return waiting


def _rules(waiting: list[Request], blocks: dict[str, Block | None], school: School) -> list[Rule]:
    where, who = chosen("where", ("page", "site", "trusted")), chosen("who", ("pupils", "group"))
    common = Rule(
        Action.ALLOW, "", author=g.account.name, created=time.time(), expires=chosen_end(school, "always")
    )

    def narrowest(asked: Request) -> Rule:
        site, page = host_of(asked.address), page_of(asked.address)
        return replace(common, site=site, page=page, group=asked.group or NO_GROUP, **columns_for(asked.who))

    def as_chosen(asked: Request) -> Rule:
        if who == "group" and not asked.group and not g.account.is_administrator:
            abort(403)  # a rule for no group is a rule for everyone
        rule = (
            replace(narrowest(asked), client="", person=None, group=asked.group)
            if who == "group"
            else narrowest(asked)
        )
        if where == "page":
            return rule
        return replace(rule, site=queue.site_asked_for(asked), page="", trusted=where == "trusted")

    rules = dict.fromkeys(map(as_chosen, waiting))
    after = replace(school, rules=(*school.rules, *rules))
    for asked in waiting:
        holding = holding_rule(after, asked.address, asked.who, asked.group)
        if holding and holding.locked and holding.action is Action.BLOCK:
            raise locked_error(queue.site_asked_for(asked))
        if not _opens(holding, blocks[asked.address]):  # a yes must open the very page that was asked for
            rules[narrowest(asked)] = None
    return list(rules)


def _opens(rule: Rule | None, block: Block | None) -> bool:
    if not rule or rule.action is Action.BLOCK:
        return False
    if rule.page or rule.trusted or not block:
        return True
    return block.verdict.judged and block.verdict.probabilities.get(PORNOGRAPHY, 0) < NEAR_CERTAIN
