"""Building a network for ONNX Runtime one operator at a time, with matrix products in float32 or in 8 bits."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from types import ModuleType
from typing import Any

# ONNX Runtime reports its use to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from vocalsift.base.arrays import FloatArray
from vocalsift.base.errors import Refusal

RATE = 16000  # of the audio that both families take
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# The operators that ONNX Runtime adds to the standard, and their domain.
RUNTIME_OPERATORS, RUNTIME = ("Gelu", "QuickGelu", "MultiHeadAttention", "MatMulIntegerToFloat"), "com.microsoft"
# Without VNNI, an x86 processor adds pairs of products in 16 bits, which hold 2 · 255 · 64. So no sum saturates,
# and every processor computes the same integers.
LARGEST_WEIGHT = 64


@dataclass
class Graph:
    """The nodes and constants of a network that is being built."""

    weights: Callable[[str], FloatArray]  # in float32, by the name that transformers gives them
    config: Mapping[str, Any]
    low_precision: bool
    inputs: dict[str, Any] = field(default_factory=dict)
    nodes: list[Any] = field(default_factory=list)
    constants: dict[str, np.ndarray] = field(default_factory=dict)

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> "Value":
        self.inputs[name] = helper.make_tensor_value_info(name, kind, None)
        return Value(self, name)

    def weight_and_bias(self, name: str) -> tuple[FloatArray, FloatArray]:
        return self.weights(f"{name}.weight"), self.weights(f"{name}.bias")

    def name_of(self, operand: Any) -> str:
        """An array becomes a constant, and None stands for an optional operand that is left out."""
        if operand is None:
            return ""
        if isinstance(operand, Value):
            return operand.name
        name = f"constant{len(self.constants)}"
        self.constants[name] = np.asarray(operand, order="C")
        return name

    def session(self, output: "Value", device: str) -> onnxruntime.InferenceSession:
        """Return the network, ready to run."""
        if PROVIDERS[device] not in onnxruntime.get_available_providers():
            raise Refusal(f"encoder.device {device} needs the package onnxruntime-gpu in place of onnxruntime.")
        options = onnxruntime.SessionOptions()
        # Callers bring the threads. The runtime's own would split sums in ways that change their last bits.
        options.intra_op_num_threads = 1
        # Matrices are handed over beside the graph, which can hold only 2 GB.
        matrices = {name: array for name, array in self.constants.items() if array.ndim > 1}
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in matrices.values()]
        options.add_external_initializers(list(matrices), values)
        constants = [
            _stand_in(name, array) if name in matrices else numpy_helper.from_array(array, name)
            for name, array in self.constants.items()
        ]
        outputs = [helper.make_tensor_value_info(output.name, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "encoder", list(self.inputs.values()), outputs, constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        # By default a recent GPU multiplies in TF32, which keeps 10 bits of a float32's 23.
        provider = PROVIDERS[device], {"use_tf32": "0"} if device == "cuda" else {}
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=[provider])
        if PROVIDERS[device] not in session.get_providers():
            raise Refusal(f"encoder.device is {device}, but ONNX Runtime could not start such a device here.")
        return session


@dataclass
class Value:
    """A tensor of a graph, usually shaped (1, frames, width). Each method adds nodes, and returns their output."""

    graph: Graph
    name: str

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> "Value":
        graph, output = self.graph, f"value{len(self.graph.nodes)}"
        names = list(map(graph.name_of, [self, *operands]))
        domain = RUNTIME if operator in RUNTIME_OPERATORS else ""
        graph.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return Value(graph, output)

    def split(self, n_parts: int) -> list["Value"]:
        outputs = [f"{self.name}.{number}" for number in range(n_parts)]
        self.graph.nodes.append(helper.make_node("Split", [self.name], outputs, axis=-1))
        return [Value(self.graph, output) for output in outputs]

    def __add__(self, other: Any) -> "Value":
        return self.apply("Add", other)

    def normalised(self, name: str) -> "Value":
        epsilon = self.graph.config.get("layer_norm_eps", 1e-5)
        return self.apply("LayerNormalization", *self.graph.weight_and_bias(name), epsilon=epsilon)

    def linear(self, name: str, floor: float | None = None) -> "Value":
        return self.product(*self.graph.weight_and_bias(name), floor)

    def product(self, weights: FloatArray, bias: FloatArray, floor: float | None = None) -> "Value":
        """Return self @ weights.T + bias. If no input lies under some `floor`, 8 bits can be spent on the rest.

        In 8 bits each row has a scale of its own, since a few frames are a hundred times as large as the others.
        """
        if not self.graph.low_precision:
            return self.apply("MatMul", weights.T) + bias
        weight_steps = np.maximum(np.abs(weights).max(axis=1), np.finfo(np.float32).tiny) / LARGEST_WEIGHT
        whole_weights = np.rint(weights / weight_steps[:, None]).astype(np.int8)
        if floor is None:
            rows, magnitudes = self, self.apply("Abs")
            step, zero = np.float32(1 / 127), np.uint8(128)
        else:
            magnitudes = rows = self.apply("Sub", np.float32(floor))
            step, zero = np.float32(1 / 255), np.uint8(0)
            bias = bias + floor * weight_steps * whole_weights.sum(axis=1, dtype=np.float32)
        peaks = magnitudes.apply("ReduceMax", axes=[-1]) + np.float32(1e-20)
        whole_rows = rows.apply("Div", peaks).apply("QuantizeLinear", step, zero)
        sums = whole_rows.apply("MatMulIntegerToFloat", whole_weights.T, step, weight_steps, zero)
        return sums.apply("Mul", peaks) + bias


class GraphNetwork:
    """Gives the `layers` that are asked for, counted from 1. Those above them are neither read nor run.

    `family` is the module `whisper` or `w2v_bert`, with its functions `inputs`, `first_state` and `layer`.
    """

    rate = RATE

    def __init__(self, family: ModuleType, graph: Graph, layers: Sequence[int], device: str) -> None:
        self._inputs = partial(family.inputs, config=graph.config)
        self._inputs(np.zeros(RATE // 10, np.float32))  # so that a setting missing from the config is reported now
        names = [f"encoder.layers.{number}" for number in range(max(layers))]
        states = list(accumulate(names, family.layer, initial=family.first_state(graph)))
        first, *others = (states[layer] for layer in layers)
        self._session = graph.session(first.apply("Concat", *others, axis=0), device)

    def states(self, samples: FloatArray) -> FloatArray:
        return self._session.run(None, self._inputs(samples))[0]


def _stand_in(name: str, array: np.ndarray) -> TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=name)
    return tensor
