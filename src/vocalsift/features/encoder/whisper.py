"""Whisper's encoder (Radford et al. 2023), run on the audio's own length and not on 30 s of mostly padding."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.features.encoder.graph import RATE, Graph, Value

FFT_LENGTH = 400
HOP = 160
RANGE_IN_DECADES = 8
GELU_FLOOR = -0.17


def inputs(samples: FloatArray, config: Mapping[str, Any]) -> Arrays:
    """Return what `first_state` takes, for up to 30 s of samples."""
    frames = sliding_window_view(np.pad(samples, FFT_LENGTH // 2, "reflect"), FFT_LENGTH)[::HOP][:-1]
    spectra = np.fft.rfft(frames * np.hanning(FFT_LENGTH + 1)[:-1].astype(np.float32))
    # BLAS would round differently for each number of its threads.
    bands = np.einsum("bk,fk->bf", mel_filters(config["num_mel_bins"]), spectra.real**2 + spectra.imag**2)
    decades = np.log10(np.maximum(bands, 1e-10))
    spectrogram = np.ascontiguousarray((np.maximum(decades, decades.max() - RANGE_IN_DECADES) + 4) / 4)
    centres = np.arange(0, len(frames), 2)
    return {"spectrogram": spectrogram[None], "neighbours": centres[:, None] + np.arange(3), "places": centres // 2}


def first_state(graph: Graph) -> Value:
    """The second convolution is a matrix product of three neighbouring frames side by side, for every other frame."""
    first = graph.input("spectrogram").apply("Conv", *graph.weight_and_bias("encoder.conv1"), pads=[1, 1])
    padded = first.apply("Gelu").apply("Transpose", perm=[0, 2, 1]).apply("Pad", [0, 1, 0, 0, 1, 0])
    triples = padded.apply("Gather", graph.input("neighbours", TensorProto.INT64), axis=1).apply("Reshape", [0, 0, -1])
    kernel, bias = graph.weight_and_bias("encoder.conv2")
    second = triples.product(kernel.transpose(0, 2, 1).reshape(len(kernel), -1), bias, GELU_FLOOR)
    positions = Value(graph, graph.name_of(graph.weights("encoder.embed_positions.weight")))
    return second.apply("Gelu") + positions.apply("Gather", graph.input("places", TensorProto.INT64))


def layer(hidden: Value, name: str) -> Value:
    graph = hidden.graph
    query, query_bias = graph.weight_and_bias(f"{name}.self_attn.q_proj")
    key = graph.weights(f"{name}.self_attn.k_proj.weight")
    value, value_bias = graph.weight_and_bias(f"{name}.self_attn.v_proj")
    biases = np.concatenate([query_bias, np.zeros_like(query_bias), value_bias])
    normalised = hidden.normalised(f"{name}.self_attn_layer_norm")
    queries, keys, values = normalised.product(np.vstack([query, key, value]), biases).split(3)
    attended = queries.apply("MultiHeadAttention", keys, values, num_heads=graph.config["encoder_attention_heads"])
    hidden += attended.linear(f"{name}.self_attn.out_proj")
    expanded = hidden.normalised(f"{name}.final_layer_norm").linear(f"{name}.fc1").apply("Gelu")
    return hidden + expanded.linear(f"{name}.fc2", GELU_FLOOR)


@cache
def mel_filters(n_bands: int) -> FloatArray:
    """Return triangles of equal area, shaped (bands, bins), on Slaney's scale: linear to 1 kHz, then logarithmic."""
    mels_at_1_khz = 15
    mels_per_e_fold = 27 / np.log(6.4)
    mels = np.linspace(0, mels_at_1_khz + mels_per_e_fold * np.log(RATE / 2 / 1000), n_bands + 2)
    edges = 1000 * np.where(
        mels < mels_at_1_khz, mels / mels_at_1_khz, np.exp((mels - mels_at_1_khz) / mels_per_e_fold)
    )
    bins = np.fft.rfftfreq(FFT_LENGTH, 1 / RATE)
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(bins, hertz, [0, 2 / (hertz[2] - hertz[0]), 0]) for hertz in corners], dtype=np.float32)
