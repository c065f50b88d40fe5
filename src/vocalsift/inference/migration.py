"""Model files of earlier formats, rewritten as the next format when they are read.

Each migration changes the description in place, and returns the new arrays.
"""

from typing import Any

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, nest, unnest
from vocalsift.dsp.standardising import standardised
from vocalsift.features.encoder.source import architecture
from vocalsift.settings.linear import Encoder
from vocalsift.systems.dataset import Dataset
from vocalsift.systems.linear import Linear

Described = dict[str, Any]

# The `acoustic` statistics of format 2. Those of format 1 are the first of them.
N_ACOUSTIC = 4351
# The encoder's layers in format 1, as shares of its depth.
FORMAT_1_DEPTHS = (1 / 2, 2 / 3, 5 / 6, 1)
# Seconds: the most that `voicing.margin` and `voicing.pause` can be.
LONGEST_PAUSE = 2.0
# Up to format 3, every model flattened the probabilities of unfamiliar speech alike.
FORMAT_3_CEILING = 1.5


def _from_format_1(description: Described, arrays: Arrays) -> Arrays:
    """Format 1 named only its system. It has no record of what its training speech was like, or of which it was."""
    system, settings = description["system"], description["settings"]
    if system.startswith("hmm-"):
        features, learner = ["frames"], "hmm"
        arrays["n_labels"] = np.array(len(description["labels"]))
    elif system.startswith("bayes-"):
        features, learner = ["utterance"], "bayes"
    elif system == "acoustic":
        features, learner = ["acoustic"], "linear"
        arrays = _with_later_statistics(unnest("acoustic", arrays))
    else:
        features, learner = ["embedding", "acoustic"], "encoder"
        arrays = _encoder_by_layer(arrays, _n_layers(settings))
    # Its models learnt from whole recordings, with the pauses in and around their speech.
    settings["voicing"]["margin"] = LONGEST_PAUSE
    description |= {"features": features, "learner": learner, "target": "label", "neutral": None, "band": None}
    return nest("model", arrays)


def _with_later_statistics(linear: Arrays) -> Arrays:
    added = (0, N_ACOUSTIC - len(linear["mean"]))
    padded = {name: np.pad(linear[name], added) for name in ("mean", "scale")}
    return linear | padded | {"weights": np.pad(linear["weights"], (added, (0, 0)))}


def _encoder_by_layer(arrays: Arrays, n_layers: int) -> Arrays:
    embedding = unnest("embedding", arrays)
    by_layer = (len(FORMAT_1_DEPTHS), -1)
    inputs = {
        "layers": np.array([round(depth * n_layers) for depth in FORMAT_1_DEPTHS]),
        "mean": embedding["mean"].reshape(by_layer),
        "scale": embedding["scale"].reshape(by_layer),
        "equal_lengths": np.array(False),
    }
    weights = embedding["weights"].T.reshape(len(embedding["bias"]), *by_layer)
    acoustic = _with_later_statistics(unnest("acoustic", arrays))
    return {"weights": weights, "bias": embedding["bias"]} | nest("inputs", inputs) | nest("acoustic", acoustic)


def _from_format_2(description: Described, arrays: Arrays) -> Arrays:
    """Format 2 had another linear model for the encoder, and a pitch tracker that did not ask for persistence."""
    settings, model = description["settings"], unnest("model", arrays)
    voicing = settings["voicing"]
    voicing["persistence"] = 0.0
    if voicing["margin"] >= LONGEST_PAUSE:
        voicing["margin"] = voicing["pause"] = LONGEST_PAUSE
    if description["learner"] == "encoder":
        layers, model = _encoder_side_by_side(model)
        # Today's 8 bits round otherwise than whatever it was trained with, and float32 is nearest to that.
        settings["encoder"] |= {"layers": layers, "low_precision": False}
    if description["learner"] in ("linear", "encoder"):
        model.pop("classifier", None)
        settings["linear"] = {"inner_folds": settings["linear"]["inner_folds"], "keep_level": True}
    others = {name: array for name, array in arrays.items() if not name.startswith("model/")}
    description |= {"lowest_rate": description["rate"], "speakers": None}
    return others | nest("model", model)


def _encoder_side_by_side(model: Arrays) -> tuple[list[int], Arrays]:
    """Return the encoder's layers, and one linear model of those and of the acoustic statistics."""
    inputs, acoustic = unnest("inputs", model), unnest("acoustic", model)
    # Format 1 took a layer of a shallow encoder twice, with the same mean and scale.
    layers, first = np.unique(inputs["layers"], return_index=True)
    weights = np.hstack([model["weights"][:, inputs["layers"] == layer].sum(axis=1) for layer in layers])
    joined = {name: np.append(inputs[name][first], acoustic[name]) for name in ("mean", "scale")}
    joined["weights"] = np.vstack([weights.T, acoustic["weights"]])
    joined["bias"] = model["bias"] + acoustic["bias"]
    if inputs["equal_lengths"]:
        edges = np.arange(len(layers) + 1) * inputs["mean"].shape[1]
        joined["equalised"] = np.column_stack([edges[:-1], edges[1:]])
    return layers.tolist(), joined


def _from_format_3(description: Described, arrays: Arrays) -> Arrays:
    """Format 3 took only the means of an encoder's layers, and of all of them unless it named some."""
    settings = description["settings"]
    settings["voicing"].setdefault("clean", True)
    if "encoder" in settings:
        layers = settings["encoder"]["layers"] or list(range(1, _n_layers(settings) + 1))
        settings["encoder"] |= {"layers": layers, "deviations": False}
    if "familiarity/mean" in arrays:
        arrays["familiarity/ceiling"] = np.array(FORMAT_3_CEILING)
    if len(arrays.get("model/equalised", ())):
        description["learner"] = EqualisedLinear.name
    else:
        arrays.pop("model/equalised", None)
    return arrays


def _n_layers(settings: Described) -> int:
    return architecture(Encoder(settings["encoder"]["model"], settings["encoder"]["revision"])).n_layers


class EqualisedLinear(Linear):
    """The `encoder` of format 2, which could bring the z-scores of each layer to a mean square of 1."""

    name = "encoder-equalised"

    def scores(self, fitted: Arrays, data: Dataset) -> FloatArray:
        standard = standardised(data.side_by_side(data.readers), fitted["mean"], fitted["scale"]).astype(np.float64)
        for first, last in fitted["equalised"]:
            standard[:, first:last] /= np.sqrt(np.mean(standard[:, first:last] ** 2, axis=1, keepdims=True)) + 1e-9
        return np.einsum("rf,fl->rl", standard, fitted["weights"].astype(np.float64)) + fitted["bias"]


MIGRATIONS = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3}
# Model files can name these, but nothing trains them any more.
FORMER_LEARNERS = {EqualisedLinear.name: EqualisedLinear}
