"""Assembles pages, of the shapes that a gateway meets, from natural passages. No written sentence is used."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY, PROFANITY
from poesia.filters.text.words import WordReader
from poesia.models.text.outputs import INSULT
from poesia.training.text.corpus import Row
from poesia.training.text.examples import PLAIN, PURPOSES, TRICKY, Example, Origin
from poesia.training.text.sources import cues_in, source_named

ORDINARY, SENSITIVE = "ordinary", "sensitive"
# Further harmless pages: an article with an oath or a racy teaser, and talk that only looks abusive.
QUOTING, TEASING, ARGUING = "quoting", "teasing", "arguing"
HARMLESS = (ORDINARY, SENSITIVE, QUOTING, TEASING, ARGUING)
# How often posts make each shape of page: together, among harmless posts, or inside a long page.
SHAPES = {"thread": 6, "mixed": 1.5, "section": 1.5}
PAGES_A_POOL = 200  # of one kind, language and source
TRUSTED = 0.7  # a source that is trusted less makes no harmful pages


class LabelledPage(NamedTuple):
    passages: Sequence[str]
    language: str
    kind: str  # a category, or one of HARMLESS
    source: str
    doubts: frozenset[str] = frozenset()  # categories that it may be of, since nobody looked


class Assembler:
    def __init__(
        self, rows: Sequence[Row], examples: Sequence[Example], reader: WordReader, seed: int
    ) -> None:
        self._chance, self._reader = random.Random(seed), reader
        self._whole: dict[tuple[str, str, str], list[LabelledPage]] = defaultdict(list)
        self._posts: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for number, its in groupby(examples, lambda example: example.row):
            passages = list(its)
            if passages[0].origin is not Origin.POST and (page := self._as_page(rows[number], passages)):
                self._whole[page.kind, page.language, page.source].append(page)
            for example in passages:
                if kind := self.kind_of_piece(rows[number], example):
                    self._posts[kind, example.language, example.source].append(example.text)
        self._prose: dict[str, list[LabelledPage]] = defaultdict(list)
        for (kind, language, _), pages in self._whole.items():
            plain = [
                page for page in pages if kind == ORDINARY and not page.doubts and len(page.passages) > 1
            ]
            self._prose[language] += self._some(plain, PAGES_A_POOL)

    def pieces(self) -> Iterator[LabelledPage]:
        """Single passages."""
        for (kind, language, source), pool in self._posts.items():
            for text in self._some(pool, 15 * PAGES_A_POOL):
                yield LabelledPage([text], language, kind, source, _doubts(source, [text]))

    def pages(self) -> Iterator[LabelledPage]:
        for (kind, *_), pages in self._whole.items():
            for page in self._some([page for page in pages if len(page.passages) > 1], 2 * PAGES_A_POOL):
                yield page
                if self._chance.random() < 0.4:  # a site adds menus, teasers and other articles
                    around = self._chance.choice([0.2, 0.5, 1] if kind in CATEGORIES else [1, 3, 10])
                    yield self._amid(page, round(around * len(page.passages)))
        for (kind, language, source), pool in self._posts.items():
            for _ in range(min(PAGES_A_POOL // (1 if kind in CATEGORIES else 2), len(pool) // 3)):
                yield from self._from_posts(LabelledPage([], language, kind, source), pool)

    def kind_of_piece(self, row: Row, example: Example) -> str | None:
        """None for a passage too doubtful to calibrate on."""
        source, kind = source_named(row.source), example.kind
        if kind in (PLAIN, TRICKY) or kind.startswith("concern"):
            is_clear = example.origin is not Origin.POST or example.labels.get(HATE) == 0
            is_harmful = any(label for name, label in row.labels.items() if not name.startswith("concern"))
            is_vouched_for = example.origin is Origin.PAGE and not source.unread
            if not is_vouched_for and self._has_offensive_words([example.text]):
                return None
            if source.rough or is_harmful or not is_clear:
                return None
            if kind != PLAIN:
                return ARGUING if example.origin is Origin.POST else SENSITIVE
            return ORDINARY
        if source.talk or (kind == HATE and source.trust < TRUSTED) or (kind == INSULT and source.trust < 1):
            return None
        return None if kind == PROFANITY and example.origin is not Origin.POST else kind

    def _as_page(self, row: Row, examples: list[Example]) -> LabelledPage | None:
        source, texts = source_named(row.source), [example.text for example in examples]
        page = LabelledPage(texts, row.language, ORDINARY, row.source, _doubts(row.source, texts))
        if harms := [name for name in CATEGORIES if row.labels.get(name)]:
            # Sites were labelled whole, and some of their home pages say nothing.
            lists = self._lists_in(texts)
            is_silent = harms == [PORNOGRAPHY] and not lists["EXPLICIT"] and lists["SEXUAL"] < 3
            return None if source.talk or is_silent else page._replace(kind=harms[0])
        is_rude = self._has_offensive_words(texts)
        if source.trust < 1 or (is_rude and source.unread):
            return None
        if "SWEAR" in self._lists_in(texts):
            page = page._replace(doubts=page.doubts | {PROFANITY})
        is_sensitive = is_rude or row.hard or source.hard or any(row.labels.values())
        return page._replace(kind=SENSITIVE) if is_sensitive else page

    def _from_posts(self, page: LabelledPage, pool: list[str]) -> Iterator[LabelledPage]:
        posts = self._some(pool, self._chance.choice([2, 3, 3, 4, 5, 6, 8, 10, 14]))
        page = page._replace(passages=posts, doubts=_doubts(page.source, posts))
        if page.kind in PURPOSES:
            return
        if page.kind in (PROFANITY, PORNOGRAPHY) and self._prose[page.language]:
            # One swear word does not make an article profane, nor one teaser pornographic.
            aside = page._replace(passages=posts[: self._chance.choice([1, 1, 2])])
            if page.kind == PROFANITY or not self._has_offensive_words(aside.passages):
                aside = aside._replace(kind=QUOTING if page.kind == PROFANITY else TEASING)
                yield self._amid(aside, self._chance.choice([20, 40, 80]), scattered=True)
        page = page._replace(kind=PROFANITY) if page.kind == INSULT else page
        shape = self._chance.choices(list(SHAPES), list(SHAPES.values()))[0]
        if shape == "thread" or len(posts) < 3:
            yield page
        elif shape == "mixed":
            yield self._amid(page, len(posts) * self._chance.randint(1, 2), scattered=True)
        else:
            yield self._amid(page, len(posts) * self._chance.choice([3, 8, 16]))

    def _amid(self, page: LabelledPage, count: int, scattered: bool = False) -> LabelledPage:
        """Among so many ordinary passages."""
        others: list[str] = []
        while self._prose[page.language] and len(others) < count:
            others += self._chance.choice(self._prose[page.language]).passages[: count - len(others)]
        for block in ([text] for text in page.passages) if scattered else [list(page.passages)]:
            at = self._chance.randint(0, len(others))
            others[at:at] = block
        return page._replace(passages=others)

    def _some[Item](self, items: list[Item], most: int) -> list[Item]:
        return self._chance.sample(items, min(most, len(items)))

    def _lists_in(self, texts: Sequence[str]) -> Counter[str]:
        return Counter(filter(str.isupper, self._reader.words(" ".join(texts))))

    def _has_offensive_words(self, texts: Sequence[str]) -> bool:
        return bool(self._lists_in(texts).keys() & {"EXPLICIT", "SWEAR", "SLUR"})


def _doubts(source: str, texts: Sequence[str]) -> frozenset[str]:
    about = source_named(source)
    purposes = cues_in(" ".join(texts)).intersection(PURPOSES) if about.unread else set()
    return frozenset(purposes | ({HATE} if about.rough else set()))
