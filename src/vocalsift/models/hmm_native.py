"""The compiled HMM engine. It is exact in the sense of log-domain arithmetic: no path underflows."""

import math

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.base.lanes import WIDTH, aligned, anywhere, exp, kernel, log, padded_length, rows, total
from vocalsift.models.hmm_parameters import Parameters, Statistics

IMPOSSIBLE = -1e300
# Sums are taken over this many blocks at a time, which stay in the nearest cache.
TILE = 8


class Engine:
    """Sequences, shaped (frames, dimensions) end to end, laid out once for many rounds."""

    def __init__(self, frames: FloatArray, lengths: IntArray) -> None:
        self.bounds = np.concatenate(([0], np.cumsum(lengths)))
        n_blocks, whole = padded_length(len(frames)) // WIDTH, len(frames) // WIDTH
        self.blocks = aligned((n_blocks, frames.shape[1], WIDTH))
        self.blocks[:whole] = frames[: whole * WIDTH].reshape(whole, WIDTH, frames.shape[1]).transpose(0, 2, 1)
        self.blocks[whole:, :, : len(frames) % WIDTH] = frames[whole * WIDTH :].T
        self.shares = self.trellis = aligned((0, 0, 0))

    def scores(self, model: Parameters) -> FloatArray:
        """Return each sequence's log-likelihood."""
        n_states, n_mixtures, _ = model.means.shape
        if self.shares.shape[:2] != (n_states, n_mixtures):
            self.shares = aligned((n_states, n_mixtures, len(self.blocks) * WIDTH))
            self.trellis = aligned((2, n_states, len(self.blocks) * WIDTH))
        scales = 1 / np.sqrt(2 * model.variances)
        constants = np.log(model.weights) + np.log(scales / math.sqrt(math.pi)).sum(axis=2)
        _emissions(self.blocks, scales, model.means * scales, constants, self.shares, self.trellis[0])
        scores = np.empty(len(self.bounds) - 1)
        leave = np.log(np.maximum(1 - model.stay, 1e-300))
        _forward(self.bounds, np.log(model.stay), leave, self.trellis, np.empty(n_states), scores)
        return scores

    def expect(self, model: Parameters) -> tuple[float, Statistics]:
        """Return the total log-likelihood, and what Baum-Welch needs for its next model."""
        likelihood = float(self.scores(model).sum())
        _posteriors(self.bounds, self.trellis)
        statistics = Statistics(np.zeros_like(model.weights), np.zeros_like(model.means), np.zeros_like(model.means))
        _accumulate(self.blocks, self.trellis[0], self.shares, *statistics)
        return likelihood, statistics


@kernel
def _emissions(
    blocks: FloatArray,
    scales: FloatArray,
    centres: FloatArray,
    constants: FloatArray,
    shares: FloatArray,
    out: FloatArray,
) -> None:
    """Set `out` to each state's log density, and `shares` to each mixture's part of it."""
    n_states, n_mixtures, n = shares.shape
    size = blocks.shape[1]
    for block in range(len(blocks)):
        x = rows(blocks, block * size * WIDTH, WIDTH)
        for state in range(n_states):
            share = rows(shares, state * n_mixtures * n + block * WIDTH, n)
            highest = IMPOSSIBLE
            for mixture in range(n_mixtures):
                density = constants[state, mixture]
                for d in range(size):
                    z = x[d] * scales[state, mixture, d] - centres[state, mixture, d]
                    density -= z * z
                share[mixture] = density
                highest = np.maximum(density, highest)
            summed = 0.0
            for mixture in range(n_mixtures):
                share[mixture] = exp(share[mixture] - highest)
                summed += share[mixture]
            for mixture in range(n_mixtures):
                share[mixture] *= 1.0 / summed
            rows(out, block * WIDTH, n)[state] = highest + log(summed)


