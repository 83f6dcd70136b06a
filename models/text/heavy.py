"""The distilled multilingual encoder and its small, quick copy, as int8 ONNX."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from poesia.models.text.files import made_by_an_earlier_release
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.tokens import TOKENIZER_FILE, load_tokenizer

HEAVY_FILE, QUICK_FILE = "heavy.onnx", "quick.onnx"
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
        self._list_of, self._school_words = lexicon.list_of, lexicon.school_words

    def tokens(self, text: str) -> list[int]:
        lists = set(map(self._list_of, LETTERS.findall(text)))
        if "explicit" in lists:
            text = LETTERS.sub(lambda word: "" if word[0] in self._school_words else word[0], text)
        if lists & {"explicit", "sexual"}:
            # Unseen, words for young people cannot make sexual text look safe.
            text = LETTERS.sub(lambda word: "" if self._list_of(word[0]) == "youth" else word[0], text)
        *tokens, end = self._tokenizer.encode(text.encode(errors="replace"))
        return [*tokens[: MOST_TOKENS - 1], end]


class HeavyModel:
    def __init__(self, folder: Path, lexicon: Lexicon, file: str = HEAVY_FILE) -> None:
        self.encoding = Encoding(folder, lexicon)
        self._session = open_session(folder / file, without=["SkipLayerNormFusion"])  # slower fused
        self.outputs: list[str] = self._session.get_modelmeta().custom_metadata_map.get("outputs", "").split()
        if not self.outputs:
            raise made_by_an_earlier_release(folder)

    def logits(self, tokens: tuple[int, ...]) -> NDArray[np.float32]:
        """By output. One passage a run: in a batch, quantisation would let passages sway each other."""
        logits: NDArray[np.float32] = self._session.run(["logits"], {"tokens": np.array([tokens])})[0][0]
        return logits
