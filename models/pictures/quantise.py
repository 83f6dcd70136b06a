"""Rewrites NudeNet's network for speed: `python -m poesia.models.pictures.quantise SOURCE EXACT FAST`.

It runs at every start, because nothing derived from those weights may be shipped, and in a process of its
own, so that `onnx` does not stay in memory. onnxruntime's own quantiser takes three times as long.

Both results give each class's highest logit and no boxes. EXACT computes what SOURCE does, and FAST
nearly so, in eight bits.
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from poesia.models.pictures.network import Tensor, open_session

INPUT, OUTPUT = "images", "logits"
CLASS_LAYERS = [f"/model.22/cv3.{level}/cv3.{level}.2/Conv_output_0" for level in range(3)]
LAST_IN_FLOAT = "/model.2/cv1/act/Mul_output_0"  # until here, values range too widely for eight bits
SAMPLES = ("sklearn/datasets/images/china.jpg", "sklearn/datasets/images/flower.jpg")
SAMPLE_SIZE = (256, 160)
HEADROOM = 2  # other pictures excite the layers more than the samples do
SILU_FLOOR = -8  # the activation makes anything lower zero, so no precision is spent on it
LARGEST_WEIGHT = 63  # with 127, sums overflow on processors without VNNI
LONGEST_SIDE = 1024  # of any layer
CONTRIBUTED = "com.microsoft"  # the domain of onnxruntime's own operators
KEEPING_SCALE = ("MaxPool", "Resize", "Split")


def without_boxes(source: ModelProto) -> ModelProto:
    """Keeps only the layers that the classes depend on. Where a thing is in the picture does not matter."""
    nodes = [
        *source.graph.node,
        *(helper.make_node("ReduceMax", [x], [f"{x}/max"], axes=[2, 3], keepdims=0) for x in CLASS_LAYERS),
        helper.make_node("Max", [f"{x}/max" for x in CLASS_LAYERS], [OUTPUT]),
    ]
    return _model(source, nodes, list(source.graph.initializer))


def quantised(exact: ModelProto) -> ModelProto:
    """All but the first layers and the last in eight bits."""
    ranges = _ranges(exact)
    for node in reversed(exact.graph.node):  # parts that share a scale are joined by plain copying
        if node.op_type in ("Concat", *KEEPING_SCALE) and node.output[0] in ranges:
            ranges |= dict.fromkeys(node.input, ranges[node.output[0]])
    graph = Quantiser(exact.graph, ranges)
    for node in exact.graph.node:
        graph.add(node)
    return _model(exact, graph.nodes, graph.constants)


class Quantiser:
    """Builds the eight-bit graph, a node at a time. A byte `b` stands for `(b - zero) * scale`."""

    def __init__(self, graph: GraphProto, ranges: dict[str, tuple[float, float]]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants = list(graph.initializer)
        self._weights = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._ranges = ranges
        self._scales: dict[str, float] = {}
        self._coding: dict[str, list[str]] = {}  # by tensor, the names of its scale and its zero

    def add(self, node: NodeProto) -> None:
        inputs, output = list(node.input), node.output[0]
        if output in CLASS_LAYERS:
            self._copy(node, "Conv", [self._decoded(inputs[0]), *inputs[1:]])
        elif output != LAST_IN_FLOAT and not any(name in self._coding for name in inputs):
            self.nodes.append(node)
        elif node.op_type == "Conv":
            low, high = self._ranges[output]
            self._convolve(node, self._code(output, max(low, SILU_FLOOR), high))
        elif node.op_type == "Mul":
            self._activate(inputs[0], output)
        elif node.op_type in ("Add", "Concat"):
            result = self._code(output, *self._ranges[output])
            given = [part for name in inputs for part in self._coded(name)]
            ordered = result + given if node.op_type == "Concat" else given + result
            self._copy(node, f"QLinear{node.op_type}", ordered, CONTRIBUTED)
        elif node.op_type in KEEPING_SCALE:
            self.nodes += self._doubled(inputs[0], output) if node.op_type == "Resize" else [node]
            for name in node.output:
                self._scales[name], self._coding[name] = self._scales[inputs[0]], self._coding[inputs[0]]

    def _activate(self, source: str, output: str) -> None:
        """Replaces a Sigmoid and a Mul. As one step in floating point, they are faster than in bytes."""
        given = self._decoded(source) if source in self._coding else source
        coding, exact = self._code(output, *self._ranges[output]), f"{output}/float"
        self.nodes.append(helper.make_node("QuickGelu", [given], [exact], domain=CONTRIBUTED, alpha=1.0))
        self.nodes.append(helper.make_node("QuantizeLinear", [exact, *coding], [output]))

    def _doubled(self, source: str, output: str) -> list[NodeProto]:
        """Twice as high and wide, by copying whole pixels and rows. Resize would copy a byte at a time."""
        last = f"{output}/pixels"
        nodes = [helper.make_node("Transpose", [source], [last], perm=[0, 2, 3, 1])]
        halves = self._constant(np.arange(LONGEST_SIDE) // 2, np.int64)
        for axis in (2, 1):
            size, twice, places, doubled = (f"{output}/{axis}/{step}" for step in range(4))
            nodes += [
                helper.make_node("Shape", [last], [size], start=axis, end=axis + 1),
                helper.make_node("Add", [size, size], [twice]),
                helper.make_node("Slice", [halves, self._constant([0], np.int64), twice], [places]),
                helper.make_node("Gather", [last, places], [doubled], axis=axis),
            ]
            last = doubled
        return [*nodes, helper.make_node("Transpose", [last], [output], perm=[0, 3, 1, 2])]

    def _decoded(self, name: str) -> str:
        self.nodes.append(helper.make_node("DequantizeLinear", self._coded(name), [f"{name}/decoded"]))
        return f"{name}/decoded"

    def _convolve(self, node: NodeProto, result: list[str]) -> None:
        source, weights, bias = node.input[0], self._weights[node.input[1]], self._weights[node.input[2]]
        scales = np.abs(weights).max(axis=(1, 2, 3)).clip(min=1e-6) / LARGEST_WEIGHT
        kernel = [
            self._constant(np.round(weights / scales[:, None, None, None]), np.int8),
            self._constant(scales, np.float32),
            self._constant(np.zeros_like(scales), np.int8),
        ]
        offset = self._constant(np.round(bias / (scales * self._scales[source])), np.int32)
        self._copy(node, "QLinearConv", [*self._coded(source), *kernel, *result, offset])

    def _code(self, name: str, low: float, high: float) -> list[str]:
        self._scales[name] = scale = (high - low) / 255
        self._coding[name] = [
            self._constant(scale, np.float32),
            self._constant(round(-low / scale), np.uint8),
        ]
        return self._coding[name]

    def _coded(self, name: str) -> list[str]:
        return [name, *self._coding[name]]

    def _constant(self, value: ArrayLike, kind: type) -> str:
        name = f"constant/{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, kind), name))
        return name

    def _copy(self, node: NodeProto, operator: str, inputs: list[str], domain: str = "") -> None:
        self.nodes.append(helper.make_node(operator, inputs, node.output, domain=domain))
        self.nodes[-1].attribute.extend(node.attribute)


def _ranges(exact: ModelProto) -> dict[str, tuple[float, float]]:
    """The values that each layer may take, going by scikit-learn's sample photographs."""
    probe = ModelProto()
    probe.CopyFrom(exact)
    names = [node.output[0] for node in exact.graph.node if node.op_type in ("Conv", "Mul", "Add", "Concat")]
    probe.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    files = [str(distribution("scikit-learn").locate_file(sample)) for sample in SAMPLES]
    batch = cv2.dnn.blobFromImages([np.asarray(cv2.imread(file)) for file in files], 1 / 255, SAMPLE_SIZE)
    layers: list[Tensor] = open_session(probe.SerializeToString()).run(names, {INPUT: batch})
    return {
        name: (min(0, float(layer.min())) * HEADROOM, max(0, float(layer.max())) * HEADROOM)
        for name, layer in zip(names, layers, strict=True)
    }


def _model(source: ModelProto, nodes: list[NodeProto], constants: list[TensorProto]) -> ModelProto:
    """A model of those `nodes` and `constants` that the output needs, with the metadata of `source`."""
    needed, kept = {OUTPUT}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    output = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, None)
    graph = helper.make_graph(
        kept[::-1], "nudenet", source.graph.input, [output], [c for c in constants if c.name in needed]
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIBUTED, 1)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=source.ir_version)
    model.metadata_props.extend(source.metadata_props)
    return model


def main(source: Path, exact: Path, fast: Path) -> None:
    model = without_boxes(onnx.load(source))
    exact.write_bytes(model.SerializeToString())
    fast.write_bytes(quantised(model).SerializeToString())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