@kernel
def _forward(
    bounds: IntArray,
    stay: FloatArray,
    leave: FloatArray,
    trellis: FloatArray,
    current: FloatArray,
    scores: FloatArray,
) -> None:
    """Turn log densities in trellis[0] into scores, and trellis[1] into the chance that a state was just entered.

    The forward probability is the best path's, which needs only sums and maxima, times a factor between 1
    and the number of paths. So nothing underflows, and the exponentials stand outside both recursions.
    """
    _, n_states, n = trellis.shape
    density, odds = trellis[0], trellis[1]
    for sequence in range(len(scores)):
        current[:] = IMPOSSIBLE
        current[0] = density[0, bounds[sequence]]
        for t in range(np.uint64(bounds[sequence] + 1), np.uint64(bounds[sequence + 1])):
            entering = 2 * IMPOSSIBLE
            for state in range(n_states):
                staying, leaving = current[state] + stay[state], current[state] + leave[state]
                odds[state, t] = entering - staying
                current[state] = max(staying, entering) + density[state, t]
                entering = leaving
        scores[sequence] = current[n_states - 1]

    stayed, entered = rows(density, 0, WIDTH), rows(odds, 0, WIDTH)
    for row in range(n_states * n // WIDTH):
        stayed[row], entered[row] = exp(-np.maximum(entered[row], 0.0)), exp(np.minimum(entered[row], 0.0))

    for sequence in range(len(scores)):
        current[:] = 1.0
        for t in range(np.uint64(bounds[sequence] + 1), np.uint64(bounds[sequence + 1])):
            before = 0.0
            for state in range(n_states):
                through = before * odds[state, t]
                before = current[state]
                current[state] = before * density[state, t] + through
                odds[state, t] = through / current[state]
        scores[sequence] += math.log(current[n_states - 1])


@kernel
def _posteriors(bounds: IntArray, trellis: FloatArray) -> None:
    """Set trellis[0] to the probability of each state at each frame, from the last frame backwards."""
    posterior, entered = trellis[0], trellis[1]
    n_states = len(posterior)
    posterior[:, bounds[-1] :] = 0.0
    for sequence in range(len(bounds) - 1):
        last = bounds[sequence + 1] - 1
        posterior[:, last] = 0.0
        posterior[n_states - 1, last] = 1.0
        for back in range(last - bounds[sequence]):
            t, earlier = np.uint64(last - back), np.uint64(last - back - 1)
            from_above = 0.0
            for down in range(n_states):
                state = np.uint64(n_states - 1 - down)
                moved = posterior[state, t] * entered[state, t]
                value = posterior[state, t] - moved + from_above
                posterior[state, earlier] = value if value > 1e-100 else 0.0
                from_above = moved


@kernel
def _accumulate(
    blocks: FloatArray,
    posterior: FloatArray,
    shares: FloatArray,
    occupancy: FloatArray,
    totals: FloatArray,
    squares: FloatArray,
) -> None:
    n_states, n_mixtures, n = shares.shape
    size = blocks.shape[1]
    for first in range(0, len(blocks), TILE):
        count = min(TILE, len(blocks) - first)
        for state in range(n_states):
            for mixture in range(n_mixtures):
                weight = rows(shares, (state * n_mixtures + mixture) * n + first * WIDTH, WIDTH)
                frames = 0.0
                for block in range(count):
                    weight[block] *= rows(posterior, state * n + first * WIDTH, WIDTH)[block]
                    frames += weight[block]
                if not anywhere(frames > 1e-30):
                    continue
                occupancy[state, mixture] += total(frames)
                for d in range(size):
                    x = rows(blocks, (first * size + d) * WIDTH, size * WIDTH)
                    plain = squared = 0.0
                    for block in range(count):
                        weighted = weight[block] * x[block]
                        plain += weighted
                        squared += weighted * x[block]
                    totals[state, mixture, d] += total(plain)
                    squares[state, mixture, d] += total(squared)
