"""`RoutedBert` as an int8 ONNX graph, built straight from its weights.

It differs from the plain model in three ways. Linear layers run on real tokens only, packed into one matrix.
Activations are quantised with a range per token, so no window affects another. Each path multiplies only its
own slice of the upper feed-forward weights.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from laya_core.model.batch import Floats
from laya_core.model.bundle import Tensors
from laya_core.model.config import ModelConfig

Value = str | NDArray[Any] | np.generic | list[int]

# Without VNNI, x86 sums pairs of uint8 x int8 products in 16 bits; weights within 64 cannot overflow that.
_WEIGHT_RANGE = 64
_GELU_ZERO, _GELU_MINIMUM = 16, -0.17


class _Graph:
    def __init__(self, weights: Tensors, config: ModelConfig) -> None:
        self.config = config
        self._weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._serial = itertools.count()

    def weight(self, name: str) -> Floats:
        return self._weights[name].astype(np.float32)

    def stored(self, name: str) -> NDArray[Any]:
        return self._weights[name]

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{next(self._serial)}"))
        return self.constants[-1].name

    def many(self, count: int, kind: str, *inputs: Value, **attributes: Any) -> list[str]:
        domain, _, kind = kind.rpartition(".")
        outputs = [f"{kind}{next(self._serial)}" for _ in range(count)]
        self.nodes.append(
            helper.make_node(kind, [self._name(value) for value in inputs], outputs, domain=domain, **attributes)
        )
        return outputs

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.many(1, kind, *inputs, **attributes)[0]

    def branch(self, build: Callable[[], str]) -> GraphProto:
        """The nodes that `build` adds, as a branch of an If."""
        outer, self.nodes, self.constants = (self.nodes, self.constants), [], []
        result = helper.make_tensor_value_info(build(), TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, result.name, [], [result], self.constants)
        self.nodes, self.constants = outer
        return graph

    def quantise(self, rows: str, *, after_gelu: bool = False) -> tuple[str, str, int]:
        """The rows in uint8, the step of each, and the zero point."""
        if after_gelu:
            zero = _GELU_ZERO
            top = self.op("Mul", self.op("ReduceMax", rows, [1]), np.float32(1 / (255 - zero)))
            step = self.op("Max", top, np.float32(-_GELU_MINIMUM / zero))
        else:
            zero = 128
            top = self.op(
                "Max",
                self.op("ReduceMax", rows, [1]),
                self.op("Neg", self.op("ReduceMin", rows, [1])),
                np.float32(1e-6),
            )
            step = self.op("Mul", top, np.float32(1 / 127))
        steps = self.op("Reshape", step, [-1])
        zeros = self.op("Expand", np.uint8(zero), self.op("Shape", steps))
        return self.op("QuantizeLinear", rows, steps, zeros, axis=0), step, zero

    def multiply(self, rows: str, zero: int, weight: Floats) -> str:
        """Quantised rows times a (outputs, inputs) weight, still to be scaled by the rows' steps."""
        steps = np.maximum(np.abs(weight).max(1), 1e-8) / _WEIGHT_RANGE
        integers = np.rint(weight / steps[:, None]).astype(np.int8).T
        return self.op("com.microsoft.MatMulIntegerToFloat", rows, integers, np.float32(1), steps, np.uint8(zero))

    def project(self, quantised: tuple[str, str, int], weight: Floats) -> str:
        rows, step, zero = quantised
        return self.op("Mul", self.multiply(rows, zero, weight), step)

    def project_by_head(self, rows: str, weights: Floats) -> str:
        """`weights` is (heads, outputs, inputs). One product a head, since only matrices are packed ahead of time."""
        quantised, step, zero = self.quantise(rows)
        heads = self.many(len(weights), "Split", quantised, axis=1, num_outputs=len(weights))
        products = [self.multiply(head, zero, weight) for head, weight in zip(heads, weights, strict=True)]
        return self.op("Mul", self.op("Concat", *products, axis=1), step)

    def exact(self, rows: str, name: str) -> str:
        return self.op("Add", self.op("MatMul", rows, self.weight(f"{name}.weight").T), self.weight(f"{name}.bias"))

    def add_norm(self, residual: str, update: str, norm: str, bias: Floats) -> str:
        gain, shift = self.weight(f"{norm}.weight"), self.weight(f"{norm}.bias")
        total = self.op("Add", self.op("Add", update, bias), residual)
        return self.op("LayerNormalization", total, gain, shift, epsilon=self.config.norm_epsilon)

    def mix(self, residual: str, attended: str, layer: str) -> str:
        # The value's bias passes through attention unchanged, so it joins the bias here.
        weight = self.weight(f"{layer}.mix.weight")
        bias = self.weight(f"{layer}.mix.bias") + weight @ self.weight(f"{layer}.value.bias")
        return self.add_norm(residual, self.project(self.quantise(attended), weight), f"{layer}.attention_norm", bias)

    def feed_forward(self, rows: str, layer: str, neurons: NDArray[Any] | slice = slice(None)) -> str:
        hidden = self.project(self.quantise(rows), self.weight(f"{layer}.expand.weight")[neurons])
        hidden = self.op("com.microsoft.BiasGelu", hidden, self.weight(f"{layer}.expand.bias")[neurons])
        return self.project(self.quantise(hidden, after_gelu=True), self.weight(f"{layer}.contract.weight")[:, neurons])

    def finish_layer(self, rows: str, update: str, layer: str) -> str:
        return self.add_norm(rows, update, f"{layer}.output_norm", self.weight(f"{layer}.contract.bias"))


