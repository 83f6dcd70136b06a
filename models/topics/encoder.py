"""Text to a vector of its meaning, much the same in each of the four languages."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poesia.models.text.heavy import open_session
from poesia.models.text.tokens import TOKENIZER_FILE, load_tokenizer

LAYERS_FILE, WORDS_FILE = "layers.onnx", "words.npz"
WIDTH = 384
MOST_TOKENS = 160
MOST_CHARACTERS = 10 * MOST_TOKENS

type Vectors = NDArray[np.float32]


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, np.float32(1e-9))


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = load_tokenizer(folder / TOKENIZER_FILE)
        self._session = open_session(folder / LAYERS_FILE)
        with np.load(folder / WORDS_FILE) as words:
            self._steps, self._step_sizes = words["steps"], words["step_sizes"]

    def tokens(self, text: str) -> list[int]:
        plain = " ".join(text[:MOST_CHARACTERS].split()).encode(errors="replace")
        *tokens, end = self._tokenizer.encode(plain)
        return [*tokens[: MOST_TOKENS - 1], end]

    def encode(self, texts: Iterable[str]) -> Vectors:
        """One text a run: in a batch, quantisation would let texts sway each other."""
        meanings = [self._meaning(self.tokens(text)) for text in texts]
        return unit(np.array(meanings, np.float32).reshape(-1, WIDTH))

    def _meaning(self, tokens: list[int]) -> Vectors:
        words = self._steps[tokens] * self._step_sizes[tokens]
        meaning: Vectors = self._session.run(None, {"words": words[None]})[0][0, 0].copy()
        return meaning
