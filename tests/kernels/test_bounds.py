"""Any test checks every index when it is run with NUMBA_BOUNDSCHECK=1. These do so in a process of their own."""

import os
import subprocess
import sys

import numpy as np
import pytest

from vocalsift.base.options import AdaptiveGaSettings, GaSettings
from vocalsift.dsp import filters, linear_prediction, spectrum, teager
from vocalsift.kernels.lanes import WIDTH, gather, kernel, rows, stack
from vocalsift.models.hmm.left_right import LeftRightHMM
from vocalsift.selection.bayes.criterion import BayesCriterion
from vocalsift.selection.bayes.trimming import trimmed_selection
from vocalsift.selection.separability.scatter import Scatter, ScatterSums
from vocalsift.selection.separability.search import search


@kernel
def touch(matrix, way, index):
    if way == 0:
        rows(matrix)[index] = 1.0
    elif way == 1:
        rows(matrix, 0)[index] = 1.0
    elif way == 2:
        rows(matrix, index)[0] = 1.0
    elif way == 3:
        rows(matrix, 1, 1)[index] = 1.0
    elif way == 4:
        stack(2)[index] = 1.0
    elif way == 5:
        gather(matrix[0], np.full(WIDTH, index), stack(5), 5)
    else:
        matrix[index, 0] = 1.0


def overruns():
    matrix = np.zeros((3, WIDTH + 8))
    for way, (lowest, highest) in enumerate([(0, 2), (0, 2), (0, 8), (-1, 87), (0, 1), (0, 35), (-3, 2)]):
        touch(matrix, way, lowest)
        touch(matrix, way, highest)
        for index in (lowest - 1, highest + 1):
            with pytest.raises(IndexError):
                touch(matrix, way, index)


def main_kernels():
    """The sizes lie on both sides of a whole block of lanes."""
    rng = np.random.default_rng(0)
    for size in (3, WIDTH, WIDTH + 1):
        labels = np.arange(3 * size + 6) % 3
        X = rng.normal(size=(len(labels), size)) + labels[:, None]
        held_out = np.arange(len(labels)) < np.array([[size], [2]])
        options = AdaptiveGaSettings(feature_genes=2, population=9, generations=2, mutation=0.9)
        assert len(trimmed_selection(BayesCriterion(X, labels, held_out, 1.0), size, 0, options)[0])

        scatter = Scatter.from_sums(ScatterSums.of(X, labels, 3), 1e-6)
        for method in ("ga", "exchange"):
            assert (
                len(search(scatter, 2, method, 0, ga=GaSettings(population=size, generations=3), restarts=1).components)
                == 2
            )

        lengths = np.r_[[2] * size, size + 6]
        assert np.isfinite(LeftRightHMM(max_iter=2).fit(X, lengths).history_).all()

        reach = teager.filter_reach(8000)
        starts = reach + 80 * np.arange(size)
        samples = rng.normal(size=starts[-1] + 80 * teager.HOPS_PER_FRAME + reach).astype(np.float32)
        assert teager.envelope_areas(samples, 8000, starts).shape == (16, size)
        assert spectrum.power_spectra(samples, starts, np.ones(240, np.float32)).shape == (129, size)
        assert len(filters.decimated(samples[: 2 * size + 4], samples[:5], 2)) == size
        polynomial = linear_prediction.levinson(0.5 ** np.arange(17)[:, None] * np.ones(size)).polynomial
        assert np.isfinite(linear_prediction.line_spectral_frequencies(polynomial)).all()
        assert np.isfinite(linear_prediction.lpc_cepstrum(polynomial)).all()


@pytest.mark.parametrize("check", [overruns, main_kernels])
def test_with_bounds_checked(check):
    # The lowest level of optimisation at which every kernel can be kept on disk.
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}
    finished = subprocess.run(
        [sys.executable, __file__, check.__name__], env=environment, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]]()
