"""DINOv2-small as an ONNX graph, built from its published weights without torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

HEADS = 6
OPSET = 17  # Rockchip's converter reads up to 19.


def _bicubic_matrix(source: int, target: int) -> NDArray[np.float64]:
    """Resampling weights equal to torch's bicubic mode, which the model's own code uses."""
    a = -0.75
    matrix = np.zeros((target, source))
    for row in range(target):
        centre = (row + 0.5) * source / target - 0.5
        for tap in range(int(np.floor(centre)) - 1, int(np.floor(centre)) + 3):
            x = abs(centre - tap)
            weight = ((a + 2) * x - a - 3) * x * x + 1 if x <= 1 else a * (((x - 5) * x + 8) * x - 4)
            matrix[row, min(max(tap, 0), source - 1)] += weight
    return matrix


def _patch_positions(table: NDArray[Any], grid: int) -> NDArray[Any]:
    trained_grid = round(len(table) ** 0.5)
    resample = _bicubic_matrix(trained_grid, grid)
    square = table.reshape(trained_grid, trained_grid, -1)
    resized: NDArray[Any] = np.einsum("ay,bx,yxc->abc", resample, resample, square, optimize=True)
    return resized.reshape(1, grid * grid, -1)


class _Builder:
    def __init__(self, weights: dict[str, NDArray[Any]]) -> None:
        self.weights = weights
        self.width, _, self.patch, _ = weights["embeddings.patch_embeddings.projection.weight"].shape
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(shape, np.int64))

    def parameters(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: str, name: str, scale: Any = 1.0) -> str:
        """A constant `scale` on the output is folded into the weights."""
        weight, bias = self.parameters(name)
        return self.op("Add", self.op("MatMul", x, self.constant(weight.T * scale)), self.constant(bias * scale))

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *map(self.constant, self.parameters(name)), epsilon=1e-6)

    def gelu(self, x: str) -> str:
        erf = self.op("Erf", self.op("Div", x, self.constant(2**0.5)))
        return self.op("Mul", self.op("Mul", x, self.op("Add", erf, self.constant(1))), self.constant(0.5))

    def embed(self, pixels: str, grid: int) -> str:
        projection = map(self.constant, self.parameters("embeddings.patch_embeddings.projection"))
        patches = self.op(
            "Conv", pixels, *projection, strides=[self.patch, self.patch], kernel_shape=[self.patch, self.patch]
        )
        patches = self.op("Transpose", self.reshape(patches, 1, self.width, grid * grid), perm=[0, 2, 1])
        positions = self.weights["embeddings.position_embeddings"][0]
        patches = self.op("Add", patches, self.constant(_patch_positions(positions[1:], grid)))
        whole = self.constant(self.weights["embeddings.cls_token"] + positions[0])
        return self.op("Concat", whole, patches, axis=1)

    def block(self, x: str, name: str) -> str:
        normed = self.norm(x, f"{name}.norm1")

        def split_heads(part: str, order: list[int], scale: float = 1.0) -> str:
            projected = self.linear(normed, f"{name}.attention.attention.{part}", scale)
            return self.op("Transpose", self.reshape(projected, 1, -1, HEADS, self.width // HEADS), perm=order)

        query = split_heads("query", [0, 2, 1, 3], (self.width // HEADS) ** -0.5)
        attention = self.op("Softmax", self.op("MatMul", query, split_heads("key", [0, 2, 3, 1])), axis=-1)
        mixed = self.op("MatMul", attention, split_heads("value", [0, 2, 1, 3]))
        mixed = self.reshape(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), 1, -1, self.width)
        first_scale, second_scale = (self.weights[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2))
        x = self.op("Add", x, self.linear(mixed, f"{name}.attention.output.dense", first_scale))
        hidden = self.gelu(self.linear(self.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.op("Add", x, self.linear(hidden, f"{name}.mlp.fc2", second_scale))


def build_graph(weights: dict[str, NDArray[Any]], side: int, layers: tuple[int, ...]) -> ModelProto:
    builder = _Builder(weights)
    grid = side // builder.patch
    x = builder.embed("pixels", grid)
    taps = []
    for layer in range(1, max(layers) + 1):
        x = builder.block(x, f"encoder.layer.{layer - 1}")
        if layer in layers:
            taps.append(builder.norm(x, "layernorm"))
    builder.nodes.append(helper.make_node("Concat", taps, ["tokens"], axis=2))
    graph = helper.make_graph(
        builder.nodes,
        "dinov2-small",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, side, side])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, grid * grid + 1, builder.width * len(layers)])],
        builder.constants,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=8)
