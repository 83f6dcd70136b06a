"""The encoders' subword tokenizers: SentencePiece models, kept in Hugging Face's `tokenizer.json`."""

import base64
import json
from functools import cache
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

TOKENIZER_FILE = "tokenizer.json"
CONTROL, UNKNOWN = ModelProto.SentencePiece.CONTROL, ModelProto.SentencePiece.UNKNOWN
SPECIAL = {"<s>": CONTROL, "<pad>": CONTROL, "</s>": CONTROL, "<unk>": UNKNOWN}


def load_tokenizer(file: Path) -> SentencePieceProcessor:
    """Its `encode` gives the numbers of the tokens, between those of the start and the end."""
    return _loaded(file.read_bytes())


@cache
def _loaded(definition: bytes) -> SentencePieceProcessor:
    """Hugging Face's own library would hold four times the memory."""
    saved, model = json.loads(definition), ModelProto()
    for piece, score in saved["model"]["vocab"]:
        model.pieces.add(piece=piece, score=score, type=SPECIAL.get(piece))
    normalizer = saved["normalizer"].get("normalizers", [saved["normalizer"]])[0]
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(normalizer["precompiled_charsmap"])
    return SentencePieceProcessor(model_proto=model.SerializeToString(), add_bos=True, add_eos=True)
