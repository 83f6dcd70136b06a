"""What a pupil types: a search, in an address or a body, or a prompt to an AI chat."""

from dataclasses import replace
from typing import TYPE_CHECKING

from poesia.core.body import MAX_DOCUMENT, decode, too_large
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure, PoesiaError, TooLarge, Unreadable
from poesia.core.messages import Reply, Visit
from poesia.core.safeguarding import THREAT
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.engine.admission import Admission
from poesia.engine.held_body import HeldBody
from poesia.engine.outcomes import NeedsHelp
from poesia.filters.search.typed import TypedKind, TypedRule

if TYPE_CHECKING:
    from poesia.engine.gate import Gate

LONGEST_QUOTE = 300
MEANS = ("self-harm", "drugs", "weapons")  # these stay blocked for a pupil who is at risk
WORTH_A_THREAD = 2**14
GUESSED_TYPES = ("application/json", "text/plain")  # the second is what `fetch` says unless told otherwise
# Seconds of silence. A body that is only guessed at may be an upload that stays open.
PATIENCE, PATIENCE_WHEN_GUESSING = 60, 5


async def judge_typed(gate: "Gate", admission: Admission, kind: TypedKind, text: str) -> Verdict:
    """Every search and prompt comes through here, whatever carried it and whatever rule holds. It stores
    nothing, since it may be asked twice about one search: see `report_typed`."""
    if admission.is_confidential:
        return admission.verdict
    try:
        concern = await gate.engine.concern(text, admission.visit.client.name)
    except PoesiaError as error:
        return Verdict.unjudged(error) if admission.verdict.allowed else admission.verdict
    verdict = (
        await _judge_words(gate, admission, kind, text) if admission.verdict.allowed else admission.verdict
    )
    # A child who tells of harm done to them uses the words that the filter blocks.
    is_telling = concern and concern.kind != THREAT and verdict.ground is Ground(kind)
    if is_telling and not any(
        verdict.probabilities.get(each, 0) > admission.policy.threshold(each) for each in MEANS
    ):
        verdict = admission.verdict
    return replace(verdict, concern=concern) if concern else verdict


def report_typed(gate: "Gate", admission: Admission, verdict: Verdict, search: str = "") -> None:
    """Call it once for what a pupil really sent. Raises `NeedsHelp` in place of a search's page."""
    visit, concern = admission.visit, verdict.concern
    if search:
        gate.monitor.note_visit(admission, search)
    if not concern:
        return
    gate.monitor.report(admission, concern)
    if search and visit.opens_a_page:
        has_gone_on = verdict.allowed and gate.monitor.went_on(visit.client, concern.words)
        if not has_gone_on and (verdict.allowed or concern.kind != THREAT):
            raise NeedsHelp(verdict, search)


async def _judge_words(gate: "Gate", admission: Admission, kind: TypedKind, text: str) -> Verdict:
    verdict = await gate.judge(admission, Content(Kind.TEXT, "", "text/plain; charset=utf-8", text.encode()))
    if verdict.ground is not Ground.CONTENT:
        return verdict
    if len(text) <= LONGEST_QUOTE or not verdict.passages:
        whole = Quote(text[:LONGEST_QUOTE], verdict.category, verdict.probability or 0)
        verdict = replace(verdict, passages=(whole,))
    return replace(verdict, ground=Ground(kind))


def rule_for_body(gate: "Gate", visit: Visit) -> TypedRule | None:
    """None for a request whose body is sent on unread."""
    if visit.method not in ("POST", "PUT") or not (rule := gate.typed.rule_for(visit.url)):
        return None
    media_type = visit.headers.get("content-type", "").partition(";")[0].strip().lower()
    return rule if not rule.only_if or media_type in GUESSED_TYPES else None


async def judge_body(gate: "Gate", admission: Admission, rule: TypedRule, body: HeldBody) -> Verdict:
    """Leaves what it has read in `body`."""
    framing = Reply(200, admission.visit.headers)
    try:
        if (framing.length or 0) > MAX_DOCUMENT:
            raise too_large()
        if not await body.hold(MAX_DOCUMENT + 1, PATIENCE_WHEN_GUESSING if rule.only_if else PATIENCE):
            raise Unreadable("what was sent did not arrive")
        if not body.is_whole:
            raise too_large()
        body.count(2 * len(body.held))  # the channel has a copy too
    except (TooLarge, Unreadable, FilterFailure) as error:
        return _unread(admission, rule, error)
    return await judge_message(gate, admission, rule, bytes(body.held), framing)


async def judge_message(
    gate: "Gate", admission: Admission, rule: TypedRule, message: bytes, framing: Reply | None = None
) -> Verdict:
    """A whole body, or a WebSocket's message."""
    codings, media_type = (framing.codings, framing.media_type) if framing else ("", "")

    def find() -> str:
        return rule.text_in(decode(message, codings), media_type)

    try:
        text = await gate.in_decoder(find) if codings or len(message) > WORTH_A_THREAD else find()
    except (TooLarge, Unreadable) as error:
        return _unread(admission, rule, error)
    if not text:
        return admission.verdict
    verdict = await judge_typed(gate, admission, rule.kind, text)
    report_typed(gate, admission, verdict, text if rule.kind is TypedKind.SEARCH else "")
    return verdict


def _unread(admission: Admission, rule: TypedRule, error: Exception) -> Verdict:
    is_excused = rule.only_if and not isinstance(error, FilterFailure)
    return (
        admission.verdict if is_excused or not admission.needs_reading(Kind.TEXT) else Verdict.unjudged(error)
    )
