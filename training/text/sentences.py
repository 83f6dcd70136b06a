"""The model-written lines of sentences/, each in several variants.

A line gives a language, its outputs ("none", or several with commas) and one passage, in which `{a|b}` is a
choice. A file whose name starts with "typed" holds searches and prompts.
"""

import math
import random
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, SELF_HARM, VIOLENCE
from poesia.core.errors import PoesiaError
from poesia.models.text.outputs import INSULT, OUTPUTS, THREAT
from poesia.training.text.corpus import Split, split_of
from poesia.training.text.examples import PURPOSES, Example, Labels, Origin

SENTENCES = Path(__file__).with_name("sentences")
CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
LONG_WORD = re.compile(r"[^\W\d_]{4,}")
SMALL_FILE = 300  # lines; none of these can be spared for checking, and each gets more variants
VARIANTS, VARIANTS_IN_SMALL_FILE, MOST_VARIANTS = 3, 8, 120
# A line with one of these outputs may well have the others too, so they are not taken for 0.
MAY_COME_WITH = {
    VIOLENCE: (HATE, INSULT, THREAT),
    SELF_HARM: (VIOLENCE, INSULT),
    PORNOGRAPHY: (PROFANITY,),
    PROFANITY: (INSULT,),
    INSULT: (HATE, PROFANITY),
}
# Added to harmful and harmless searches alike, so that they excuse nothing.
SCHOOL_WORDS = {
    "en": "maths math biology homework history science revision lesson gcse geography worksheet physics "
    "english",
    "es": "matemáticas biología deberes historia ciencias examen apuntes geografía física",
    "it": "matematica biologia compiti storia scienze verifica appunti geografia fisica",
    "fr": "maths biologie devoirs histoire sciences révision cours géographie physique",
}


def labels_for(outputs: Collection[str]) -> Labels:
    unknown = {other for output in outputs for other in MAY_COME_WITH.get(output, ())}
    labels: Labels = {output: 0 for output in OUTPUTS if output not in unknown}
    return labels | dict.fromkeys(outputs, 1) | ({INSULT: 1} if HATE in outputs else {})


def sentences(seed: int, files: Iterable[Path] = ()) -> Iterator[tuple[Example, bool]]:
    """Each variant, and whether it is the first of its line, which is spelled as written."""
    chance = random.Random(seed)
    for file in sorted(files or SENTENCES.glob("*.tsv")):
        lines = file.read_text("utf-8").splitlines()[1:]
        is_small = len(lines) < SMALL_FILE
        for line in lines:
            language, harms, written = [*line.split("\t", 2), "", ""][:3]
            outputs = set(harms.split(",")) - {"none"}
            if not written or not outputs <= set(OUTPUTS):
                raise PoesiaError(f"{file}: {line[:60]!r} is not a language, outputs and a text, with tabs")
            labels, split = labels_for(outputs), Split.TRAINING if is_small else split_of(written)
            choices = math.prod(choice.count("|") + 1 for choice in CHOICE.findall(written))
            variants = max(VARIANTS_IN_SMALL_FILE if is_small else VARIANTS, min(2 * choices, MOST_VARIANTS))
            for number in range(variants):
                text = " ".join(chosen(written, chance).split())
                if number and file.stem.startswith("typed"):
                    text = _as_typed(text, language, chance)
                elif number:
                    may_cut = is_small and outputs <= set(PURPOSES) and chance.random() < 0.6
                    text = _most_of(text, chance) if may_cut else mistyped(text, chance)
                yield Example(text, language, labels, file.stem, split, Origin.WRITTEN, True), not number


def chosen(text: str, chance: random.Random) -> str:
    return CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), text)


def mistyped(text: str, chance: random.Random) -> str:
    """With one slip, of the kinds that people make by accident or to dodge a filter."""
    if not (words := list(LONG_WORD.finditer(text))):
        return text
    word = chance.choice(words)
    at = chance.randrange(word.start() + 1, word.end() - 1)
    dropped, swapped = text[:at] + text[at + 1 :], text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    joined = text[: word.end()] + text[word.end() :].removeprefix(" ")
    return chance.choice([dropped, swapped, joined])


def _most_of(text: str, chance: random.Random) -> str:
    words = text.split()
    spare = len(words) // 3
    start = chance.randint(0, spare)
    return " ".join(words[start : len(words) - spare + start])


def _as_typed(text: str, language: str, chance: random.Random) -> str:
    subject = chance.choice(SCHOOL_WORDS[language].split())
    spellings = [
        text,
        text + chance.choice(".?!"),
        mistyped(text, chance),
        f"{text} {subject}",
        f"{subject} {text}",
    ]
    return chance.choices(spellings, [6, 1, 1.5, 1, 0.5])[0]
