"""The teacher's answer to a row of requests."""

import time
from dataclasses import replace

import sqlalchemy as sa
from flask import Blueprint, abort, g, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.address import host_of, page_of, without_query
from poesia.core.errors import PoesiaError
from poesia.core.rule import Action, Rule
from poesia.core.school import Group, School
from poesia.decision.policy import policy_for
from poesia.decision.rules import NO_GROUP
from poesia.store.blocks import Block, find_block
from poesia.store.people import columns_for
from poesia.store.requests import LONGEST_REASON, Request, RequestStatus, answer, find_request
from poesia.store.rules import new_batch
from poesia.webadmin.admin import queue
from poesia.webadmin.forms import chosen, done, on_error, typed
from poesia.webadmin.granting import chosen_end, grant, locked_error
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.judging import judge
from poesia.webadmin.outcomes import after_adding
from poesia.webadmin.services import current_school, services
from poesia.webadmin.settling import changing_rules, holding_rule, opens
from poesia.webadmin.staff import record, require_group

pages = Blueprint("answers", __name__)


@pages.post("/requests")
@on_error(queue.show)
def respond() -> ResponseReturnValue:
    status = RequestStatus(chosen("answer", (RequestStatus.REFUSED, RequestStatus.ALLOWED)))
    note = typed("note", LONGEST_REASON)
    with changing_rules() as connection:
        waiting, school = _named_in_form(connection), services().gate.school.current
        blocks = {asked.address: find_block(connection, asked.reference) for asked in reversed(waiting)}
        rules = grant(connection, _rules(waiting, blocks, school)) if status is RequestStatus.ALLOWED else []
        batch = rules[0].batch if rules else new_batch()
        for asked in waiting:
            answer(connection, asked, status, g.account.name, note, batch)
            if status is RequestStatus.REFUSED:
                record(connection, N_("Refused"), without_query(asked.address), asked.who, asked.group)
        for block in filter(None, blocks.values()):
            judge(connection, block, batch)
    refused = [_("Refused: %(sites)s", sites=queue.site_asked_for(waiting[0]))]
    return done(
        "\n".join(after_adding(rules, current_school()) if rules else refused), url_for("queue.show"), batch
    )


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
    newest = max([time.time(), *(rule.created + 1 for rule in school.rules)])
    common = Rule(
        Action.ALLOW, "", author=g.account.name, created=newest, expires=chosen_end(school, "always")
    )

    def narrowest(asked: Request) -> Rule:
        site, page = host_of(asked.address), page_of(asked.address)
        return replace(
            common, site=site, page=page, entry=page, group=asked.group or NO_GROUP, **columns_for(asked.who)
        )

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
        _require_unlisted(asked, after)
        holding = holding_rule(asked, after)
        if holding and holding.locked and not holding.allows:
            raise locked_error(queue.site_asked_for(asked))
        # A yes must open the very page that was asked for.
        if not opens(holding, blocks[asked.address], queue.policy_on_allowed_site(asked.group)):
            rules[narrowest(asked)] = None
    return list(rules)


def _require_unlisted(asked: Request, school: School) -> None:
    """It may have been put on a list since it was asked for."""
    policy = policy_for(school.groups.get(asked.group, Group()), services().settings, school)
    if services().gate.locks.verdict_on(asked.address, policy, holding_rule(asked, school), school):
        raise PoesiaError(_("That page is on a list that your account cannot open. Nothing was changed."))
