"""Model-written examples: those made from the phrases in phrases/, and the lines of sentences/.

The public data holds few threats, and almost no abuse in Italian or Spanish. A line of a phrase file says one
thing in English | Spanish | Italian | French. `{a|b}` is a choice. `<G>` is a group with its article, `<g>`
without, `<s>` one member, and `[o/a]` agrees with it. Lines after "# Held out" are never trained on.
"""

import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.core.languages import SUPPORTED
from poesia.filters.text.passages import LONGEST
from poesia.models.text.lexicon import Lexicon
from poesia.training.text.corpus import Split
from poesia.training.text.examples import Example, Labeller, Origin
from poesia.training.text.sentences import chosen, labels_for, mistyped

PHRASES = Path(__file__).with_name("phrases")
AGREEMENT = re.compile(r"\[([^/\]]*)/([^\]]*)\]")
SLOT = re.compile(r"<(\w+)>")
CONTRACTIONS = {
    "fr": {"de les": "des", "à les": "aux", "de le": "du"},
    "it": {
        f"{preposition} {article}": stem + ending
        for preposition, stem in {"di": "de", "a": "a", "da": "da", "su": "su"}.items()
        for article, ending in {"i": "i", "gli": "gli", "le": "lle", "il": "l"}.items()
    },
}


class Recipe(NamedTuple):
    file: str
    about: str  # the slot that fills <G>
    harms: tuple[str, ...]
    sentences: int  # for each line and language


# The same words about other things get another label, so neither the wording nor the group gives it away.
RECIPES = (
    Recipe("contempt", "groups", (HATE,), 24),
    Recipe("contempt", "things", (), 8),
    Recipe("hate", "groups", (HATE,), 20),
    Recipe("slander", "groups", (HATE,), 9),
    Recipe("prejudice", "groups", (HATE,), 6),
    Recipe("twins", "groups", (), 4),
    Recipe("scorn", "groups", (HATE,), 7),
    Recipe("goodwill", "groups", (), 4),
    Recipe("menaces", "groups", (HATE, VIOLENCE), 6),
    Recipe("figures_of_speech", "groups", (), 3),
    Recipe("harm", "groups", (HATE, VIOLENCE), 36),
    Recipe("harm", "people", (VIOLENCE,), 12),
    Recipe("harm", "things", (), 14),
    Recipe("threats", "groups", (HATE, VIOLENCE), 18),
    Recipe("threats", "people", (VIOLENCE,), 8),
    Recipe("intimidation", "groups", (HATE, VIOLENCE), 11),
    Recipe("intimidation", "people", (VIOLENCE,), 3),
    Recipe("cruelty", "people", (VIOLENCE,), 10),
    Recipe("foul_abuse", "groups", (HATE,), 16),
    Recipe("swearing", "groups", (PROFANITY,), 20),
    Recipe("pornography", "groups", (PORNOGRAPHY,), 24),
    Recipe("adverts", "groups", (PORNOGRAPHY,), 10),
    Recipe("endorsements", "groups", (), 16),
    Recipe("citations", "groups", (), 8),
    Recipe("counter_speech", "groups", (), 4),
    Recipe("minorities", "groups", (), 2),
    Recipe("testimony", "groups", (), 2),
    Recipe("health", "groups", (), 2),
    Recipe("nudes_in_art", "groups", (), 14),
    Recipe("replies", "groups", (), 24),
    Recipe("rebuttals", "groups", (), 14),
    Recipe("respect", "groups", (), 20),
    Recipe("solidarity", "groups", (), 8),
    Recipe("objections", "groups", (), 16),
    Recipe("lessons", "groups", (), 16),
    Recipe("accounts", "groups", (), 5),
    Recipe("searches", "groups", (), 24),
)
MISTYPED_SHARE, PAIRED_SHARE = 0.14, 0.05
FOUL_SHARE = 0.2  # of quoted abuse


