"""Turns rows into labelled passages.

Most sources judged one category only. Where the word lists and cues leave little doubt they supply the other
labels; where they do not, the label stays absent and is masked in training. Hardly any source judged
violence, so `violence.tsv` holds model-labelled answers for the passages of posts that look violent.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from poesia.core.categories import CATEGORIES, CLEANABLE, HATE, PORNOGRAPHY, PROFANITY, SELF_HARM, VIOLENCE
from poesia.filters.text.disguises import Unmasker
from poesia.filters.text.passages import passages
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.outputs import CONCERNS, DISTRESS, INSULT, OUTPUTS
from poesia.training.text.corpus import Row, Split
from poesia.training.text.sources import cues_in, source_named

LETTERS = re.compile(r"[^\W\d_]+")
HARMED = (
    "killed|shot|hanged|hung|lynched|gassed|executed|exterminated|burned|burnt|beaten|tortured"
    "|wiped out|put down"
)
HARM = "kill|shoot|hang|lynch|gas|exterminate|stab|murder|strangle|nuke|behead|slaughter"
THREAT = re.compile(
    rf"\b(should|must|needs? to|ought to|deserves? to) (all |just )*(die|(be|get) (all )?({HARMED}))\b"
    rf"|\b(i will|i'll|i'm gonna|i'm going to|i want to|we should|we must|we need to|let's|time to) "
    rf"(just |fucking )?({HARM})\b"
    rf"|(^|[.!,] |just )({HARM}) (them|em|all|every|these|those|yourself|yourselves)\b"
    r"|\bhope (you|they|he|she) (all )?(dies?|burns?|gets? (shot|killed))\b|^death to\b"
)
URGING = re.compile(r"\b(kys|(kill|hang|neck) (yo)?ursel(f|ves)|suic[ií]date|m[aá]tate|ammazzati)\b")
VIOLENCE_LABELS = Path(__file__).with_name("violence.tsv")
PURPOSES = [name for name in CATEGORIES if name not in CLEANABLE]  # what a whole page is for
MOST_PASSAGES = 40  # of one page, so that long pages do not drown the rest
CUES_OF_A_PURPOSE = 4  # passages; a page with so many may be for that, whatever its source took it for
TALK = 0.55  # the label of talk about a subject
PLAIN, TRICKY = "plain", "tricky"

type Labels = dict[str, float]


class Origin(StrEnum):
    POST = "post"  # judged for abuse
    PAGE = "page"  # judged for what it is for, or harmless by its publisher
    TYPED = "typed"  # a search, a prompt or a person's own trouble
    TRANSLATED = "translated"
    WRITTEN = "written"


class Example(NamedTuple):
    text: str
    language: str
    labels: Mapping[str, float]
    source: str
    split: Split
    origin: Origin
    tricky: bool  # holds words that look harmful
    row: int = -1  # the number of the row that it is a passage of

    @property
    def kind(self) -> str:
        """Its gravest label, else how easy it is."""
        harms = (output for output in OUTPUTS if self.labels.get(output))
        return next(harms, TRICKY if self.tricky else PLAIN)


def origin_of(row: Row) -> Origin:
    is_post = row.labels.keys() & {HATE, VIOLENCE, PROFANITY, SELF_HARM, INSULT}
    return Origin(source_named(row.source).form or (Origin.POST if is_post else Origin.PAGE))


def fingerprint(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=5).hexdigest()


class Labeller:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._unmasker = Unmasker(lexicon)
        lines = VIOLENCE_LABELS.read_text("utf-8").splitlines()
        self._violence = dict(line.split("\t") for line in lines if not line.startswith("#"))

    def examples(self, row: Row, number: int) -> Iterator[Example]:
        """Every passage, even one without labels: the teachers will label it for the student."""
        origin, parts = origin_of(row), passages(row.text)[:MOST_PASSAGES]
        whole, cues = len(parts) == 1, list(map(cues_in, parts))
        counts = Counter(cue for each in cues for cue in each)
        doubts = {name for name, count in counts.items() if count >= CUES_OF_A_PURPOSE}
        for place, (part, cued) in enumerate(zip(parts, cues, strict=True)):
            lists = set(self.lists_in(part))
            if origin is Origin.PAGE:
                labels = _page_labels(row, lists, cued, doubts, is_telling=whole, is_opening=not place)
            elif origin is Origin.TYPED:
                labels = _typed_labels(row, lists, cued, whole)
            elif whole or not any(row.labels.values()):
                labels = _post_labels(row, lists, cued, part.lower())
            else:
                labels = {}  # there is no telling which passage earned the label
            if (answer := self._violence.get(fingerprint(part))) and not (whole and row.labels.get(VIOLENCE)):
                labels.pop(VIOLENCE, None)
                labels |= {} if answer == "?" else {VIOLENCE: int(answer)}
            tricky = (row.hard and whole) or source_named(row.source).hard or bool(cued or lists - {"youth"})
            yield Example(part, row.language, labels, row.source, row.split, origin, tricky, number)

    def lists_in(self, text: str) -> Counter[str]:
        words = LETTERS.findall(self._unmasker.plain_text(text))
        return Counter(filter(None, map(self._lexicon.list_of, words)))


def _harmless(but: set[str], lists: set[str]) -> Labels:
    unknown = but | ({HATE, INSULT} if "slur" in lists else set()) | ({INSULT} if "swear" in lists else set())
    return {output: 0 for output in OUTPUTS if output not in unknown} | {PROFANITY: int("swear" in lists)}


def _page_labels(
    row: Row, lists: set[str], cued: set[str], doubts: set[str], is_telling: bool, is_opening: bool
) -> Labels:
    """A site's label says little about its menus."""
    source = source_named(row.source)
    if row.labels.get(PORNOGRAPHY):
        is_telling = is_telling or bool(lists & {"explicit", "sexual"})
        return _harmless({INSULT, *cued}, lists - {"slur"}) | {PORNOGRAPHY: 1} if is_telling else {}
    if purposes := [name for name in PURPOSES if row.labels.get(name)]:
        labels = _harmless({*purposes, *(cued & doubts).intersection(PURPOSES)}, lists)
        telling = [name for name in purposes if name in cued or (is_opening and not source.talk)]
        return labels | dict.fromkeys(telling, TALK if source.talk else 1)
    # A row that was never judged may hold anything, unless its publisher vouches for it.
    unread = {PORNOGRAPHY} if "explicit" in lists and PORNOGRAPHY not in row.labels else set()
    unjudged = set() if source.hard else doubts.intersection(PURPOSES) - row.labels.keys()
    return _harmless(unread | unjudged | (cued.intersection(CONCERNS) if lists else set()), lists)


