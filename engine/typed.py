"""What a pupil types: a search, in an address or a body, or a prompt to an AI chat."""

from dataclasses import replace
from typing import TYPE_CHECKING

from poesia.core.body import MAX_DOCUMENT, decode, too_large
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure, TooLarge, Unreadable
from poesia.core.messages import Reply, Visit
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.engine.admission import Admission
from poesia.engine.held_body import HeldBody
from poesia.filters.search.typed import TypedKind, TypedRule

if TYPE_CHECKING:
    from poesia.engine.gate import Gate

LONGEST_QUOTE = 300
WORTH_A_THREAD = 2**14
GUESSED_TYPES = ("application/json", "text/plain")  # the second is what `fetch` says unless told otherwise
# Seconds of silence. A body that is only guessed at may be an upload that stays open.
PATIENCE, PATIENCE_WHEN_GUESSING = 60, 5


async def judge_typed(gate: "Gate", admission: Admission, kind: TypedKind, text: str) -> Verdict:
    """Every search and prompt comes through here, whatever carried it."""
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
    return await judge_typed(gate, admission, rule.kind, text) if text else admission.verdict


def _unread(admission: Admission, rule: TypedRule, error: Exception) -> Verdict:
    is_excused = rule.only_if and not isinstance(error, FilterFailure)
    return (
        admission.verdict if is_excused or not admission.needs_reading(Kind.TEXT) else Verdict.unjudged(error)
    )
