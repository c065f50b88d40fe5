"""A left-to-right hidden Markov model with diagonal Gaussian mixtures, trained by Baum-Welch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.base.options import HmmSettings
from vocalsift.models.hmm.batches import Batch, EngineStore, batches, split_sequences
from vocalsift.models.hmm.native import NativeEngine
from vocalsift.models.hmm.parameters import MOST_STATES, SPLIT_DISTANCE, Engine, Parameters, Statistics, reestimate

# About what training holds at once. More frames than fit in it are read from a temporary file in each round.
TRAINING_BYTES = 192 << 20
BATCH_BYTES = 12 << 20
# The floor of a column that is constant, and so has no variance to take a share of.
CONSTANT_FLOOR = 1e-6
_DEFAULT = HmmSettings()


class _TrainingSet(NamedTuple):
    """One model's sequences, arranged for many rounds."""

    engines: list[Callable[[], Engine]]  # one for each batch
    lengths: IntArray
    centre: FloatArray  # which was taken from the frames
    segments: Statistics  # the sums of a uniform segmentation


class LeftRightHMM:
    """Paths start in the first state, skip none and end in the last, with no exit probability.

    `X` holds sequences end to end, shaped (frames, dimensions), and `lengths` their sizes. A sequence
    shorter than the model is stretched to `n_states` frames by repeating its frames evenly.

    Training starts from a uniform segmentation, and stops after `max_iter` rounds or when the
    log-likelihood gains less than `tol` per frame. No variance falls below `variance_floor` times the
    data's, and a mixture left with fewer than `starved_below` frames is re-seeded. After `fit` there are
    `transmat_`, `weights_`, `means_`, `variances_`, and in `history_` the log-likelihood before each round.
    """

    parameters_: Parameters

    def __init__(
        self,
        n_states: int = _DEFAULT.n_states,
        n_mixtures: int = _DEFAULT.n_mixtures,
        max_iter: int = _DEFAULT.max_iter,
        tol: float = _DEFAULT.tol,
        *,
        variance_floor: float = _DEFAULT.variance_floor,
        starved_below: float = _DEFAULT.starved_below,
        engine: str = _DEFAULT.engine,
    ) -> None:
        if min(n_states, n_mixtures) < 1 or n_states > MOST_STATES or engine not in ("native", "pomegranate"):
            raise Refusal(
                f"An HMM needs 1 to {MOST_STATES} states, a mixture or more, and the engine native or pomegranate."
            )
        self.n_states = n_states
        self.n_mixtures = n_mixtures
        self.max_iter = max_iter
        self.tol = tol
        self.variance_floor = variance_floor
        self.starved_below = starved_below
        self.engine = engine

    def fit(self, X: Any, lengths: Any = None) -> Self:
        [(self.parameters_, self.history_)] = self.competing_models([split_sequences(X, lengths)])
        return self

    def competing_models(self, groups: Iterable[Iterable[FloatArray]]) -> list[tuple[Parameters, list[float]]]:
        """Return a model and its history for each group of sequences, all with the same variance floors.

        The sequences are shaped (frames, dimensions). They are read once, and need not fit in memory.
        """
        with closing(EngineStore(TRAINING_BYTES)) as store:
            sets = [self._arranged(sequences, store) for sequences in groups]
            floor = self.variance_floor * _pooled_variance(sets)
            floor[floor == 0] = CONSTANT_FLOOR
            return [self._baum_welch(training, floor) for training in sets]

    def score(self, X: Any, lengths: Any = None) -> float:
        """Return the total log-likelihood of the sequences."""
        if not hasattr(self, "parameters_"):
            raise Refusal("This LeftRightHMM is not fitted yet: call fit first.")
        return float(self.score_sequences([self.parameters_], split_sequences(X, lengths)).sum())

    def score_sequences(self, models: Sequence[Parameters], sequences: Iterable[FloatArray]) -> FloatArray:
        """Return the log-likelihood of each sequence under each of `models`, shaped (sequences, models)."""
        dimensions = models[0].means.shape[2]
        scores = []
        for frames, lengths in self._batches(sequences):
            if frames.shape[1] != dimensions:
                raise Refusal(f"X has {frames.shape[1]} columns, but the model has {dimensions}.")
            engine = self._engine(frames, lengths)
            scores.append(np.stack([engine.scores(model) for model in models], axis=1))
        return np.vstack(scores)

    @property
    def transmat_(self) -> FloatArray:
        return np.diag(self.parameters_.stay) + np.diag(1 - self.parameters_.stay[:-1], 1)

    @property
    def weights_(self) -> FloatArray:
        return self.parameters_.weights

    @property
    def means_(self) -> FloatArray:
        return self.parameters_.means

    @property
    def variances_(self) -> FloatArray:
        return self.parameters_.variances

    def _engine(self, frames: FloatArray, lengths: IntArray) -> Engine:
        if self.engine == "native":
            return NativeEngine(frames, lengths)
        try:
            from vocalsift.models.hmm.pomegranate import PomegranateEngine
        except ModuleNotFoundError as error:
            raise Refusal(f"{error.name} is missing: install vocalsift with its 'pomegranate' extra.") from error
        return PomegranateEngine(frames, lengths)

    def _frame_bytes(self, dimensions: int) -> int:
        """Return what an engine holds for each frame in training: its values, and room for its densities."""
        return 4 * (dimensions + self.n_states * (self.n_mixtures + 1) + 8)

    def _batches(self, sequences: Iterable[FloatArray]) -> Iterator[Batch]:
        return batches(sequences, self.n_states, lambda dimensions: BATCH_BYTES // self._frame_bytes(dimensions))

    def _arranged(self, sequences: Iterable[FloatArray], store: EngineStore) -> _TrainingSet:
        engines, all_lengths, segments = [], [], []
        centre = np.zeros(0)
        for frames, lengths in self._batches(sequences):
            if not centre.size:
                # Variances come from sums of squares, so the data is roughly centred before it is rounded.
                centre = frames[:: len(frames) // 256 + 1].mean(axis=0, dtype=np.float64)
            native = NativeEngine(frames, lengths, centre, np.float32)
            segments.append(native.uniform_segments(self.n_states, self.n_mixtures))
            engine = native if self.engine == "native" else self._engine(frames - centre, lengths)
            engines.append(store.keep(engine, len(frames) * self._frame_bytes(len(centre))))
            all_lengths.append(lengths)
        return _TrainingSet(engines, np.concatenate(all_lengths), centre, reduce(Statistics.plus, segments))

    def _baum_welch(self, training: _TrainingSet, floor: FloatArray) -> tuple[Parameters, list[float]]:
        n_sequences, least_gain = len(training.lengths), self.tol * training.lengths.sum()
        model = reestimate(training.segments, n_sequences, floor, 0)
        sides = np.arange(self.n_mixtures)[:, None] * 2.0 - (self.n_mixtures - 1)
        model = model._replace(means=model.means + SPLIT_DISTANCE * sides * np.sqrt(model.variances))
        history: list[float] = []
        for _ in range(self.max_iter):
            likelihoods, statistics = zip(*(engine().expect(model) for engine in training.engines), strict=True)
            history.append(sum(likelihoods))
            model = reestimate(reduce(Statistics.plus, statistics), n_sequences, floor, self.starved_below)
            if len(history) > 1 and abs(history[-1] - history[-2]) < least_gain:
                break
        return model._replace(means=model.means + training.centre), history


def _pooled_variance(sets: list[_TrainingSet]) -> FloatArray:
    """Return each dimension's variance over all frames: that within the sets, and that between them."""
    counts = np.array([own.lengths.sum() for own in sets])
    shifts = np.array([own.segments.totals.sum(axis=(0, 1)) for own in sets]) / counts[:, None]
    squares = np.array([own.segments.squares.sum(axis=(0, 1)) for own in sets]) / counts[:, None]
    means, shares = shifts + [own.centre for own in sets], counts / counts.sum()
    mean = shares @ means
    variance = shares @ (squares - shifts**2 + (means - mean) ** 2)
    return np.where(variance > 1e-20 * mean**2, variance, 0)
