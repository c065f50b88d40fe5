"""A left-to-right hidden Markov model with diagonal Gaussian mixtures, trained by Baum-Welch."""

from importlib import import_module
from typing import Any, Self

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.errors import Refusal
from vocalsift.models import hmm_native
from vocalsift.models.hmm_parameters import MOST_STATES, SPLIT_DISTANCE, Parameters, reestimate

ENGINES = {"native": "vocalsift.models.hmm_native", "pomegranate": "vocalsift.models.hmm_pomegranate"}
# The floor of a column that is constant, and so has no variance to take a share of.
CONSTANT_FLOOR = 1e-6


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
        n_states: int = 5,
        n_mixtures: int = 2,
        max_iter: int = 20,
        tol: float = 1e-4,
        *,
        variance_floor: float = 0.01,
        starved_below: float = 0.5,
        engine: str = "native",
    ) -> None:
        if min(n_states, n_mixtures) < 1 or n_states > MOST_STATES or engine not in ENGINES:
            raise Refusal(
                f"An HMM needs 1 to {MOST_STATES} states, a mixture or more, and the engine native or pomegranate."
            )
        self.n_states, self.n_mixtures, self.max_iter, self.tol = n_states, n_mixtures, max_iter, tol
        self.variance_floor, self.starved_below, self.engine = variance_floor, starved_below, engine

    def fit(self, X: Any, lengths: Any = None, *, pooled_variance: FloatArray | None = None) -> Self:
        """Train on the sequences. Models that will compete should share one `pooled_variance` for their floors."""
        frames, lengths = self._sequences(X, lengths)
        # Variances come from sums of squares, so the data is roughly centred before it is rounded.
        centre = frames[:: len(frames) // 256 + 1].mean(axis=0, dtype=np.float64)
        native = hmm_native.Engine(frames, lengths, centre, np.float32)
        segments = native.uniform_segments(self.n_states, self.n_mixtures)
        mean, mean_square = (sums.sum(axis=(0, 1)) / len(frames) for sums in segments[1:])
        variance = mean_square - mean**2 if pooled_variance is None else pooled_variance
        floor = np.where(variance > 1e-20 * centre**2, self.variance_floor * variance, 0)
        floor[floor == 0] = CONSTANT_FLOOR

        model = reestimate(segments, len(lengths), floor, 0)
        sides = np.arange(self.n_mixtures)[:, None] * 2.0 - (self.n_mixtures - 1)
        model = model._replace(means=model.means + SPLIT_DISTANCE * sides * np.sqrt(model.variances))
        engine = native if self.engine == "native" else self._engine(frames - centre, lengths)
        self.history_: list[float] = []
        for _ in range(self.max_iter):
            likelihood, statistics = engine.expect(model)
            self.history_.append(likelihood)
            model = reestimate(statistics, len(lengths), floor, self.starved_below)
            if len(self.history_) > 1 and abs(likelihood - self.history_[-2]) < self.tol * len(frames):
                break
        self.parameters_ = model._replace(means=model.means + centre)
        return self

    def score(self, X: Any, lengths: Any = None) -> float:
        """Return the total log-likelihood of the sequences."""
        if not hasattr(self, "parameters_"):
            raise Refusal("This LeftRightHMM is not fitted yet: call fit first.")
        return float(self.score_under([self.parameters_], X, lengths).sum())

    def score_under(self, models: list[Parameters], X: Any, lengths: Any = None) -> FloatArray:
        """Return the log-likelihood of each sequence under each of `models`, shaped (sequences, models)."""
        frames, lengths = self._sequences(X, lengths)
        if frames.shape[1] != models[0].means.shape[2]:
            raise Refusal(f"X has {frames.shape[1]} columns, but the model has {models[0].means.shape[2]}.")
        engine = self._engine(frames, lengths)
        return np.stack([engine.scores(model) for model in models], axis=1)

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

    def _engine(self, frames: FloatArray, lengths: IntArray) -> Any:
        try:
            return import_module(ENGINES[self.engine]).Engine(frames, lengths)
        except ModuleNotFoundError as error:
            raise Refusal(f"{error.name} is missing: install vocalsift with its 'pomegranate' extra.") from error

    def _sequences(self, X: Any, lengths: Any) -> tuple[FloatArray, IntArray]:
        frames = np.asarray(X)
        if frames.ndim != 2 or not frames.size or not np.isfinite(frames).all():
            raise Refusal("X must be finite and shaped (frames, dimensions), with at least one of each.")
        lengths = np.asarray([len(frames)] if lengths is None else lengths, dtype=np.int64)
        if lengths.ndim != 1 or lengths.sum() != len(frames) or lengths.min() < 1:
            raise Refusal(f"lengths must be positive and add up to the {len(frames)} rows of X.")
        if lengths.min() >= self.n_states:
            return frames, lengths
        stretched = np.maximum(lengths, self.n_states)
        starts = np.cumsum(lengths) - lengths
        picks = [
            start + np.arange(new) * old // new for start, old, new in zip(starts, lengths, stretched, strict=True)
        ]
        return frames[np.concatenate(picks)], stretched
