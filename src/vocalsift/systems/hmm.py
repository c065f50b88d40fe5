"""The HMM systems: one model per label, on a family of frame components or on a selected subset."""

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray
from vocalsift.base.parallel import Workers
from vocalsift.features.components import SPANS
from vocalsift.models.hmm import LeftRightHMM
from vocalsift.models.hmm_parameters import Parameters
from vocalsift.settings import Settings
from vocalsift.systems import System, frame_selection
from vocalsift.systems.dataset import Dataset


def select(system: System, data: Dataset, trains: list[IntArray], settings: Settings, workers: Workers) -> list[Arrays]:
    static = system.options.get("static", False)
    m = settings.selection.m_static if static else settings.selection.m
    candidates = frame_selection.candidates(settings, static=static)
    scatters = list(frame_selection.scatters(data, trains, candidates, settings.selection.ridge, workers))
    searches = workers.map(
        lambda s: frame_selection.configured_search(s, m, settings.selection.method, settings),
        scatters,
        "folds",
    )
    return [{"components": candidates[found.components], "history": found.history} for found in searches]


def fit(system: System, data: Dataset, train: IntArray, selection: Arrays, settings: Settings) -> Arrays:
    """Train a model for each label that `train` holds."""
    components = selection["components"] if selection else np.r_[SPANS[system.options["family"]]]
    labels = np.unique(data.labels[train])
    classes = [_sequences(data, train[data.labels[train] == label], components) for label in labels]
    n_frames = sum(len(frames) for frames, _ in classes)
    mean = sum(frames.sum(axis=0, dtype=np.float64) for frames, _ in classes) / n_frames
    deviations = (frames - mean for frames, _ in classes)
    variance = np.sum([np.einsum("ij,ij->j", own, own) for own in deviations], axis=0) / n_frames
    models = [LeftRightHMM(**vars(settings.hmm)).fit(*own, pooled_variance=variance).parameters_ for own in classes]
    stacked = {name: np.array([getattr(model, name) for model in models]) for name in Parameters._fields}
    return {"components": components, "labels": labels, **stacked}


def score(system: System, data: Dataset, rows: IntArray, fitted: Arrays, settings: Settings) -> FloatArray:
    """Return log-likelihoods per frame, so that one temperature suits short and long utterances alike."""
    models = [Parameters(*values) for values in zip(*(fitted[name] for name in Parameters._fields), strict=True)]
    frames, lengths = _sequences(data, rows, fitted["components"])
    scores = np.full((len(rows), data.n_labels), -np.inf)
    scores[:, fitted["labels"]] = LeftRightHMM(**vars(settings.hmm)).score_under(models, frames, lengths)
    return scores / np.maximum(lengths, settings.hmm.n_states)[:, None]


def _sequences(data: Dataset, rows: IntArray, components: IntArray) -> tuple[FloatArray, IntArray]:
    sequences = [data.frames(row, components) for row in rows.tolist()]
    return np.vstack(sequences), np.array([len(sequence) for sequence in sequences])
