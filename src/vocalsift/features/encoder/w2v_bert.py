"""w2v-BERT 2.0 (Seamless Communication et al. 2023): Conformer layers on Kaldi's filter bank."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.features.encoder.graph import RATE, Graph, Value

FRAME = 400
HOP = 160
FFT_LENGTH = 512
N_BANDS = 80
LOWEST_HZ = 20
EMPHASIS = 0.97
FULL_SCALE = 2**15  # Kaldi's samples are 16-bit integers
POVEY_WINDOW = np.hanning(FRAME) ** 0.85
SWISH_FLOOR = -0.279


def inputs(samples: FloatArray, config: Mapping[str, Any]) -> Arrays:
    """Return the frames, and for each pair of them the row that `_distance_bias` looks up."""
    # Attention tells distances apart up to this many frames back and ahead.
    back, ahead = config["left_max_position_embeddings"], config["right_max_position_embeddings"]
    frames = stacked_filter_bank(samples)
    places = np.arange(len(frames))
    distances = np.clip(places - places[:, None], -back, ahead) + back
    distances += places[:, None] * (back + ahead + 1)
    return {"frames": frames[None], "distances": distances}


def stacked_filter_bank(samples: FloatArray) -> FloatArray:
    """Return log mel energies, with each band standardised over time and two frames side by side in each row."""
    frames = sliding_window_view(samples.astype(np.float64) * FULL_SCALE, FRAME)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= EMPHASIS * frames[:, :-1]  # the window is 0 at the first sample
    spectra = np.fft.rfft(frames * POVEY_WINDOW, FFT_LENGTH)
    # BLAS would round differently for each number of its threads.
    bands = np.einsum("bk,fk->fb", _mel_filters(), (spectra.real**2 + spectra.imag**2).astype(np.float32))
    logs = np.log(np.maximum(bands, np.finfo(np.float32).eps), dtype=np.float64)
    standard = (logs - logs.mean(axis=0)) / np.sqrt(logs.var(axis=0, ddof=1) + 1e-7)
    return standard[: len(standard) // 2 * 2].reshape(-1, 2 * N_BANDS).astype(np.float32)


@cache
def _mel_filters() -> FloatArray:
    """Return triangles of equal height on Kaldi's mel scale, shaped (bands, bins)."""
    bins = np.log1p(np.fft.rfftfreq(FFT_LENGTH, 1 / RATE) / 700)
    corners = sliding_window_view(np.linspace(np.log1p(LOWEST_HZ / 700), bins[-1], N_BANDS + 2), 3)
    return np.array([np.interp(bins, mels, [0, 1, 0]) for mels in corners], dtype=np.float32)


def first_state(graph: Graph) -> Value:
    """This product is small, and every layer would inherit its rounding, so it is always in float32."""
    weight, bias = graph.weight_and_bias("feature_projection.projection")
    return graph.input("frames").normalised("feature_projection.layer_norm").apply("MatMul", weight.T) + bias


def layer(hidden: Value, name: str) -> Value:
    hidden += _half_feed_forward(hidden, f"{name}.ffn1")
    hidden += _attention(hidden, f"{name}.self_attn")
    hidden += _convolution(hidden, f"{name}.conv_module")
    hidden += _half_feed_forward(hidden, f"{name}.ffn2")
    return hidden.normalised(f"{name}.final_layer_norm")


def _half_feed_forward(hidden: Value, name: str) -> Value:
    expanded = hidden.normalised(f"{name}_layer_norm").linear(f"{name}.intermediate_dense")
    weight, bias = hidden.graph.weight_and_bias(f"{name}.output_dense")
    return _swish_and_product(expanded, weight / 2, bias / 2)


def _attention(hidden: Value, name: str) -> Value:
    graph, n_heads = hidden.graph, hidden.graph.config["num_attention_heads"]
    weights, biases = zip(*(graph.weight_and_bias(f"{name}.linear_{part}") for part in "qkv"), strict=True)
    query, key, value = hidden.normalised(f"{name}_layer_norm").product(np.vstack(weights), np.hstack(biases)).split(3)
    by_distance = _distance_bias(query, graph.weights(f"{name}.distance_embedding.weight"), n_heads)
    attended = query.apply("MultiHeadAttention", key, value, None, None, by_distance, num_heads=n_heads)
    return attended.linear(f"{name}.linear_out")


def _distance_bias(query: Value, keys: FloatArray, n_heads: int) -> Value:
    """Return each query's product with the key of its distance to each frame, shaped (1, heads, frames, frames)."""
    width = keys.shape[1]
    products = query.apply("Reshape", [-1, n_heads, width]).apply("MatMul", keys.T / np.float32(np.sqrt(width)))
    # One row for each frame and distance, so that all the heads are looked up at once.
    rows = products.apply("Transpose", perm=[0, 2, 1]).apply("Reshape", [1, -1, n_heads])
    distances = query.graph.input("distances", TensorProto.INT64)
    return rows.apply("Gather", distances, axis=1).apply("Transpose", perm=[0, 3, 1, 2])


def _convolution(hidden: Value, name: str) -> Value:
    parts = ("pointwise_conv1", "depthwise_conv", "pointwise_conv2")
    first, kernels, last = (hidden.graph.weights(f"{name}.{part}.weight") for part in parts)
    width, _, length = kernels.shape
    values, gates = hidden.normalised(f"{name}.layer_norm").product(first[..., 0], np.zeros(2 * width, "f4")).split(2)
    gated = values.apply("Mul", gates.apply("Sigmoid"))
    # The convolution is causal. It is written for an image one pixel high, for which the runtime has a fast kernel.
    image = gated.apply("Reshape", [1, 1, -1, width]).apply("Transpose", perm=[0, 3, 1, 2])
    convolved = image.apply("Conv", kernels[:, :, None], group=width, pads=[0, length - 1, 0, 0])
    frames = convolved.apply("Transpose", perm=[0, 2, 3, 1]).apply("Reshape", [1, -1, width])
    return _swish_and_product(frames.normalised(f"{name}.depthwise_layer_norm"), last[..., 0], np.zeros(width, "f4"))


def _swish_and_product(rows: Value, weight: FloatArray, bias: FloatArray) -> Value:
    return rows.apply("QuickGelu", alpha=1.0).product(weight, bias, SWISH_FLOOR)
