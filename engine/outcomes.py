"""What an inspection answers: a request or a reply to send on, or a refusal."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple

from poesia.core.content import Kind
from poesia.core.messages import HeaderChanges
from poesia.core.verdict import Verdict

HOLDING_PATIENCE, STREAMING_PATIENCE = 60, 600


class Refused(Exception):
    """Send the block page; or, if a part of the body has gone already, break the connection."""

    def __init__(self, verdict: Verdict, kind: Kind | None = None) -> None:
        self.verdict, self.kind = verdict, kind


class FetchWhole(Refused):
    """Only a range of a document came. A channel that can, asks again for all of it."""


class RefusedInput(Refused):
    """Of a search or a prompt in a body. An app expects an error in JSON, and not a page."""


class NeedsHelp(Refused):
    """Send the help page first. The verdict says whether the search may go on afterwards."""

    def __init__(self, verdict: Verdict, search: str) -> None:
        super().__init__(verdict)
        self.search = search


class Onward(NamedTuple):
    url: str
    header_changes: HeaderChanges
    body: AsyncIterator[bytes]  # as it came


@dataclass(frozen=True)
class Delivery:
    header_changes: HeaderChanges
    body: AsyncIterator[bytes]  # may raise `Refused`
    is_unchanged: bool = True  # it is the body that came, so a channel that has a copy may send that
    patience: float = STREAMING_PATIENCE  # seconds that a client may stall
