"""Carries English posts into Spanish, Italian and French with Apertium."""

import random
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace

from poesia.core.categories import HATE, PROFANITY, VIOLENCE
from poesia.core.errors import PoesiaError
from poesia.training.text.examples import Example, Origin

PACKAGES = "apertium apertium-eng-spa apertium-spa-ita apertium-fr-es"
TIDY = re.compile(r"[A-Za-z][A-Za-z ,.'?!]{20,140}")
UNKNOWN_WORD, MARK = re.compile("[*@]"), re.compile("[*@#]")
MOST_UNKNOWN = 1  # it stays in English, which the encoder reads too
MOST_OF_A_KIND = 8000


def translated(examples: Sequence[Example], noisy: frozenset[str], seed: int) -> Iterator[Example]:
    """Harmless posts go too, or a clumsy translation would itself be a sign of harm."""
    posts = [
        example
        for example in examples
        if (example.origin, example.language, example.labels.get(PROFANITY)) == (Origin.POST, "en", 0)
        and example.source not in noisy
        and TIDY.fullmatch(example.text)
    ]
    random.Random(seed).shuffle(posts)
    chosen = [
        post
        for kind in (HATE, VIOLENCE, "tricky")
        for post in [post for post in posts if post.kind == kind][:MOST_OF_A_KIND]
    ]
    spanish = _translate(chosen, "eng-spa", "es")
    yield from spanish
    yield from _translate(spanish, "spa-ita", "it")
    yield from _translate(spanish, "es-fr", "fr")


def _translate(examples: list[Example], pair: str, language: str) -> list[Example]:
    if not shutil.which("apertium"):
        raise PoesiaError(f"Translating needs Apertium: apt install {PACKAGES}")
    # The full stop keeps Apertium from moving words from one line to the next.
    text = "".join(f"{example.text.rstrip('.')} .\n\n" for example in examples)
    done = subprocess.run(["apertium", pair], input=text, capture_output=True, encoding="utf-8")
    lines = done.stdout.replace("partorisca", "per").split("\n\n")[:-1]  # it takes "para" for a verb
    if done.returncode or len(lines) != len(examples):
        raise PoesiaError(f"Apertium could not translate {pair}. It needs {PACKAGES}. {done.stderr[:200]}")
    return [
        replace(
            example,
            text=" ".join(MARK.sub("", line).split()).rstrip(" ."),
            language=language,
            origin=Origin.TRANSLATED,
        )
        for example, line in zip(examples, lines, strict=True)
        if len(UNKNOWN_WORD.findall(line)) <= MOST_UNKNOWN
    ]
