import itertools

import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from support.signals import vowel
from support.voices import speech_in
from vocalsift.dsp.runs import difference
from vocalsift.features.acoustic import functionals
from vocalsift.features.acoustic.names import FINE, NAMES, PERCENTILES, enrolment_shares
from vocalsift.features.sets import Acoustic

RATE = 16000


def columns(samples):
    return dict(zip(NAMES, Acoustic().extract(speech_in(samples, RATE)), strict=True))


def random_contours(length):
    return np.random.default_rng(length).gamma(2, size=(4, length)).astype(np.float32)


def described(contours):
    return dict(zip(FINE, functionals.describe(contours, difference(contours)), strict=True))


@settings(max_examples=25)
@given(st.integers(4, 700))
def test_statistics_are_numpys_and_scipys(length):
    contours = random_contours(length)
    padded = np.pad(contours, [(0, 0), (1, 1)], "edge")
    changes = padded[:, 2:] - padded[:, :-2]
    found = described(contours)
    assert_allclose(found["mean"], contours.mean(axis=1), atol=1e-4)
    assert_allclose(np.exp(found["d_log_magnitude"]), np.abs(changes).mean(axis=1), atol=1e-4)
    for prefix, values in [("", contours), ("d_", changes)]:
        assert_allclose(np.exp(found[f"{prefix}log_spread"]), values.std(axis=1), atol=1e-4)
        assert_allclose(np.sinh(found[f"{prefix}skew"]), scipy.stats.skew(values, axis=1), atol=1e-3)
        assert_allclose(np.exp(found[f"{prefix}log_kurtosis"]), scipy.stats.kurtosis(values, 1, False), atol=2e-3)
    percentiles = np.percentile(contours, PERCENTILES, axis=1)
    expected = np.vstack([percentiles, percentiles[:3:-1] - percentiles[:3]])
    assert_allclose(functionals.order_statistics(contours), expected, atol=1e-4)
    pairs = np.triu_indices(4, 1)
    expected = [np.corrcoef(contours)[pairs], np.corrcoef(changes)[pairs]]
    assert_allclose(functionals.correlations(contours), expected, atol=1e-4)


@pytest.mark.parametrize(("hz", "band"), [(1, 0), (3, 2), (6, 4), (12, 8), (30, 16)])
def test_a_modulation_shows_in_its_band(hz, band):
    found = described(np.sin(2 * np.pi * hz * np.arange(400, dtype=np.float32) / 100)[None])
    assert np.exp(found[f"modulation_{band}hz"]) > 0.9


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_run_statistics(mask):
    lengths = [len(list(run)) for value, run in itertools.groupby(mask) if value]
    sizes = np.log1p([np.mean(lengths), np.std(lengths), max(lengths)] if lengths else [0, 0, 0])
    expected = [np.mean(mask), len(lengths) / len(mask), *sizes]
    assert_allclose(functionals.run_statistics(np.array(mask)), expected, atol=1e-6)


def test_the_columns_of_format_1_come_first():
    assert len(set(NAMES)) == len(NAMES)
    assert NAMES[0] == "mel.band1.mean"
    assert NAMES[3365] == "rhythm.pause.log_longest"


def test_the_names_say_what_a_rising_vowel_does():
    found = columns(vowel(128 * 2 ** np.linspace(0, 1, 2 * RATE), seconds=2))
    assert found["pitch.f0.mean"] == pytest.approx(7.5, abs=0.03)
    assert found["pitch.f0.range_10_90"] == pytest.approx(0.8, abs=0.03)
    assert found["pitch.f0.trend_1"] == pytest.approx(1 / 6, abs=0.01)  # the mean of t·t/2 from -1 to 1
    assert found["strong.f0_slope.p50"] == pytest.approx(0.01, abs=0.002)
    assert np.exp(found["formant.f1.mean"]) == pytest.approx(700, rel=0.1)
    assert found["rhythm.voiced.share"] == 1
    assert_allclose([found[f"profile.f0.part{n + 1}"] for n in range(1, 11)], 7 + np.arange(1, 11) / 11, atol=0.04)


def test_the_histogram_of_a_steady_pitch_centres_on_it():
    found = columns(vowel(200))
    shares = np.array([found[f"histogram.f0.bin{n + 1}"] for n in range(14)]) ** 2
    assert shares.sum() == pytest.approx(1)
    assert 2 ** (shares @ (6 + np.arange(14) / 4)) == pytest.approx(200, rel=0.01)


def test_enrolment_takes_more_of_where_a_contour_lies_than_of_how_it_moves():
    shares = dict(zip(NAMES, enrolment_shares(), strict=True))
    assert shares["pitch.f0.p50"] == shares["mel.band3.mean"] > shares["pitch.f0.d_p50"] == shares["pitch.f0.trend_1"]
