import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from vocalsift.dsp.quantiles import quantiles
from vocalsift.dsp.runs import runs, widen, without_short_runs


@pytest.mark.parametrize("shape", [(1,), (2,), (37,), (3, 50)])
def test_quantiles_are_those_of_numpy(shape):
    values = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    shares = (0, 0.02, 0.5, 0.9, 1)
    assert_allclose(quantiles(values, *shares), np.quantile(values, shares, axis=-1), atol=1e-6)


@given(st.lists(st.booleans(), max_size=30))
def test_runs_are_the_groups_of_equal_values(flags):
    mask = np.array([*flags, True])
    groups = [list(group) for _, group in itertools.groupby(mask)]
    lengths = [len(group) for group in groups if group[0]]
    starts, stops = runs(mask).T
    assert (stops - starts).tolist() == lengths
    assert without_short_runs(mask, 3).tolist() == [flag and len(group) >= 3 for group in groups for flag in group]
    frames = np.flatnonzero(mask)
    assert widen(frames, 1, 2).tolist() == sorted({frame + step for frame in frames for step in range(-1, 3)})
