import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from vocalsift.kernels.lanes import WIDTH, broadcast, exp, kernel, log, rows


@kernel
def exp_and_log(values, out):
    for block in range(len(values) // WIDTH):
        rows(out[0])[block] = exp(rows(values)[block])
        rows(out[1])[block] = log(abs(rows(values)[block]))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-13), (np.float32, 4e-6)])
def test_exp_and_log_of_lanes_agree_with_numpy(dtype, tolerance):
    values = np.random.default_rng(0).uniform(-59, 80, 4096) * np.resize([1, 1e-2, 1e-9], 4096)
    values, out = values.astype(dtype), np.empty((2, len(values)), dtype)
    exp_and_log(values, out)
    assert_allclose(out[0], np.exp(values), rtol=tolerance)
    assert_allclose(out[1], np.log(np.abs(values)), rtol=tolerance, atol=tolerance / 100)


@kernel
def pick_rows(cube, out):
    picked = rows(out)
    picked[0] = rows(cube[1])[3]
    picked[1] = rows(cube[2], 5)[1]
    picked[2] = rows(cube[:, 2], 7)[1]
    picked[3] = rows(cube, 9, 10)[2]
    picked[4] = broadcast(np.float32(1)) + 1e-10
    picked[5] = broadcast(1.0) + 1e-10


def test_rows_are_the_slices_that_they_stand_for():
    cube = np.arange(3.0 * 4 * 50).reshape(3, 4, 50)
    out = np.empty((6, WIDTH))
    pick_rows(cube, out)
    assert_array_equal(out[:4], [cube[1].flat[96:128], cube[2, 1, 5:37], cube[1, 2, 7:39], cube.flat[29:61]])
    assert_array_equal(out[4:], np.repeat([[1], [1 + 1e-10]], WIDTH, axis=1))
