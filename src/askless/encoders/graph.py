"""Build the ONNX graph of a range of a checkpoint's layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from askless.encoders.checkpoint import Checkpoint

_FUSED_DOMAIN = "com.microsoft"
_OPSET_VERSION = 21
_IR_VERSION = 10
_ACTIVATION_LIMIT = 127
_ACTIVATION_ZERO_POINT = np.uint8(128)
_WEIGHT_LIMIT = 64
"""Without VNNI, x86 adds pairs of products in 16 bits. 2 * 255 * 64 doesn't saturate them."""
_MIN_MAGNITUDE = np.float32(1e-20)


def build_graph(
    checkpoint: Checkpoint, layers: range, output_layers: Sequence[int], *, quantize: bool = True
) -> bytes:
    """Return a serialised ONNX model that applies `layers` to a batch of equal-length texts.

    Parameters
    ----------
    checkpoint : Checkpoint
    layers : range
        The indices of consecutive layers. The input `hidden` has shape (texts, length, hidden
        size). It is the previous layer's output, or, if the range starts at 0, the sum of the
        word and position embeddings. MPNet also takes `attention_bias`, of shape (1, heads,
        length, length), unless the range is empty.
    output_layers : Sequence[int]
        For each output, the number of the model's layers that precede it.
    quantize : bool, default True
        Whether matrix products use 8-bit integers. Weights are scaled per output and
        activations per token, so a text's outputs don't depend on the rest of its batch.

    Returns
    -------
    bytes
    """
    builder = _GraphBuilder(checkpoint, quantize)
    shape = [None, None, checkpoint.config.hidden_size]
    inputs = [helper.make_tensor_value_info("hidden", TensorProto.FLOAT, shape)]
    if layers and "relative_bias" in checkpoint.weights:
        inputs.append(helper.make_tensor_value_info("attention_bias", TensorProto.FLOAT, None))
    hidden = builder.add_norm("hidden", "embeddings.norm") if layers.start == 0 else "hidden"
    states = {layers.start: hidden}
    for index in layers:
        states[index + 1] = builder.add_layer(states[index], f"layers.{index}")
    names = [builder.add_node("Identity", states[count]) for count in output_layers]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    graph = helper.make_graph(builder.nodes, "encoder", inputs, outputs, builder.initializers)
    opsets = [helper.make_opsetid("", _OPSET_VERSION), helper.make_opsetid(_FUSED_DOMAIN, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    return model.SerializeToString()


class _GraphBuilder:
    """Accumulates nodes and constants. Each method returns the name of its result."""

    def __init__(self, checkpoint: Checkpoint, quantize: bool) -> None:
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self._config = checkpoint.config
        self._weights = checkpoint.weights
        self._quantize = quantize

    def add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_norm(self, hidden: str, module: str) -> str:
        scale, bias = self._add_weight(f"{module}.scale"), self._add_weight(f"{module}.bias")
        epsilon = self._config.layer_norm_epsilon
        return self.add_node("LayerNormalization", hidden, scale, bias, epsilon=epsilon)

    def add_layer(self, hidden: str, layer: str) -> str:
        context = self._add_attention(self._add_linear(hidden, f"{layer}.qkv"))
        update = self._add_linear(context, f"{layer}.attention_output")
        hidden = self.add_norm(self.add_node("Add", hidden, update), f"{layer}.attention_norm")
        expanded = self._add_activation(self._add_linear(hidden, f"{layer}.intermediate"))
        update = self._add_linear(expanded, f"{layer}.output")
        return self.add_norm(self.add_node("Add", hidden, update), f"{layer}.output_norm")

    def _add_constant(self, value: ArrayLike) -> str:
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _add_weight(self, name: str) -> str:
        return self._add_constant(self._weights[name])

    def _add_attention(self, projections: str) -> str:
        inputs = [f"{projections}_{part}" for part in ("query", "key", "value")]
        self.nodes.append(helper.make_node("Split", [projections], inputs, axis=2, num_outputs=3))
        if "relative_bias" in self._weights:
            inputs += ["", "", "attention_bias"]
        return self.add_node(
            "MultiHeadAttention", *inputs, domain=_FUSED_DOMAIN, num_heads=self._config.head_count
        )

    def _add_activation(self, hidden: str) -> str:
        if self._config.activation == "relu":
            return self.add_node("Relu", hidden)
        # The approximation takes half the time, and its error is below a quantisation step.
        is_exact = self._config.activation == "gelu" and not self._quantize
        return self.add_node("Gelu", hidden, approximate="none" if is_exact else "tanh")

    def _add_linear(self, hidden: str, module: str) -> str:
        if self._quantize:
            product = self._add_quantized_product(hidden, f"{module}.weight")
        else:
            product = self.add_node("MatMul", hidden, self._add_weight(f"{module}.weight"))
        return self.add_node("Add", product, self._add_weight(f"{module}.bias"))

    def _add_quantized_product(self, hidden: str, weight_name: str) -> str:
        node, constant = self.add_node, self._add_constant
        weight = self._weights[weight_name]
        weight_scales = np.maximum(np.abs(weight).max(axis=0), _MIN_MAGNITUDE) / _WEIGHT_LIMIT
        magnitudes = node("ReduceMax", node("Abs", hidden), constant(np.array([-1], np.int64)))
        magnitudes = node("Max", magnitudes, constant(_MIN_MAGNITUDE))
        scale = constant(np.float32(1 / _ACTIVATION_LIMIT))
        zero_point = constant(_ACTIVATION_ZERO_POINT)
        unit_range = node("Mul", hidden, node("Reciprocal", magnitudes))
        product = node(
            "MatMulIntegerToFloat",
            node("QuantizeLinear", unit_range, scale, zero_point),
            constant(np.rint(weight / weight_scales).astype(np.int8)),
            scale,
            constant(weight_scales),
            zero_point,
            domain=_FUSED_DOMAIN,
        )
        return node("Mul", product, magnitudes)
