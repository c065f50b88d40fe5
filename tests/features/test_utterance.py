import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.signals import tone, vowel
from vocalsift import Refusal, utterance_features
from vocalsift.features.utterance.contours import FALLING, FLAT, PLATEAU, RISING, contour_parts


def parts(values):
    kinds, lengths = contour_parts(np.array(values, dtype=np.float32), smoothing=1, threshold=10.0)
    return list(zip(kinds[lengths > 0], lengths[lengths > 0], strict=True))


def test_a_trapezoid_rises_holds_and_falls():
    values = [*[0] * 5, *range(10), *[10] * 8, *range(9, -1, -1), *[0] * 5]
    assert parts(values) == [(FLAT, 5), (RISING, 11), (PLATEAU, 6), (FALLING, 11), (FLAT, 5)]


def test_a_shelf_is_no_plateau_but_a_sharp_peak_is():
    assert [kind for kind, _ in parts([0, 1, 2, 2, 2, 2, 3, 4, 5, 2, 1])] == [RISING, FLAT, RISING, PLATEAU, FALLING]


def test_no_slope_spans_an_unvoiced_gap():
    assert parts([1] * 5 + [np.nan] * 15 + [9] * 4) == [(PLATEAU, 5), (PLATEAU, 4)]


def test_names_carry_the_papers_numbers():
    names = utterance_features(vowel(), 16000).index
    assert len(names) == 90
    assert list(names[[1, 20, 21, 47, 63, 87]]) == [
        "02_formant2_mean",
        "21_pitch_existence_percent",
        "22_pitch_plateau_duration_max",
        "48_energy_plateau_duration_p90",
        "64_band_0_250",
        "88_band_2100_3950",
    ]


def test_pitch_features_of_a_known_melody():
    f0 = 120 * 2 ** np.interp(np.arange(16000), [0, 4800, 11200, 16000], [0, 1, 1, 0])
    features = utterance_features(np.r_[vowel(f0), np.zeros(16000)], 16000)
    assert_allclose(
        features[["16_pitch_max", "25_pitch_plateau_mean", "32_pitch_rising_median"]], [240, 240, 170], rtol=0.04
    )
    durations = ["22_pitch_plateau_duration_max", "28_pitch_rising_duration_max", "34_pitch_falling_duration_max"]
    assert_allclose(features[durations], [0.4, 0.3, 0.3], atol=0.035)


def test_pitch_existence_counts_a_pause_within_the_speech_but_none_round_it():
    syllable = vowel(np.linspace(130, 170, 8000), seconds=0.5)
    features = utterance_features(np.r_[syllable, np.zeros(16000), syllable, np.zeros(16000)], 16000)
    assert features["21_pitch_existence_percent"] == pytest.approx(50, abs=2)


def test_energy_features_of_a_known_envelope():
    decibels = np.interp(np.arange(16000), [0, 3200, 12800, 16000], [-30, 0, 0, -30])
    features = utterance_features(tone(500, amplitude=0.2) * 10 ** (decibels / 20), 16000)
    assert_allclose(features[["40_energy_max", "50_energy_plateau_median"]], 10 * np.log10(0.02), atol=0.05)
    assert_allclose(
        features[["45_energy_plateau_duration_max", "52_energy_rising_duration_max"]], [0.6, 0.2], atol=0.03
    )


@pytest.mark.parametrize("rate", [8000, 16000])
def test_band_energies_are_the_mean_squares_of_the_tones_in_them(rate):
    features = utterance_features(
        sum(tone(f, rate=rate, amplitude=a) for f, a in [(400, 0.2), (1200, 0.1), (3000, 0.05)]), rate
    )
    bands = ["72_band_250_600", "74_band_1000_1500", "77_band_2800_3500", "71_band_0_3950"]
    assert_allclose(features[bands], [0.02, 0.005, 0.00125, 0.02625], rtol=0.01)
    assert_allclose(features.iloc[88:], [0.00125 / 0.025, 0.005 / 0.02], rtol=0.01)
    assert features["75_band_1500_2100"] < 1e-5


def test_a_statistic_of_nothing_is_missing_and_silence_is_refused():
    assert np.isnan(utterance_features(tone(200), 16000)["34_pitch_falling_duration_max"])
    with pytest.raises(Refusal, match="silent"):
        utterance_features(np.zeros(16000), 16000)
