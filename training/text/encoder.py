"""The pretrained BERT encoder in PyTorch, and its export. Batches are of one length, so nothing is masked."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from poesia.models.text.files import OUTPUTS
from poesia.models.text.heavy import MOST_TOKENS

WIDTH, HEADS = 384, 12
type Weights = dict[str, Tensor]


def _linear(weights: Weights, *names: str) -> nn.Linear:
    state = {part: torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")}
    linear = nn.Linear(state["weight"].shape[1], state["weight"].shape[0])
    linear.load_state_dict(state)
    return linear


def _norm(weights: Weights, name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(WIDTH, eps=1e-12)
    norm.load_state_dict({part: weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")})
    return norm


class Embedding(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, weights: Weights, kept_tokens: list[int]) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(weights["embeddings.word_embeddings.weight"][kept_tokens])
        places = weights["embeddings.position_embeddings.weight"][:MOST_TOKENS]
        self.places = nn.Parameter(places + weights["embeddings.token_type_embeddings.weight"][0])
        self.norm = _norm(weights, "embeddings")

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(self.words(tokens) + self.places[: tokens.shape[1]])


class Layer(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, weights: Weights, number: int) -> None:
        super().__init__()
        name = f"encoder.layer.{number}"
        self.attend = _linear(
            weights, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        self.gather = _linear(weights, f"{name}.attention.output.dense")
        self.widen = _linear(weights, f"{name}.intermediate.dense")
        self.narrow = _linear(weights, f"{name}.output.dense")
        self.first_norm = _norm(weights, f"{name}.attention.output")
        self.second_norm = _norm(weights, f"{name}.output")

    def forward(self, states: Tensor) -> Tensor:
        heads = self.attend(states).reshape(states.shape[0], -1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        attended = functional.scaled_dot_product_attention(*heads.split(HEADS, dim=1))
        states = self.first_norm(states + self.gather(attended.transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Head(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(WIDTH, len(OUTPUTS))
        nn.init.constant_(self.linear.bias, -1.5)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        meaning = states.mean(dim=1)
        return self.linear(meaning), meaning


def export(model: nn.Module, outputs: list[str], file: Path) -> None:
    """As int8 ONNX."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact = Path(folder) / "exact.onnx"
        torch.onnx.export(
            model,
            (torch.zeros((2, 8), dtype=torch.int64),),
            exact,
            input_names=["tokens"],
            output_names=outputs,
            dynamic_axes={"tokens": {0: "passages", 1: "length"}},
            dynamo=False,
        )
        # Seven bits: with eight, processors without VNNI overflow.
        quantize_dynamic(
            exact,
            file,
            ["MatMul", "Gather"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