def _trunk(g: _Graph) -> tuple[str, str, str]:
    """The packed states (N, W), each padded position's row in them (B, L), and the padding mask (B, L)."""
    config = g.config
    mask = g.op("Cast", g.op("Sign", "ids"), to=TensorProto.INT32)
    flat = g.op("Reshape", mask, [-1])
    real = g.op("Reshape", g.op("NonZero", flat), [-1])
    slots = g.op("Reshape", g.op("Sub", g.op("CumSum", flat, np.int64(0)), np.int32(1)), g.op("Shape", "ids"))

    def embed(table: str, rows: str) -> str:
        return g.op("Cast", g.op("Gather", g.stored(f"embeddings.{table}.weight"), rows), to=TensorProto.FLOAT)

    ids, segments = (g.op("Gather", g.op("Reshape", name, [-1]), real) for name in ("ids", "segments"))
    places = g.op(
        "Add", embed("segments", segments), embed("positions", g.op("Mod", real, g.op("Shape", "ids", start=1)))
    )
    states = g.add_norm(places, embed("pieces", ids), "embeddings.norm", np.zeros(config.width, np.float32))
    for depth, (n_heads, _) in enumerate(config.trunk_sizes):
        layer, rows = f"trunk.{depth}", g.quantise(states)
        query, key, value = (g.project(rows, g.weight(f"{layer}.{part}.weight")) for part in ("query", "key", "value"))
        query = g.op("Add", query, g.weight(f"{layer}.query.bias"))
        padded = [g.op("Gather", part, slots) for part in (query, key, value)]
        attended = g.op("com.microsoft.MultiHeadAttention", *padded, "", mask, num_heads=n_heads)
        states = g.mix(
            states, g.op("Gather", g.op("Reshape", attended, [-1, n_heads * config.head_width]), real), layer
        )
        states = g.finish_layer(states, g.feed_forward(states, layer), layer)
    return states, slots, mask


