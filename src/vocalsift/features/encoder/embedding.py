"""Embeddings: the mean and standard deviation over time of some layers of frozen, pretrained speech encoders."""

import math
import threading
from contextlib import nullcontext
from functools import lru_cache
from typing import Protocol

import numpy as np
import soxr

from vocalsift.base.arrays import FloatArray
from vocalsift.dsp.framing import Signal, frame_length, hop_length
from vocalsift.features.encoder import source
from vocalsift.settings.linear import Encoder, EncoderSettings
from vocalsift.speech.voicing import Voicing

# Silence beyond this many seconds around the speech is cut, so that its length cannot dilute the averages.
MARGIN = 0.25
LONGEST_WINDOW = 30  # seconds, the most that Whisper has positions for
SHORTEST_WINDOW = 0.1  # seconds; the convolutions need some context
_LOADING = threading.Lock()
_ACCELERATOR = threading.Lock()


class Network(Protocol):
    rate: int

    def states(self, samples: FloatArray) -> FloatArray:
        """Return each layer's output for one window of float32 samples, shaped (layers, frames, width)."""


def embed(signal: Signal, rate: int, voicing: Voicing, settings: EncoderSettings) -> FloatArray:
    """Return float32 values in the order of `source.column_names`.

    On one machine, a layer gets the same bits whatever the other layers or the number of calling threads.
    """
    spans = _window_spans(len(signal), rate, voicing)
    parts = []
    for network in load_networks(settings):
        with nullcontext() if settings.device == "cpu" else _ACCELERATOR:
            windows = (network.states(_prepared(signal[span], rate, network.rate)) for span in spans)
            moments = [np.stack([states.mean(axis=1), states.std(axis=1)], axis=1) for states in windows]
        parts.append(np.mean(moments, axis=0)[:, : 2 if settings.deviations else 1].ravel())
    return np.concatenate(parts)


def load_networks(settings: EncoderSettings) -> list[Network]:
    """Fetch and load the weights, unless this process has them already, or refuse with what is needed."""
    with _LOADING:
        return _networks(settings.model_dump_json(exclude={"deviations"}))


@lru_cache(maxsize=4)
def _networks(settings_json: str) -> list[Network]:
    settings = EncoderSettings.model_validate_json(settings_json)
    return [_network(source.exact(encoder), settings) for encoder in settings.each]


def _network(encoder: Encoder, settings: EncoderSettings) -> Network:
    tensors = source.fetched_tensors(encoder)
    shape, layers = source.architecture(encoder), source.layers_of(encoder)
    with source.refusing(encoder.model):
        if shape.family == "other":
            from vocalsift.features.encoder.other_families import TransformersNetwork

            return TransformersNetwork(encoder, layers, settings.device)
        from vocalsift.features.encoder import w2v_bert, whisper
        from vocalsift.features.encoder.graph import Graph, GraphNetwork

        if not tensors:
            from vocalsift.features.encoder.other_families import pretrained

            pickled = pretrained(encoder).state_dict()
        graph = Graph(
            lambda name: tensors[name].read() if tensors else pickled[name].numpy(),
            shape.config,
            settings.low_precision and settings.device == "cpu",
        )
        return GraphNetwork(whisper if shape.family == "whisper" else w2v_bert, graph, layers, settings.device)


def _window_spans(n_samples: int, rate: int, voicing: Voicing) -> list[slice]:
    """Cut the speech and its margins into the fewest windows of equal length."""
    spoken = voicing.spoken
    margin = int(MARGIN * rate)
    first = max(0, int(spoken[0]) * hop_length(rate) - margin)
    last = min(n_samples, int(spoken[-1]) * hop_length(rate) + frame_length(rate) + margin)
    n_windows = math.ceil((last - first) / (LONGEST_WINDOW * rate))
    edges = [first + (last - first) * number // n_windows for number in range(n_windows + 1)]
    return list(map(slice, edges, edges[1:]))


def _prepared(samples: FloatArray, rate: int, network_rate: int) -> FloatArray:
    samples = np.asarray(samples, dtype=np.float32)
    if rate != network_rate:
        samples = soxr.resample(samples, rate, network_rate)
    return np.pad(samples, (0, max(0, int(SHORTEST_WINDOW * network_rate) - len(samples))))
