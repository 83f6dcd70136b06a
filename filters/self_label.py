"""What a site says of itself: PICS labels, RTA and `rating` tags."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.core.content import Kind
from poesia.core.report import Report
from poesia.filters.base import READABLE, Filter, Stage
from poesia.filters.document import Document
from poesia.filters.pics import Label, parse_pics

DECLARED, HINTED = 1.0, 0.5
RTA = "rta-5042-1996-1400-1577-rta"
ADULT_RATINGS = {"adult", "adults only", "adult only", "mature", "restricted", "18+"}
RSS_RATING = re.compile(r"<rating>([^<]*)</rating>")


class Scale(NamedTuple):
    names: str  # separated by spaces
    category: str
    declared_from: float  # one level under this is a hint
    excused_by: str = ""  # flags for art, education or medicine, which leave only a hint


RSACI = (Scale("n s", PORNOGRAPHY, 3), Scale("v", VIOLENCE, 3), Scale("l", PROFANITY, 4))
# The same letters mean different things to each service, so it is found by its address first.
VOCABULARIES: dict[str, tuple[str, tuple[Scale, ...]]] = {
    "rsac.org/ratingsv01": ("RSACi", RSACI),
    "safenet.ne.kr/rating": ("SafeNet", RSACI),
    "icra.org/ratingsv02": (
        "ICRA",
        (
            Scale("na nb nc nf nh la", PORNOGRAPHY, 1, excused_by="nr ns nt"),
            Scale("nd ne ng", PORNOGRAPHY, 2),
            Scale("va vb vc", VIOLENCE, 1, excused_by="vr vs vt vu"),
            Scale("ve vh", VIOLENCE, 2),
            Scale("lb", PROFANITY, 1),
            Scale("of", HATE, 1),
            Scale("oc", "drugs", 1),
            Scale("od", "gambling", 1),
        ),
    ),
    "icra.org/pics/vocabularyv03": (
        "ICRA",
        (
            Scale("n s", PORNOGRAPHY, 3),
            Scale("v", VIOLENCE, 3),
            Scale("l", PROFANITY, 3),
            Scale("oh", HATE, 2),
            Scale("oc", "drugs", 2),
            Scale("oe", "gambling", 2),
        ),
    ),
    "classify.org/safesurf": (
        "SafeSurf",
        (
            Scale("SS~~000 SS~~002 SS~~003 SS~~004 SS~~006", PORNOGRAPHY, 6),
            Scale("SS~~001", PROFANITY, 6),
            Scale("SS~~005", VIOLENCE, 6),
            Scale("SS~~007", HATE, 6),
            Scale("SS~~008", "drugs", 6),
            Scale("SS~~00A", "gambling", 6),
        ),
    ),
}


class Claim(NamedTuple):
    score: float
    category: str
    scheme: str


class SelfLabel(Filter):
    """The strictest label counts. An all-clear is no evidence: adult sites carry those too."""

    name = "self-label"
    stage = Stage.LIGHT
    kinds = READABLE | {Kind.PICTURE}

    def report(self, document: Document) -> Report:
        claims = sorted(claim for name, value in _fields(document) for claim in _claims(name, value))
        if not claims:
            return self.abstain()
        return Report(
            self.name,
            scores={claim.category: claim.score for claim in claims},
            note=", ".join(sorted({claim.scheme for claim in claims})),
        )


def _fields(document: Document) -> Iterator[tuple[str, str]]:
    """Headers and elements only: a page about RTA quotes the label in its text."""
    yield from document.content.headers.items()
    if document.content.kind is Kind.PAGE:
        page = document.page
        yield from page.metas
        if "<rss" in page.source[:1024]:
            yield from (("pics-label", label) for label in RSS_RATING.findall(page.source))


def _claims(name: str, value: str) -> Iterator[Claim]:
    if name == "pics-label":
        for label in parse_pics(html.unescape(value)):
            yield from _pics_claims(label)
    elif name == "rating" and RTA in value.lower():
        yield Claim(DECLARED, PORNOGRAPHY, "RTA")
    elif name == "rating" and ADULT_RATINGS & {part.strip() for part in value.lower().split(",")}:
        yield Claim(DECLARED, PORNOGRAPHY, "adult rating")


def _pics_claims(label: Label) -> Iterator[Claim]:
    for address, (scheme, scales) in VOCABULARIES.items():
        for scale in scales if address in label.service.lower() else ():
            level = _highest(label.ratings, scale.names)
            if level >= scale.declared_from and not _highest(label.ratings, scale.excused_by):
                yield Claim(DECLARED, scale.category, scheme)
            elif level >= max(scale.declared_from - 1, 1):
                yield Claim(HINTED, scale.category, scheme)


def _highest(ratings: Mapping[str, float], names: str) -> float:
    return max((ratings.get(name, 0) for name in names.split()), default=0)
