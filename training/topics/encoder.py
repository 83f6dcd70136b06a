"""Shrinks the pretrained encoder from 214 MB to what can be shipped. Nothing in it is retrained."""

import json
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn

from poesia.models.text.tokens import TOKENIZER_FILE, load_tokenizer
from poesia.models.topics.encoder import LAYERS_FILE, MOST_TOKENS, WIDTH, WORDS_FILE
from poesia.training.text.encoder import Layer, Weights
from poesia.training.text.vocabulary import LATIN, SPECIAL

PRETRAINED = "ibm-granite/granite-embedding-107m-multilingual"
LAYERS = 6
FIRST_PLACE = 2  # XLM-RoBERTa numbers positions from here
VOCABULARY = 52_000
STEPS = 15  # either side of zero, so that a word's numbers compress to about four bits each


class Layers(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        places = weights["embeddings.position_embeddings.weight"][FIRST_PLACE:][:MOST_TOKENS]
        self.places = nn.Parameter(places + weights["embeddings.token_type_embeddings.weight"][0])
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.norm.load_state_dict(
            {part: weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")}
        )
        self.layers = nn.Sequential(*(Layer(weights, number) for number in range(LAYERS)))

    def forward(self, words: Tensor) -> Tensor:
        return self.layers(self.norm(words + self.places[: words.shape[1]]))


def shrink_encoder(texts: Iterable[str], folder: Path) -> None:
    """`texts` choose the vocabulary."""
    torch.set_num_threads(1)
    stored = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
    weights = {name: tensor.float() for name, tensor in stored.items()}
    kept = _prune(Path(hf_hub_download(PRETRAINED, TOKENIZER_FILE)), texts, folder / TOKENIZER_FILE)
    words = weights["embeddings.word_embeddings.weight"][kept].numpy()
    step_sizes = np.abs(words).max(axis=1, keepdims=True) / STEPS + np.float32(1e-9)
    steps = np.round(words / step_sizes).astype(np.int8)
    np.savez_compressed(folder / WORDS_FILE, steps=steps, step_sizes=step_sizes)
    _export(Layers(weights).eval(), folder / LAYERS_FILE)


def _prune(original: Path, texts: Iterable[str], out: Path) -> list[int]:
    """Unlike the filter's vocabulary, this one keeps capitals: names say much about a topic."""
    tokenizer = load_tokenizer(original)
    used = Counter(token for text in texts for token in tokenizer.encode(text))
    definition = json.loads(original.read_text("utf-8"))
    pieces = definition["model"]["vocab"][:-1]  # the last is <mask>

    def worth(number: int) -> tuple[bool, int, float]:
        piece, log_probability = pieces[number]
        return bool(LATIN.fullmatch(piece)), used[number], log_probability

    best = sorted(range(SPECIAL, len(pieces)), key=worth, reverse=True)[: VOCABULARY - SPECIAL]
    kept = [*range(SPECIAL), *sorted(best)]
    definition["model"]["vocab"] = [[pieces[number][0], round(pieces[number][1], 3)] for number in kept]
    definition["added_tokens"] = []
    out.write_text(json.dumps(definition, ensure_ascii=False, separators=(",", ":")), "utf-8")
    return kept


def _export(layers: Layers, file: Path) -> None:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, example = Path(folder) / "exact.onnx", (torch.zeros((1, 8, WIDTH)),)
        axes = {"words": {1: "length"}}
        torch.onnx.export(layers, example, exact, input_names=["words"], dynamic_axes=axes, dynamo=False)
        quantize_dynamic(
            exact, file, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