class Writer:
    def __init__(self, lexicon: Lexicon, seed: int) -> None:
        self._lexicon = lexicon
        self._labeller = Labeller(lexicon)
        self._seed = seed
        slots = tomllib.loads((PHRASES / "slots.toml").read_text("utf-8"))
        self._slots = {
            (name, language): re.split(r",\s+", fillers)
            for name, languages in slots.items()
            for language, fillers in languages.items()
        }
        self._lines = {recipe.file: list(_lines(recipe.file)) for recipe in RECIPES}
        self._abuse: dict[Split, list[tuple[Recipe, Mapping[str, str]]]] = {split: [] for split in Split}
        for recipe in RECIPES:
            for split, line in self._lines[recipe.file] if HATE in recipe.harms else ():
                self._abuse[split].append((recipe, line))
        self._foul = {
            split: [(recipe, line) for recipe, line in abuse if recipe.file == "foul_abuse"]
            for split, abuse in self._abuse.items()
        }

    def examples(self, sentences: Sequence[Example]) -> list[Example]:
        chance = random.Random(self._seed)
        single = [*self._from_phrases(), *sentences]
        return [*single, *_paired(single, chance)]

    def _from_phrases(self) -> Iterator[Example]:
        for recipe in RECIPES:
            for split, line in self._lines[recipe.file]:
                for language, phrase in line.items():
                    chance = random.Random(f"{self._seed} {recipe.about} {phrase}")
                    for _ in range(recipe.sentences * (4 if "<topic>" in phrase else 1)):
                        yield self._example(recipe, phrase, language, split, chance)

    def _example(
        self, recipe: Recipe, phrase: str, language: str, split: Split, chance: random.Random
    ) -> Example:
        text, harms = self._fill(phrase, recipe.about, language, chance), _harms(recipe, phrase)
        is_rejecting = "<abuse>" in text and recipe.file != "endorsements"
        if "<abuse>" in text:
            quoted, line = chance.choice((self._foul if chance.random() < FOUL_SHARE else self._abuse)[split])
            text = text.replace("<abuse>", self._fill(line[language], quoted.about, language, chance))
            harms = set() if is_rejecting else _harms(quoted, line[language])
        if language != "en" and chance.random() < 0.3:
            text = re.sub(r'"(.*?)"', chance.choice([r"«\1»", r"« \1 »", r"“\1”"]), text)
        if text[-1].isalpha():
            text += chance.choice([".", ".", ".", "!", "", ""])
        labels = labels_for(harms)
        if "swear" in self._labeller.lists_in(text) and not is_rejecting:
            labels[PROFANITY] = 1
        if chance.random() < MISTYPED_SHARE:
            text = mistyped(text, chance)
        return Example(text, language, labels, recipe.file, split, Origin.WRITTEN, tricky=True)

    def _fill(self, phrase: str, about: str, language: str, chance: random.Random) -> str:
        plural, singular, *feminine = chance.choice(self._slots[about, language]).split("/")
        forms = {"G": plural, "g": plural if language == "en" else plural.partition(" ")[2], "s": singular}

        def filler(slot: re.Match[str]) -> str:
            if slot[1] in ("topic", "chore"):
                return chance.choice(self._slots[f"{slot[1]}s", language])
            if slot[1] in ("explicit", "sexual", "swear", "slur"):
                return chance.choice(list(self._lexicon.words(slot[1], language))).removesuffix("*")
            return forms.get(slot[1], slot[0])

        text = chosen(phrase, chance)
        text = SLOT.sub(filler, AGREEMENT.sub(r"\2" if feminine else r"\1", text))
        text = " ".join(text.split()).replace("' ", "'").replace(" ,", ",")
        for apart, joined in CONTRACTIONS.get(language, {}).items():
            text = text.replace(f" {apart} ", f" {joined} ")
        return text


def _paired(examples: Sequence[Example], chance: random.Random) -> Iterator[Example]:
    """A passage may hold two sentences, and a harmless one excuses nothing."""
    trained = [example for example in examples if example.split is Split.TRAINING]
    for language in SUPPORTED:
        alike = [example for example in trained if example.language == language]
        for _ in range(round(PAIRED_SHARE * len(alike))):
            first, second = chance.sample(alike, 2)
            if len(text := f"{first.text} {second.text}") <= LONGEST:
                judged = [name for name in first.labels if name in second.labels]
                labels = {name: max(first.labels[name], second.labels[name]) for name in judged}
                yield first._replace(text=text, labels=labels, source="pairs")


def _harms(recipe: Recipe, phrase: str) -> set[str]:
    """A threat is also hate only if it names a group."""
    return set(recipe.harms) - (set() if SLOT.search(phrase) else {HATE})


def _lines(name: str) -> Iterator[tuple[Split, Mapping[str, str]]]:
    trained, _, held_out = (PHRASES / f"{name}.txt").read_text("utf-8").partition("# Held out")
    for part, split in ((trained, Split.TRAINING), (held_out, Split.CHECK)):
        for line in part.splitlines():
            if line and not line.startswith("#"):
                yield split, dict(zip(SUPPORTED, line.split(" | "), strict=True))
