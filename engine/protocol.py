"""What the engine and its workers say to each other, in MessagePack."""

import struct
from collections.abc import Callable

import msgspec

from poesia.core.content import Content, Kind
from poesia.core.policy import Policy
from poesia.core.report import Report, Reports, Span
from poesia.decision.decide import second_opinions
from poesia.decision.segments import SEGMENTS, worth_a_look
from poesia.extract.segments import Notice
from poesia.filters.base import Stage
from poesia.models.text.combiner import Combiner

SIZE = struct.Struct("!I")


class FilterFacts(msgspec.Struct):
    stage: Stage
    kinds: frozenset[Kind]
    version: str  # of its code and its data
    reads_address: bool


class Greeting(msgspec.Struct):
    pid: int
    filters: dict[str, FilterFacts]


class Plan(msgspec.Struct):
    """Which filters may read a document, and where their reports are cached."""

    key: str
    light: list[str]
    heavy: list[str]
    stamps: dict[str, str]  # by filter, a digest of all that its report depends on besides the document
    costs: dict[str, float]  # they decide what is in doubt
    by_address: dict[str, Report]
    by_segment: bool = False  # whether to look for the pieces that could be taken out

    def follow(self, combiner: Combiner, report_of: Callable[[str], Report]) -> Reports:
        """Every light filter's report, then each heavy one's that could still change the verdict."""
        reports = self.by_address | {name: report_of(name) for name in self.light}
        while wanted := [
            name
            for name in second_opinions(reports, Policy(self.costs), combiner)
            if name in self.heavy and name not in reports
        ]:
            reports[wanted[0]] = report_of(wanted[0])
        if self.by_segment and SEGMENTS in self.heavy and worth_a_look(reports, Policy(self.costs)):
            reports[SEGMENTS] = report_of(SEGMENTS)
        return reports

    def cached(self, entry: object) -> dict[str, Report]:
        """The reports of a cache entry that still hold. None do if it is missing or damaged."""
        try:
            stamped = msgspec.convert(entry, dict[str, tuple[str, Report]])
        except msgspec.ValidationError:
            return {}
        return {name: report for name, (stamp, report) in stamped.items() if stamp == self.stamps.get(name)}


class Score(msgspec.Struct, tag=True):
    content: Content
    plan: Plan


class Scored(msgspec.Struct, tag=True):
    reports: dict[str, Report]
    quotes: dict[tuple[int, int], str]  # the text of each span in the reports; cached only encrypted
    computed: list[str]  # the reports that were not in the cache


class Clean(msgspec.Struct, tag=True):
    content: Content
    light: list[str]  # the filters that read it, since they may add to its text
    hidden: list[Span]
    masked: list[Span]
    notice: Notice


class Cleaned(msgspec.Struct, tag=True):
    body: bytes
    count: int
    hidden: list[str]  # the text of each hidden span


class Failed(msgspec.Struct, tag=True):
    is_too_large: bool
    message: str


type Job = Score | Clean
type Answer = Scored | Cleaned | Failed

_encode = msgspec.msgpack.Encoder(enc_hook=float).encode  # the filters give NumPy's floats
decode_greeting = msgspec.msgpack.Decoder(Greeting).decode
decode_job: Callable[[bytes], Job] = msgspec.msgpack.Decoder(Job).decode
decode_answer: Callable[[bytes], Answer] = msgspec.msgpack.Decoder(Answer).decode


def frame(message: Greeting | Job | Answer) -> tuple[bytes, bytes]:
    encoded = _encode(message)
    return SIZE.pack(len(encoded)), encoded


def time_limit(size: int) -> int:
    """Seconds after which a job is taken to have hung."""
    return 10 + 4 * size // 2**20
