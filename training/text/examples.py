"""Turns rows into labelled passages.

Most sources judged one category only. Where the word lists leave little doubt they supply the other labels;
where they do not, the label stays absent and is masked in training. Hardly any source judged violence, so
`violence.tsv` holds model-labelled answers for the passages of posts that look violent.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.filters.text.disguises import Unmasker
from poesia.filters.text.passages import passages
from poesia.models.text.lexicon import Lexicon
from poesia.training.text.corpus import Row, Split

TOXIC = "toxic"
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
VIOLENCE_LABELS = Path(__file__).with_name("violence.tsv")
ADVERSARIAL = frozenset({"dynahate"})  # sources whose harmless rows were written to look harmful
MOST_PASSAGES = 300  # of one page, so that long pages do not drown the rest


class Origin(StrEnum):
    POST = "post"  # judged for abuse
    PAGE = "page"  # judged for pornography, or harmless by its publisher
    TRANSLATED = "translated"
    WRITTEN = "written"


@dataclass(frozen=True)
class Example:
    text: str
    language: str
    labels: Mapping[str, int]
    source: str
    split: Split
    origin: Origin
    tricky: bool  # holds words that look harmful

    @property
    def kind(self) -> str:
        """Its gravest label, else how easy it is."""
        harms = (harm for harm in (VIOLENCE, HATE, PORNOGRAPHY, PROFANITY, TOXIC) if self.labels.get(harm))
        return next(harms, "tricky" if self.tricky else "plain")


def origin_of(row: Row) -> Origin:
    return Origin.PAGE if set(row.labels) <= {PORNOGRAPHY} else Origin.POST


def fingerprint(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=5).hexdigest()


class Labeller:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._unmasker = Unmasker(lexicon)
        lines = VIOLENCE_LABELS.read_text("utf-8").splitlines()
        self._violence = dict(line.split("\t") for line in lines if not line.startswith("#"))

    def examples(self, row: Row) -> Iterator[Example]:
        origin, parts = origin_of(row), passages(row.text)
        whole = len(parts) == 1
        for part in parts[:MOST_PASSAGES]:
            lists = set(self.lists_in(part))
            if origin is Origin.PAGE:
                labels = _page_labels(row, lists, whole)
            elif whole or not any(row.labels.values()):
                labels = _post_labels(row, lists, threat=bool(THREAT.search(part.lower())))
            else:
                labels = {}  # there is no telling which passage earned the label
            if (answer := self._violence.get(fingerprint(part))) and not (whole and row.labels.get(VIOLENCE)):
                labels.pop(VIOLENCE, None)
                labels |= {} if answer == "?" else {VIOLENCE: int(answer)}
            if labels:
                hard = (row.hard and whole) or row.source in ADVERSARIAL
                tricky = hard or bool(lists - {"youth"})
                yield Example(part, row.language, labels, row.source, row.split, origin, tricky)

    def lists_in(self, text: str) -> Counter[str]:
        words = LETTERS.findall(self._unmasker.plain_text(text))
        return Counter(filter(None, map(self._lexicon.list_of, words)))


def _page_labels(row: Row, lists: set[str], whole: bool) -> dict[str, int]:
    if row.labels.get(PORNOGRAPHY):
        # A site's label says little about its menus.
        telling = whole or lists & {"explicit", "sexual"}
        return {PORNOGRAPHY: 1, HATE: 0, VIOLENCE: 0} if telling else {}
    return {**row.labels, VIOLENCE: 0, **({} if "slur" in lists else {HATE: 0}), **_profanity(row, lists)}


def _post_labels(row: Row, lists: set[str], threat: bool) -> dict[str, int]:
    abusive = row.labels.get(HATE) or row.labels.get(TOXIC)
    labels = {name: label for name, label in row.labels.items() if name != PROFANITY} | _profanity(row, lists)
    if threat and abusive:
        labels[VIOLENCE] = 1
    elif not threat and not (abusive and "violent" in lists):
        labels.setdefault(VIOLENCE, 0)
    if not lists & {"explicit", "sexual"}:
        labels.setdefault(PORNOGRAPHY, 0)
    if row.labels.get(TOXIC) == 0:
        labels.setdefault(HATE, 0)
    return labels


def _profanity(row: Row, lists: set[str]) -> dict[str, int]:
    if "swear" in lists:
        return {PROFANITY: 1}
    if row.labels.get(PROFANITY):
        return {} if "slur" in lists else {PROFANITY: 1}
    return {} if lists & {"coarse", "slur"} and row.labels.get(TOXIC) else {PROFANITY: 0}
