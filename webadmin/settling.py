"""Answering the requests that a rule has made needless, however that rule came about."""

import contextlib
import time
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from poesia.core.messages import Visit
from poesia.core.mirrors import behind_mirror
from poesia.core.policy import Policy
from poesia.core.rule import Rule
from poesia.core.school import Client, Group, School
from poesia.core.verdict import Ground
from poesia.decision.decide import worst_category
from poesia.decision.rules import for_page, rules_on_site, strongest
from poesia.store.blocks import Block, find_block
from poesia.store.requests import Request, RequestStatus, answer, find_request, waiting_requests
from poesia.webadmin.services import current_school, screen, services


@contextlib.contextmanager
def changing_rules() -> Iterator[sa.Connection]:
    """A transaction, after which the gate has the new rules and nobody waits for a page that they open."""
    before = current_school()
    with services().database.write() as connection:
        yield connection
        waiting = waiting_requests(connection)
    current_school()
    settle(
        waiting,
        lifted=[asked for asked in waiting if (rule := holding_rule(asked, before)) and not rule.allows],
    )


def settle(waiting: Sequence[Request], lifted: Sequence[Request] = (), client: Client | None = None) -> bool:
    """Whether any was answered. For those among `lifted`, it is enough that no rule closes the page now."""
    school, opened = services().gate.school.current, {}
    candidates = {
        *lifted,
        *(each for each in waiting if (rule := holding_rule(each, school)) and rule.allows),
    }
    for asked in candidates:
        admission = screen(Visit(client or _client(asked, school), asked.address), _group(asked, school))
        if not admission.verdict.allowed:
            continue
        with services().database.read() as connection:
            block = find_block(connection, asked.reference)
        rule = admission.permission
        if opens(rule, block, admission.policy) if rule else block and block.verdict.ground is Ground.RULE:
            opened[asked.reference] = rule or holding_rule(asked, school)
    if opened:
        with services().database.write() as connection:
            for reference, rule in opened.items():
                if (still := find_request(connection, reference)) and still.status == RequestStatus.WAITING:
                    author, batch = (rule.author, rule.batch) if rule else ("", "")
                    answer(connection, still, RequestStatus.ALLOWED, author, batch=batch)
    return bool(opened)


def holding_rule(asked: Request, school: School) -> Rule | None:
    client, group, now = _client(asked, school), _group(asked, school), time.time()
    urls = {asked.address, behind_mirror(asked.address)}
    return strongest(
        rule for url in urls for rule in for_page(rules_on_site(url, client, group, school, now), url)
    )


def opens(rule: Rule | None, block: Block | None, on_allowed_site: Policy) -> bool:
    """Whether the page would now pass, going by what the filter found when it blocked it."""
    if not rule or not rule.allows or rule.in_lesson:
        return False
    if rule.page or rule.trusted or not block or block.verdict.ground in (Ground.LIST, Ground.ADDRESS):
        return True
    return block.verdict.judged and not worst_category(block.verdict.probabilities, on_allowed_site)


def _client(asked: Request, school: School) -> Client:
    """The device that asked may since have passed to somebody else."""
    asker = Client.named(asked.client)
    return asker if school.who_is(asker) == asked.who else school.client_for(asked.who)


def _group(asked: Request, school: School) -> Group:
    return school.groups.get(asked.group, Group(asked.group))
