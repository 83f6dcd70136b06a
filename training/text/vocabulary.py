"""Prunes the encoder's 250,000 tokens, which are four fifths of its size, to those worth shipping."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from poesia.models.text.tokens import load_tokenizer

SIZE = 60_000
SPECIAL = 4  # the first tokens: start, padding, end, unknown
LATIN = re.compile(r"[▁\x20-\xff\u0153\u2010-\u2027]+")
OTHER_SCRIPT_HANDICAP = 0.8  # in the tokenizer's log-probabilities


def prune(original: Path, texts: Iterable[str], out: Path) -> list[int]:
    """Keeps the tokens that `texts` use, then the commonest of all languages. Returns their old numbers."""
    tokenizer = load_tokenizer(original)
    used = Counter(token for text in texts for token in tokenizer.encode(text))
    definition = json.loads(original.read_text("utf-8"))
    vocabulary = definition["model"]["vocab"]

    def worth(number: int) -> tuple[bool, bool, float]:
        piece, log_probability = vocabulary[number]
        handicap = 0 if LATIN.fullmatch(piece) or len(piece) == 1 else OTHER_SCRIPT_HANDICAP
        return piece == piece.lower() and piece != "<mask>", used[number] >= 2, log_probability - handicap

    best = sorted(range(SPECIAL, len(vocabulary)), key=worth, reverse=True)[: SIZE - SPECIAL]
    kept = [*range(SPECIAL), *sorted(best)]
    definition["model"]["vocab"] = [
        [vocabulary[number][0], round(vocabulary[number][1], 3)] for number in kept
    ]
    definition |= {"added_tokens": [], "padding": None}
    out.write_text(json.dumps(definition, ensure_ascii=False, separators=(",", ":")), "utf-8")
    return kept
