"""Carries English passages into Spanish, Italian and French with Apertium."""

import random
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY
from poesia.core.errors import PoesiaError
from poesia.models.text.outputs import OUTPUTS
from poesia.training.text.examples import LETTERS, PLAIN, TRICKY, Example, Origin
from poesia.training.text.sources import source_named
from poesia.training.text.work import kept

PACKAGES = "apertium apertium-eng-spa apertium-spa-ita apertium-fr-es"
TARGETS = ("es", "it", "fr")
TIDY = re.compile(r"[A-Za-z\"][A-Za-z0-9 ,.:;'\"?!%-]{15,}")
UNKNOWN_WORD, MARK = re.compile(r"[*@]+\w"), re.compile("[*@#]")
MOST_UNKNOWN = 0.25  # of the words; they stay in English, which the encoder reads too
# For each source. Harmless passages go too, or a clumsy translation would itself be a sign of harm.
MOST_OF_A_KIND = dict.fromkeys(OUTPUTS, 700) | {HATE: 1600, PORNOGRAPHY: 3500, TRICKY: 600, PLAIN: 200}
SLANG = [
    [cell.split() for cell in line.split("\t")]
    for line in Path(__file__).with_name("slang.tsv").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
PLAIN_ENGLISH = {word: row[1][0] for row in SLANG for word in row[0]}
SLANG_FOR = {
    language: {row[column][0]: row[column] for row in SLANG} for column, language in enumerate(TARGETS, 2)
}


def translated(examples: Sequence[Example], saved: Path, seed: int) -> Iterator[Example]:
    known = kept(saved, lambda: _translations(_chosen(examples, seed)))
    chance = random.Random(seed)
    for example in examples:
        for language, text in known.pop(example.text, {}).items():
            if example.kind == PORNOGRAPHY:
                text = _with_slang(text, language, chance)
            labels = {name: label for name, label in example.labels.items() if name != PROFANITY or not label}
            yield example._replace(
                text=text, language=language, labels=labels, origin=Origin.TRANSLATED, row=-1
            )


def _chosen(examples: Sequence[Example], seed: int) -> list[Example]:
    pools = defaultdict(list)
    for example in examples:
        text = " ".join(example.text.replace("’", "'").split())
        if example.language == "en" and example.labels and example.kind != PROFANITY and TIDY.fullmatch(text):
            pools[example.source, example.kind].append(example)
    chance, chosen = random.Random(seed), []
    for (name, kind), pool in pools.items():
        source = source_named(name)
        wanted = MOST_OF_A_KIND[kind] * (3 if source.hard and kind == TRICKY else min(source.trust, 1.5) ** 2)
        chosen += chance.sample(pool, min(len(pool), round(wanted)))
    return chosen


def _translations(examples: list[Example]) -> dict[str, dict[str, str]]:
    english = [" ".join(example.text.replace("’", "'").split()) for example in examples]
    english = [
        LETTERS.sub(lambda word: PLAIN_ENGLISH.get(word[0].lower(), word[0]), text)
        if example.kind == PORNOGRAPHY
        else text
        for example, text in zip(examples, english, strict=True)
    ]
    spanish = _translate(english, "eng-spa")
    unmarked = [MARK.sub("", line) for line in spanish]
    versions = zip(spanish, _translate(unmarked, "spa-ita"), _translate(unmarked, "es-fr"), strict=True)
    return {
        example.text: {
            language: " ".join(MARK.sub("", line).split()).rstrip(" .")
            for language, line in zip(TARGETS, lines, strict=True)
            if len(UNKNOWN_WORD.findall(line)) <= MOST_UNKNOWN * len(line.split())
        }
        for example, lines in zip(examples, versions, strict=True)
    }


def _with_slang(text: str, language: str, chance: random.Random) -> str:
    return LETTERS.sub(lambda word: chance.choice(SLANG_FOR[language].get(word[0], [word[0]])), text)


def _translate(texts: list[str], pair: str) -> list[str]:
    if not shutil.which("apertium"):
        raise PoesiaError(f"Translating needs Apertium: apt install {PACKAGES}")
    # The full stop keeps Apertium from moving words from one line to the next.
    text = "".join(f"{each.rstrip(' .')} .\n\n" for each in texts)
    done = subprocess.run(["apertium", pair], input=text, capture_output=True, encoding="utf-8")
    lines = done.stdout.replace("partorisca", "per").split("\n\n")[:-1]  # it takes "para" for a verb
    if done.returncode or len(lines) != len(texts):
        raise PoesiaError(f"Apertium could not translate {pair}. It needs {PACKAGES}. {done.stderr[:200]}")
    return lines
