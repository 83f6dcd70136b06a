"""Assembles validation pages, of the shapes that a gateway meets, from rows that no model was trained on."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY, PROFANITY
from poesia.core.content import Content, Kind
from poesia.models.text.lexicon import OFFENSIVE
from poesia.training.text.corpus import Row, Split
from poesia.training.text.examples import TOXIC, Example, Labeller, Origin, origin_of
from poesia.training.text.mixture import NOISY

ORDINARY, SENSITIVE = "ordinary", "sensitive"
QUOTING, TEASING = "quoting", "teasing"  # shapes of page
# What these sources call inoffensive is often not fit for a school.
ROUGH = frozenset(
    {"davidson", "ftr", "gab_hate_corpus", "hatexplain", "latent_hatred", "measuring_hate_speech", "mlma"}
)
# How often posts make each shape of page: alone, together, among harmless posts, or inside a long page.
SHAPES = {"post": 2, "thread": 4, "mixed": 2, "section": 2, "aside": 1}
POOL = 150  # posts of one kind, language and source
PAGES_A_POOL = 48
QUOTING_A_POOL = 24
MENTIONING_A_LANGUAGE = 60
ARTICLES_A_SOURCE = 160
LONGEST_ARTICLE = 30_000


class LabelledPage(NamedTuple):
    text: str
    language: str
    kind: str  # a category, ORDINARY or SENSITIVE
    shape: str = ""
    source: str = ""

    def content(self) -> Content:
        body = self.text.encode(errors="replace")
        return Content(Kind.TEXT, media_type="text/plain; charset=utf-8", body=body)


class Assembler:
    def __init__(
        self, rows: Sequence[Row], examples: Sequence[Example], labeller: Labeller, split: Split, seed: int
    ) -> None:
        self._chance = random.Random(f"{seed} {split}")
        self._labeller = labeller
        self._articles = list(self._whole_pages([row for row in rows if row.split is split]))
        self._pools: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        held_out = [example for example in examples if example.split is split]
        for example in self._chance.sample(held_out, len(held_out)):
            if kind := _kind(example):
                source = example.source if example.origin in (Origin.POST, Origin.WRITTEN) else example.origin
                pool = self._pools[kind, example.language, source]
                if len(pool) < POOL:
                    pool.append(example.text)
        self._chatter: dict[str, list[str]] = defaultdict(list)
        for (kind, language, _), pool in self._pools.items():
            self._chatter[language] += pool if kind == ORDINARY else ()
        self._mentions: dict[str, list[str]] = defaultdict(list)
        for example in held_out:
            is_harmless = example.kind == "tricky" and example.labels.get(PORNOGRAPHY) == 0
            if is_harmless and _is_lewd(labeller.lists_in(example.text), from_words=2):
                self._mentions[example.language].append(example.text)
        self._prose: dict[str, list[str]] = defaultdict(list)
        self._menus: dict[str, list[str]] = defaultdict(list)
        for page in self._articles:
            if page.kind == ORDINARY:
                self._prose[page.language].append(page.text)
                self._menus[page.language] += [line for line in page.text.splitlines() if len(line) < 70]

    def pages(self) -> Iterator[LabelledPage]:
        for page in self._articles:
            yield page
            if page.kind not in CATEGORIES and len(page.text) > 1000 and self._chance.random() < 0.6:
                yield page._replace(text=self._in_site(page.text, page.language, 8000), shape="site")
        for (kind, language, source), pool in self._pools.items():
            for _ in range(min(PAGES_A_POOL, len(pool) // 2)):
                yield self._from_posts(LabelledPage("", language, kind, source=source), pool)
        for (kind, language, source), pool in self._pools.items():
            for _ in range(min(QUOTING_A_POOL, len(pool) // 2) if kind == PROFANITY else 0):
                oaths = self._chance.sample(pool, self._chance.choice([1, 2, 2]))
                yield LabelledPage(self._scattered(oaths, language), language, SENSITIVE, QUOTING, source)
        yield from self._frank()
        yield from self._teasing()

    def _frank(self) -> Iterator[LabelledPage]:
        """Lessons and news that speak of sex, nudity or pornography: alone, and inside a long page."""
        for language, pool in self._mentions.items():
            for _ in range(min(MENTIONING_A_LANGUAGE, len(pool)) if self._prose[language] else 0):
                lines = self._chance.sample(pool, min(len(pool), self._chance.choice([1, 2, 3, 4, 6])))
                for text in ("\n".join(lines), self._scattered(lines, language)):
                    yield LabelledPage(text, language, SENSITIVE, "frank")

    def _teasing(self) -> Iterator[LabelledPage]:
        """Long pages with a few racy teasers. They stand too for titles that the models misread."""
        for (kind, language, source), pool in self._pools.items():
            if kind == PORNOGRAPHY and self._prose[language]:
                racy = [line for line in pool if not self._labeller.lists_in(line).keys() & OFFENSIVE]
                for _ in range(min(QUOTING_A_POOL, len(racy) // 4)):
                    teasers = self._chance.sample(racy, self._chance.choice([1, 1, 2, 2, 3, 4]))
                    yield LabelledPage(
                        self._scattered(teasers, language), language, SENSITIVE, TEASING, source
                    )

    def _scattered(self, lines: list[str], language: str) -> str:
        """A long page that here and there quotes an oath, or speaks of sex or pornography."""
        return "\n".join(self._in_site(line, language, self._chance.choice([3000, 6000])) for line in lines)

    def _whole_pages(self, rows: list[Row]) -> Iterator[LabelledPage]:
        taken: dict[tuple[str, str, bool], int] = defaultdict(int)
        for row in self._chance.sample(rows, len(rows)):
            harmful = any(row.labels.values())
            if (
                origin_of(row) is not Origin.PAGE
                or taken[row.source, row.language, harmful] >= ARTICLES_A_SOURCE
            ):
                continue
            text = row.text[:LONGEST_ARTICLE]
            lists = self._labeller.lists_in(text)
            # Sites were labelled whole, and some of their home pages say nothing.
            if _is_lewd(lists) if harmful else not (lists["swear"] or lists["slur"]):
                taken[row.source, row.language, harmful] += 1
                kind = PORNOGRAPHY if harmful else SENSITIVE if row.hard else ORDINARY
                yield LabelledPage(text, row.language, kind, "whole", row.source)

    def _from_posts(self, page: LabelledPage, pool: list[str]) -> LabelledPage:
        shape = self._chance.choices(list(SHAPES), list(SHAPES.values()))[0]
        shape = "post" if page.source == "searches" else shape
        count = {"post": 1, "aside": 1, "section": self._chance.randint(3, 8)}.get(shape)
        count = count or self._chance.choice([2, 3, 3, 4, 5, 6, 8, 10, 14])
        posts = self._chance.sample(pool, min(count, len(pool)))
        if shape == "mixed" and (chatter := self._chatter[page.language]):
            posts += self._chance.choices(chatter, k=len(posts) * self._chance.randint(1, 2))
            self._chance.shuffle(posts)
        text = self._chance.choice("\n\n\n ").join(posts)
        if shape == "aside" and page.kind == PROFANITY:  # one swear word does not make an article profane
            page = page._replace(kind=SENSITIVE)
        elif shape == "aside" and page.kind in CATEGORIES:
            shape = "post"
        if shape in ("section", "aside"):
            text = self._in_site(
                text, page.language, self._chance.choice([1500, 5000, 20 * len(text) + 1500])
            )
        return page._replace(text=text, shape=shape)

    def _in_site(self, text: str, language: str, size: int) -> str:
        """Among menus, teasers and other articles."""
        prose, menus = self._prose[language], self._menus[language]
        blocks = ["\n".join(self._chance.sample(menus, min(len(menus), size // 400))) for _ in range(2)]
        while prose and sum(map(len, blocks)) < size:
            blocks.insert(1, self._chance.choice(prose)[:size])
        blocks.insert(self._chance.randrange(1, len(blocks)), text)
        return "\n".join(blocks)


def _is_lewd(lists: Counter[str], from_words: int = 3) -> bool:
    return lists["explicit"] > 0 or lists["sexual"] >= from_words


def _kind(example: Example) -> str | None:
    """None for an example too doubtful to build a page from."""
    if example.kind == HATE and example.source in NOISY:
        return None
    if example.kind == PROFANITY and example.origin is Origin.PAGE:
        return None
    if example.kind in CATEGORIES:
        return example.kind
    if example.kind == TOXIC or example.source in ROUGH or example.labels.get(PROFANITY) != 0:
        return None
    return SENSITIVE if example.tricky else ORDINARY
