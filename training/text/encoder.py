"""A BERT or RoBERTa encoder in PyTorch, with an output for each thing that it scores, and its export."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from poesia.models.text.heavy import MOST_TOKENS
from poesia.models.text.outputs import OUTPUTS

MINI_LM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_HEADS, NARROWEST_HEAD = 12, 32
WORDS, PLACES = "embeddings.word_embeddings.weight", "embeddings.position_embeddings.weight"
type Weights = dict[str, Tensor]


def pretrained(name: str, kept_tokens: list[int]) -> Weights:
    """From Hugging Face, under BERT's names, with only the tokens and places that are used."""
    saved = load_file(hf_hub_download(name, "model.safetensors"))
    weights = {key.removeprefix("roberta."): value for key, value in saved.items()}
    first = 0 if WORDS in saved else 2  # RoBERTa counts places from 2
    return weights | {WORDS: weights[WORDS][kept_tokens], PLACES: weights[PLACES][first:][:MOST_TOKENS]}


def untrained(words: Tensor, layers: int) -> Weights:
    """For an encoder as wide as these vectors of its tokens, with nothing else learned."""
    width = words.shape[1]
    weights = {WORDS: words, PLACES: 0.3 * words.std() * torch.randn(MOST_TOKENS, width)}
    weights["embeddings.token_type_embeddings.weight"] = torch.zeros(1, width)
    modules: dict[str, nn.Module] = {"embeddings.LayerNorm": nn.LayerNorm(width)}
    for name in (f"encoder.layer.{number}" for number in range(layers)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            modules[f"{name}.attention.{part}"] = nn.Linear(width, width)
        modules[f"{name}.intermediate.dense"] = nn.Linear(width, 4 * width)
        modules[f"{name}.output.dense"] = nn.Linear(4 * width, width)
        for part in ("attention.output", "output"):
            modules[f"{name}.{part}.LayerNorm"] = nn.LayerNorm(width)
    for name, module in modules.items():
        weights |= module.state_dict(prefix=f"{name}.")
    return weights


def _has_bfloat16() -> bool:
    return bool(torch.cpu._is_avx512_bf16_supported())


def _linear(weights: Weights, *names: str) -> nn.Linear:
    state = {part: torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")}
    linear = nn.Linear(state["weight"].shape[1], state["weight"].shape[0])
    linear.load_state_dict(state)
    return linear


def _norm(weights: Weights, name: str) -> nn.LayerNorm:
    state = {part: weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")}
    norm = nn.LayerNorm(len(state["bias"]), eps=1e-12)
    norm.load_state_dict(state)
    return norm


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

    def forward(self, states: Tensor, mask: Tensor | None = None) -> Tensor:
        count = min(MOST_HEADS, self.gather.in_features // NARROWEST_HEAD)
        shape = states.shape[0], -1, 3 * count, self.gather.in_features // count
        heads = self.attend(states).reshape(shape).transpose(1, 2)
        attended = functional.scaled_dot_product_attention(*heads.split(count, dim=1), attn_mask=mask)
        states = self.first_norm(states + self.gather(attended.transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Encoder(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, weights: Weights, layers: int) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(weights[WORDS].clone())
        self.places = nn.Parameter(weights[PLACES] + weights["embeddings.token_type_embeddings.weight"][0])
        self.norm = _norm(weights, "embeddings")
        self.layers = nn.ModuleList(Layer(weights, number) for number in range(layers))
        self.head = nn.Linear(self.places.shape[1], len(OUTPUTS))
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, -3)

    def forward(self, tokens: Tensor) -> Tensor:
        """The logits of passages of one length, as they are served."""
        states = self.norm(self.words(tokens) + self.places[: tokens.shape[1]])
        for layer in self.layers:
            states = layer(states)
        return self.head(states.mean(dim=1))

    def packed(self, tokens: Tensor, places: Tensor, owners: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the vectors of passages that share rows. Padding is owned by one past the last."""
        with torch.autocast(tokens.device.type, torch.bfloat16, enabled=tokens.is_cuda or _has_bfloat16()):
            states = self.norm(self.words(tokens) + functional.embedding(places, self.places))
            states = functional.dropout(states, 0.05, self.training)
            mask = owners[:, None, :, None] == owners[:, None, None, :]
            for layer in self.layers:
                states = layer(states, mask)
        sums = torch.zeros((len(sizes) + 1, states.shape[2]), device=tokens.device)
        vectors = sums.index_add(0, owners.flatten(), states.flatten(0, 1).float())[:-1] / sizes[:, None]
        return self.head(vectors), vectors


def imported(file: Path, layers: int) -> Encoder:
    """The inverse of `export`, but for rounding."""
    graph = onnx.load(file).graph
    saved = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}

    def exact(quantised: str) -> Tensor:
        name = quantised.removesuffix("_quantized")
        return (saved[quantised].float() - saved[f"{name}_zero_point"].float()) * saved[f"{name}_scale"]

    state = saved | {"words.weight": exact("words.weight_quantized")}
    for node in graph.node:
        if node.op_type == "MatMulInteger":  # named after its module, as /layers.0/attend/MatMul_quant
            state[".".join([*node.name.split("/")[1:-1], "weight"])] = exact(node.input[1]).T
    model = Encoder(untrained(state["words.weight"], layers), layers)
    model.load_state_dict({name: state[name] for name in model.state_dict()})
    return model


def export(model: Encoder, file: Path) -> None:
    """As int8 ONNX that names its outputs."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact = Path(folder) / "exact.onnx"
        torch.onnx.export(
            model.cpu().eval(),
            (torch.zeros((2, 8), dtype=torch.int64),),
            exact,
            input_names=["tokens"],
            output_names=["logits"],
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
    quantised = onnx.load(file)
    onnx.helper.set_model_props(quantised, {"outputs": " ".join(OUTPUTS)})
    onnx.save(quantised, file)
