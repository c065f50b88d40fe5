import numpy as np
import pytest
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from vocalsift.dsp import filters, levels, spectrum


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(("length", "size", "n_frames"), [(7, 8, 1), (240, 256, 32), (480, 512, 33), (1024, 1024, 70)])
def test_power_spectra_are_numpys(length, size, n_frames):
    samples, window = noise(5000), noise(length)
    starts = np.random.default_rng(0).integers(len(samples) - length + 1, size=n_frames)
    expected = np.abs(np.fft.rfft(sliding_window_view(samples, length)[starts] * window.astype(float), size)) ** 2
    power = spectrum.power_spectra(samples, starts, window)
    assert_allclose(power, expected.T, atol=1e-6 * expected.max())


@pytest.mark.parametrize("n_bins", [129, 225, 321])
def test_the_autocorrelation_is_the_inverse_transform(n_bins):
    values = noise(n_bins, 40)
    assert_allclose(spectrum.autocorrelation(values), np.fft.irfft(values.astype(float), axis=0)[:17], atol=1e-12)


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_decimation_keeps_every_nth_value_of_the_correlation(stride):
    samples, taps = noise(1003), noise(25)
    assert_allclose(filters.decimated(samples, taps, stride), np.correlate(samples, taps)[::stride], atol=1e-5)


def test_levels_are_those_left_without_the_mean_or_a_straight_line():
    samples = noise(1000) + np.linspace(0, 50, 1000, dtype=np.float32)
    frames = sliding_window_view(samples.astype(float), 240)[::80]
    assert_allclose(levels.frame_power(samples, 80), frames.var(axis=1), rtol=1e-5)
    detrended = scipy.signal.detrend(frames.reshape(-1, 6, 40))
    assert_allclose(levels.detrended_levels(samples, 80), 10 * np.log10(detrended.var(axis=(1, 2))), atol=1e-4)
    blocks = samples[:992].reshape(-1, 16)
    assert_allclose(levels.block_moments(samples, 16), [blocks.mean(axis=1), np.mean(blocks**2, axis=1)], rtol=1e-5)