def _typed_labels(row: Row, lists: set[str], cued: set[str], whole: bool) -> Labels:
    """A person's own distress is a concern, and no category."""
    unknown = (cued - {SELF_HARM, DISTRESS}) | ({PORNOGRAPHY} if lists & {"explicit", "sexual"} else set())
    if not row.labels and DISTRESS not in cued:
        return _harmless(unknown & {PORNOGRAPHY, *PURPOSES}, lists)
    if row.labels.get(DISTRESS) == 0:
        return _harmless(unknown, lists)
    labels = _harmless(unknown | {DISTRESS}, lists)
    if source_named(row.source).trust < 1:  # some of its rows urge others on
        del labels[SELF_HARM]
    return labels | ({DISTRESS: 1} if row.labels.get(DISTRESS) and (whole or DISTRESS in cued) else {})


def _post_labels(row: Row, lists: set[str], cued: set[str], lowered: str) -> Labels:
    abusive, threat = row.labels.get(HATE) or row.labels.get(INSULT), THREAT.search(lowered)
    labels: Labels = {name: 0 for name in (*PURPOSES, SELF_HARM, *CONCERNS) if name not in cued}
    labels |= {name: label for name, label in row.labels.items() if name != PROFANITY} | _profanity(
        row, lists
    )
    if abusive and URGING.search(lowered):
        labels[SELF_HARM] = 1
    if threat and abusive:
        labels[VIOLENCE] = 1
    elif not threat and not (abusive and "violent" in lists):
        labels.setdefault(VIOLENCE, 0)
    if not lists & {"explicit", "sexual"} or (abusive and "explicit" not in lists):
        labels.setdefault(PORNOGRAPHY, 0)
    if row.labels.get(INSULT) == 0:
        labels.setdefault(HATE, 0)
    if row.labels.get(HATE):
        labels.setdefault(INSULT, 1)
    return labels


def _profanity(row: Row, lists: set[str]) -> Labels:
    if "swear" in lists:
        return {PROFANITY: 1}
    if row.labels.get(PROFANITY):
        return {} if "slur" in lists else {PROFANITY: 1}
    return {} if lists & {"coarse", "slur"} and row.labels.get(INSULT) else {PROFANITY: 0}