def _marker_attention(g: _Graph, markers: str, memory: str, hidden: str, layer: str) -> str:
    config = g.config
    by_head = (config.n_heads, config.width // config.n_heads, config.width)
    query = g.op(
        "Add", g.project(g.quantise(markers), g.weight(f"{layer}.query.weight")), g.weight(f"{layer}.query.bias")
    )
    keys = g.weight(f"{layer}.key.weight").reshape(by_head) * np.float32(by_head[1] ** -0.5)
    values = g.weight(f"{layer}.value.weight").reshape(by_head)

    folded = g.project_by_head(query, keys.transpose(0, 2, 1))
    # With the tokens as rows, threads share this product out by rows, so its sums run in one order in any batch.
    folded = g.op("Reshape", folded, [-1, config.n_heads, config.width])
    scores = g.op("Transpose", g.op("com.microsoft.FusedMatMul", memory, folded, transB=1), perm=[0, 2, 1])
    read = g.op("Flatten", g.op("MatMul", g.op("Softmax", g.op("Add", scores, hidden)), memory))
    return g.project_by_head(read, values)


def _path_heads(g: _Graph, markers: str, paths: str, name: str, n_outputs: int) -> str:
    own = g.op("Reshape", g.exact(markers, f"{name}.own"), [-1, g.config.n_paths, n_outputs])
    return g.op(
        "Add", g.exact(markers, f"{name}.shared"), g.op("GatherND", own, g.op("Unsqueeze", paths, [1]), batch_dims=1)
    )


def _upper(g: _Graph, markers: str, routes: str, memory: str, hidden: str) -> str:
    on_path = [
        g.op("Reshape", g.op("NonZero", g.op("Equal", routes, np.int64(path))), [-1])
        for path in range(g.config.n_paths)
    ]
    taken = [g.op("Greater", g.op("Size", rows), np.int64(0)) for rows in on_path]
    order = g.op("Concat", *on_path, axis=0)
    back = g.many(2, "TopK", order, g.op("Shape", order), largest=0)[1]
    for depth in range(g.config.n_upper_layers):
        layer = f"upper.{depth}"
        markers = g.mix(markers, _marker_attention(g, markers, memory, hidden, layer), layer)
        updates = []
        for rows, is_taken, neurons in zip(on_path, taken, g.stored(f"{layer}.neurons"), strict=True):
            own = g.op("Gather", markers, rows)
            run = g.branch(partial(g.feed_forward, own, layer, neurons))
            updates.append(g.op("If", is_taken, then_branch=run, else_branch=g.branch(partial(g.op, "Identity", own))))
        markers = g.finish_layer(markers, g.op("Gather", g.op("Concat", *updates, axis=0), back), layer)
    return markers


def build_graph(weights: Tensors, config: ModelConfig) -> ModelProto:
    """Takes a `Batch`. Gives paths (B,), types (B, types), roles (Q, roles) and tags (B, L, tags)."""
    g = _Graph(weights, config)
    packed, slots, mask = _trunk(g)
    states = g.op("Gather", packed, slots)

    means = g.op("Squeeze", g.op("MatMul", g.op("Unsqueeze", "pooling", [1]), states), [1])
    guess = g.exact(g.op("Concat", g.op("Gather", states, np.int64(0), axis=1), means, axis=1), "router.guess")
    members = np.eye(config.n_paths, dtype=np.float32)[config.path_of_type]
    paths = g.op("ArgMax", g.op("MatMul", g.op("Softmax", guess), members), axis=1, keepdims=0)

    places = g.op("Concat", g.op("Unsqueeze", "query_rows", [1]), g.op("Unsqueeze", "query_columns", [1]), axis=1)
    markers = g.op(
        "Mul", g.op("Add", g.op("GatherND", states, places), g.op("Gather", means, "query_rows")), np.float32(0.5)
    )
    routes, memory, visible = (g.op("Gather", whole, "query_rows") for whole in (paths, states, mask))
    hidden = g.op("Unsqueeze", g.op("Gather", np.array([-np.inf, 0], np.float32), visible), [1])
    markers = _upper(g, markers, routes, memory, hidden)

    exits = g.op("Slice", markers, [0], g.op("Shape", paths))
    tag_hidden = g.project(g.quantise(packed), g.weight("tag_hidden.weight"))
    outputs = {
        paths: TensorProto.INT64,
        g.op("Add", _path_heads(g, exits, paths, "type_heads", config.n_types), guess): TensorProto.FLOAT,
        _path_heads(g, markers, routes, "role_heads", config.n_roles): TensorProto.FLOAT,
        g.op(
            "Gather",
            g.exact(g.op("com.microsoft.BiasGelu", tag_hidden, g.weight("tag_hidden.bias")), "tag_head"),
            slots,
        ): TensorProto.FLOAT,
    }
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["B", "L"]),
        helper.make_tensor_value_info("segments", TensorProto.INT64, ["B", "L"]),
        helper.make_tensor_value_info("pooling", TensorProto.FLOAT, ["B", "L"]),
        helper.make_tensor_value_info("query_rows", TensorProto.INT64, ["Q"]),
        helper.make_tensor_value_info("query_columns", TensorProto.INT64, ["Q"]),
    ]
    results = [helper.make_tensor_value_info(name, kind, None) for name, kind in outputs.items()]
    graph = helper.make_graph(g.nodes, "routed_bert", inputs, results, g.constants)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)], ir_version=10
    )
