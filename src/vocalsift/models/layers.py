"""The `encoder` system's model: a linear model of each layer, averaged over a band of layers, plus `acoustic`'s.

Inner validation chooses the band, the shrinkage and the share of `acoustic`. A layer is narrow enough to be
modelled whole, from sums over the rows, so nothing is reduced to components and no random number is drawn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import Arrays, FloatArray, IntArray, nest, unnest
from vocalsift.models import linear
from vocalsift.models.examples import Examples, Rows
from vocalsift.models.linear import Calibration, Linear, calibrate, validate_linear
from vocalsift.models.projection import blocks, standardised
from vocalsift.models.sums import Design, Sums
from vocalsift.selection.scaling import Scaling

# The layers to choose from, as shares of the encoder's depth. Earlier ones know little beyond the spectrum,
# and the ones in between add nothing to their neighbours.
CANDIDATE_DEPTHS = (1 / 3, 1 / 2, 2 / 3, 5 / 6, 1)
# A single layer would win by luck too often where there are few speakers to validate on.
NARROWEST_BAND = 2
# The band is chosen at the first shrinkage. The search then follows each ladder for as long as the loss falls.
FIRST_SHRINKAGE = 0.6
SHRINKAGE_LADDERS = ((0.85, 0.95, 0.99), (0.3, 0.1, 0.03))
ACOUSTIC_SHARES = (0.0, 0.15, 0.3, 0.5, 0.7)
FORMAT_1_DEPTHS = (1 / 2, 2 / 3, 5 / 6, 1)


class LayerInputs(NamedTuple):
    """How an embedding becomes the input of each layer's model."""

    layers: IntArray  # counted from 1
    mean: FloatArray  # (layers, width)
    scale: FloatArray
    # Whether each layer's z-scores are brought to one length. A new speaker or microphone mostly lengthens them.
    equal_lengths: np.ndarray

    def __call__(self, embeddings: FloatArray) -> FloatArray:
        """Take rows that hold an encoder's first layers end to end, and return (rows, layers, width)."""
        by_layer = embeddings.reshape(len(embeddings), -1, self.mean.shape[1])
        inputs = standardised(by_layer.take(self.layers - 1, axis=1), self.mean, self.scale)
        if self.equal_lengths:
            inputs /= np.sqrt(np.mean(inputs**2, axis=2, keepdims=True)) + 1e-9
        return inputs

    def only(self, band: slice) -> "LayerInputs":
        return self._replace(layers=self.layers[band], mean=self.mean[band], scale=self.scale[band])


@dataclass(frozen=True)
class EncoderModel:
    inputs: LayerInputs
    weights: FloatArray  # (labels, layers, width), with one label for numbers
    bias: FloatArray
    acoustic: Linear  # already multiplied by its share
    classifier: np.ndarray  # what was chosen, in words

    @property
    def depth(self) -> int:
        """How many of the encoder's layers must run."""
        return int(self.inputs.layers.max())

    def scores(self, embeddings: FloatArray, acoustic: FloatArray) -> FloatArray:
        """Return logits, or for numbers one column. A row of `embeddings` holds `depth` or more layers end to end."""
        inputs = self.inputs(embeddings).astype(np.float64)
        # A matrix product would round differently for each size of batch.
        products = np.einsum("rf,lf->rl", inputs.reshape(len(inputs), -1), self.weights.reshape(len(self.bias), -1))
        return products + self.bias + self.acoustic.scores(acoustic)

    def to_arrays(self) -> Arrays:
        own = {"weights": self.weights, "bias": self.bias, "classifier": self.classifier}
        return own | nest("inputs", self.inputs._asdict()) | nest("acoustic", self.acoustic._asdict())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "EncoderModel":
        inputs = LayerInputs(**unnest("inputs", arrays))
        acoustic = Linear(**unnest("acoustic", arrays))
        return cls(inputs, arrays["weights"], arrays["bias"], acoustic, arrays["classifier"])


def fit_encoder(
    embeddings: Rows, n_layers: int, acoustic: Rows, examples: Examples, *, components: int
) -> EncoderModel:
    """Fit to rows of `n_layers` layers end to end, and to the leading `components` of their `acoustic` statistics."""
    candidates = _LayerModels(embeddings, _candidate_inputs(embeddings, n_layers), examples)
    choice = _tuned_shrinkage(candidates, _best_band(candidates))
    layer_scores = choice.scores * choice.calibration.factor + choice.calibration.offset

    second = validate_linear(acoustic, examples, components=components)
    mixes = {s: calibrate((1 - s) * layer_scores + s * second.scores, examples) for s in ACOUSTIC_SHARES}
    share = min(mixes, key=lambda s: mixes[s].loss)
    mix = mixes[share]

    inputs = candidates.inputs.only(choice.band)
    weights, bias = candidates.average_model(choice.band, choice.shrinkage)
    layer_share = (1 - share) * mix.factor
    description = (
        f"layers {'+'.join(map(str, inputs.layers))}, shrinkage {choice.shrinkage}, {share:.0%} acoustic"
    )
    return EncoderModel(
        inputs,
        weights * choice.calibration.factor * layer_share,
        (bias * choice.calibration.factor + choice.calibration.offset) * layer_share + mix.offset,
        second.model.times(share * mix.factor),
        np.array(description),
    )


