"""The verdict on a message: that of the first of its links or parts to be refused."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import replace

from poesia.channels.mail.parsing import ParsedMail, read_mail
from poesia.core.categories import CATEGORIES
from poesia.core.content import Kind
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply, Visit
from poesia.core.policy import Policy
from poesia.core.rule import Action
from poesia.core.school import Client, Group
from poesia.core.verdict import Ground, Verdict
from poesia.decision.policy import policy_for
from poesia.decision.rules import group_of
from poesia.decision.signals import signals_named
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.engine.held_body import at_once, reader
from poesia.engine.inspection import Inspection

IN_MAIL = Visit(Client(user="mail"), "")
# Ordinary mail links to social networks and shops, which a school may well refuse to browse.
HARMFUL_TO_LINK = {*(name for name, category in CATEGORIES.items() if category.links), "malware", "phishing"}


def groups_of(recipients: Iterable[str], gate: Gate) -> dict[str, Group]:
    """By recipient. A pupil is known by their address, or by a sign-in that is the part before its @."""
    school = gate.school.current

    def group(address: str) -> Group:
        name = address if address in school.members else re.sub(r"\+[^@]*", "", address)
        return group_of(Client(user=name), school)

    return {recipient: group(recipient.casefold()) for recipient in recipients}


async def judge_mail(
    gate: Gate, raw: bytes, groups: Iterable[Group], explain: bool = False
) -> tuple[dict[str, Verdict], ParsedMail | None]:
    """A verdict for each group, by its name."""
    by_name = {group.name: group for group in groups}
    try:
        parsed = await asyncio.to_thread(read_mail, raw)
    except PoesiaError as error:
        return dict.fromkeys(by_name, Verdict.unjudged(error)), None
    return {name: await _judge_for(gate, parsed, group, explain) for name, group in by_name.items()}, parsed


async def _judge_for(gate: Gate, parsed: ParsedMail, group: Group, explain: bool) -> Verdict:
    policy, verdicts = policy_for(group, gate.engine.settings, gate.school.current), []
    for_links = _for_links(policy)
    for link in parsed.links:
        screened = gate.screen(Visit(Client(), link), group=group).verdict
        if not screened.judged or screened.ground is Ground.LOCKED:
            return screened
        # Asked again, since a denial or another category hides what the lists say of it.
        if not screened.allowed and not (verdict := gate.engine.judge_address(link, for_links)).allowed:
            return verdict
    for content in parsed.contents:
        fitting = policy_for_part(content.kind, parsed, policy)
        inspection = Inspection(
            gate, Admission(IN_MAIL, group, fitting, Verdict(Action.ALLOW), None), explain
        )
        reply = Reply(200, {"content-type": content.media_type})
        verdicts.append(await inspection.verdict_on(reply, reader(at_once(content.body))))
        if not verdicts[-1].allowed:
            return verdicts[-1]
    return max(verdicts, key=_highest_probability, default=Verdict(Action.ALLOW))


def _for_links(policy: Policy) -> Policy:
    """A verdict names one category, so the others must not compete for it."""
    costs = {name: cost for name, cost in policy.costs.items() if name in HARMFUL_TO_LINK}
    return Policy(costs, lambda name: name in HARMFUL_TO_LINK and policy.blocks_listed(name))


def policy_for_part(kind: Kind, parsed: ParsedMail, policy: Policy) -> Policy:
    """With the signals that come from the kind of message."""
    if parsed.is_conversation and kind is not Kind.PICTURE:
        return replace(policy, signals=signals_named("mail-reply") + signals_named("mail-reply-swearing"))
    if kind is Kind.PAGE:  # it was fitted to bodies
        return replace(policy, signals=signals_named("mail-unprompted"))
    return policy


def _highest_probability(verdict: Verdict) -> float:
    return max(verdict.probabilities.values(), default=0)
