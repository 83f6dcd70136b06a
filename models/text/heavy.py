"""The fine-tuned multilingual encoder, as int8 ONNX."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from poesia.models.text.lexicon import Lexicon
from poesia.models.text.tokens import TOKENIZER_FILE, load_tokenizer

HEAVY_FILE = "heavy.onnx"
MOST_TOKENS = 80
LETTERS = re.compile(r"[^\W\d_]+")


def open_session(file: Path, without: Sequence[str] = ()) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"], disabled_optimizers=without)


class Encoding:
    """From plain, lower-case text to the tokens that the encoder reads."""

    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        self._tokenizer = load_tokenizer(folder / TOKENIZER_FILE)
        self._list_of = lexicon.list_of

    def tokens(self, text: str) -> list[int]:
        if any(self._list_of(word) in ("explicit", "sexual") for word in LETTERS.findall(text)):
            # Unseen, words for young people cannot make sexual text look safe.
            text = LETTERS.sub(lambda word: "" if self._list_of(word[0]) == "youth" else word[0], text)
        *tokens, end = self._tokenizer.encode(text).ids
        return [*tokens[: MOST_TOKENS - 1], end]


class HeavyModel:
    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        self.encoding = Encoding(folder, lexicon)
        self._session = open_session(folder / HEAVY_FILE, without=["SkipLayerNormFusion"])  # slower fused

    def logits(self, tokens: tuple[int, ...]) -> NDArray[np.float32]:
        """By category. One passage a run: in a batch, quantisation would let passages sway each other."""
        logits: NDArray[np.float32] = self._session.run(["logits"], {"tokens": np.array([tokens])})[0][0]
        return logits

    def meanings(self, tokens: NDArray[np.int64]) -> NDArray[np.float32]:
        """A vector for each row of tokens."""
        meanings: NDArray[np.float32] = self._session.run(["meaning"], {"tokens": tokens})[0]
        return meanings