def migrated(arrays: Arrays, n_layers: int, n_acoustic: int) -> EncoderModel:
    """Return the model in the `arrays` of format 1, whose acoustic statistics have since grown to `n_acoustic`."""
    old = Linear(**unnest("embedding", arrays))
    layers = np.array([round(depth * n_layers) for depth in FORMAT_1_DEPTHS])
    by_layer = (len(layers), -1)
    inputs = LayerInputs(layers, old.mean.reshape(by_layer), old.scale.reshape(by_layer), np.array(False))
    weights = old.weights.T.reshape(len(old.bias), *by_layer)
    acoustic = linear.migrated(unnest("acoustic", arrays), n_acoustic)
    return EncoderModel(inputs, weights, old.bias, acoustic, old.classifier)


def _candidate_inputs(embeddings: Rows, n_layers: int) -> LayerInputs:
    layers = np.unique([max(1, round(depth * n_layers)) for depth in CANDIDATE_DEPTHS])
    mean, scale = Scaling.fit_parts(embeddings[numbers] for numbers in blocks(np.arange(embeddings.shape[0])))
    mean, scale = (values.reshape(n_layers, -1)[layers - 1] for values in (mean, scale))
    return LayerInputs(layers, mean, scale, np.array(True))


class _LayerModels:
    """Each candidate layer's sums in each inner fold, from which its models follow for any shrinkage."""

    def __init__(self, embeddings: Rows, inputs: LayerInputs, examples: Examples) -> None:
        self.embeddings = embeddings
        self.inputs = inputs
        self.examples = examples
        self._design = Design(examples)
        self._problem = self._design.problem
        self._members = {fold: np.flatnonzero(examples.inner_fold == fold) for fold in np.unique(examples.inner_fold)}
        self._sums = {fold: self._sums_by_layer(numbers) for fold, numbers in self._members.items()}
        self._totals = [sum(others, first) for first, *others in zip(*self._sums.values(), strict=True)]

    def held_out_scores(self, band: slice, shrinkage: float) -> FloatArray:
        """Return out-of-fold scores shaped (layers, rows, labels). A row that no fold holds out gets 0."""
        inputs = self.inputs.only(band)
        scores = np.zeros((len(inputs.layers), self.embeddings.shape[0], max(self.examples.n_labels, 1)))
        for fold in self._members.keys() - {-1}:
            training = (total - own for total, own in zip(self._totals[band], self._sums[fold][band], strict=True))
            weights, biases = map(np.array, zip(*(self._problem(s).solve(shrinkage) for s in training), strict=True))
            for numbers in blocks(self._members[fold]):
                scores[:, numbers] = inputs(self.embeddings[numbers]).swapaxes(0, 1) @ weights + biases[:, None]
        return scores

    def average_model(self, band: slice, shrinkage: float) -> tuple[FloatArray, FloatArray]:
        """Return the weights, shaped (labels, layers, width), and the bias that give the mean of the layers' scores."""
        weights, biases = zip(*(self._problem(total).solve(shrinkage) for total in self._totals[band]), strict=True)
        return np.stack([layer.T for layer in weights], axis=1) / len(weights), np.mean(biases, axis=0)

    def _sums_by_layer(self, numbers: IntArray) -> list[Sums]:
        parts = map(self._sums_of_block, blocks(numbers))
        totals = next(parts)
        for part in parts:
            totals = [total + sums for total, sums in zip(totals, part, strict=True)]
        return totals

    def _sums_of_block(self, numbers: IntArray) -> list[Sums]:
        layers = self.inputs(self.embeddings[numbers]).swapaxes(0, 1)
        design = self._design[numbers]
        return [Sums.of(layer, design) for layer in layers]


class _Choice(NamedTuple):
    band: slice  # of the candidate layers
    shrinkage: float
    scores: FloatArray  # out of fold, averaged over the band
    calibration: Calibration

    @classmethod
    def judged(cls, band: slice, shrinkage: float, layer_scores: FloatArray, examples: Examples) -> "_Choice":
        scores = layer_scores.mean(axis=0)
        return cls(band, shrinkage, scores, calibrate(scores, examples))


def _best_band(candidates: _LayerModels) -> _Choice:
    scores = candidates.held_out_scores(slice(None), FIRST_SHRINKAGE)
    narrowest = min(NARROWEST_BAND, len(scores))
    bands = [slice(start, stop) for stop in range(narrowest, len(scores) + 1) for start in range(stop - narrowest + 1)]
    choices = (_Choice.judged(band, FIRST_SHRINKAGE, scores[band], candidates.examples) for band in bands)
    return min(choices, key=lambda choice: choice.calibration.loss)


def _tuned_shrinkage(candidates: _LayerModels, best: _Choice) -> _Choice:
    for ladder in SHRINKAGE_LADDERS:
        for shrinkage in ladder:
            scores = candidates.held_out_scores(best.band, shrinkage)
            trial = _Choice.judged(best.band, shrinkage, scores, candidates.examples)
            if trial.calibration.loss >= best.calibration.loss:
                break
            best = trial
        if best.shrinkage != FIRST_SHRINKAGE:
            break
    return best
