import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support.signals import vowel
from support.voices import measured
from vocalsift.evaluation.statistics.effects import holm, label_effects, number_effects, speaker_changes

LABELS = ["angry", "neutral", "sad"]


def design(n_speakers, takes=4):
    return np.tile(np.repeat(LABELS, takes), n_speakers), np.repeat(np.arange(n_speakers), 3 * takes).astype(str)


def by_label(values, labels, speakers, neutral="neutral"):
    table = label_effects(pd.DataFrame({"m": values}), labels, speakers, neutral)
    return table.set_index("label")


def correlated(values, target, speakers):
    return number_effects(pd.DataFrame({"m": values}), target, speakers).iloc[0]


def test_planted_shifts_of_pitch_and_level_are_recovered_from_audio():
    rng = np.random.default_rng(0)
    labels, speakers = design(6, takes=3)
    f0 = np.repeat(rng.uniform(90, 220, 6), 9) + 30 * (labels == "angry") + rng.normal(0, 2, 54)
    level = np.repeat(rng.uniform(-35, -25, 6), 9) - 6 * (labels == "sad") + rng.normal(0, 0.4, 54)
    signals = [vowel(pitch, seconds=0.3) for pitch in f0]
    measures = pd.DataFrame([measured(x / x.std() * 10 ** (db / 20)) for x, db in zip(signals, level, strict=True)])
    table = label_effects(measures, labels, speakers, "neutral")
    table = table.set_index(["measure", "label"])
    planted = table.loc[[("f0_mean", "angry"), ("intensity_mean", "sad")]]
    assert_allclose(planted["difference"], [30, -6], rtol=0.06)
    assert (planted["p_adjusted"] < 0.01).all()
    assert (table.loc[[("f0_mean", "sad"), ("intensity_mean", "angry")], "p_adjusted"] > 0.05).all()


def test_an_effect_is_a_paired_test_of_the_speakers_who_have_both_labels():
    labels, speakers = design(7)
    values = np.random.default_rng(0).normal(size=84) + (labels == "angry")
    values[0] = values[(speakers == "6") & (labels == "neutral")] = np.nan
    means = pd.Series(values).groupby([speakers, labels]).mean().unstack().dropna()
    expected = stats.ttest_rel(means["angry"], means["neutral"])
    found = by_label(values, labels, speakers).loc["angry"]
    assert_allclose([found.low, found.high], expected.confidence_interval())
    assert_allclose([found.dz, found.p_adjusted], [expected.statistic / np.sqrt(6), 2 * expected.pvalue])
    assert (found.speakers, found.by_speaker) == (6, True)


def test_one_speakers_effect_is_welchs_test_of_the_utterances():
    labels, speakers = design(1, takes=9)
    values = np.random.default_rng(0).normal(size=27) * np.where(labels == "sad", 3, 1)
    expected = stats.ttest_ind(values[labels == "sad"], values[labels == "neutral"], equal_var=False)
    found = by_label(values, labels, speakers).loc["sad"]
    assert_allclose([found.low, found.high], expected.confidence_interval())
    assert not found.by_speaker


def test_single_takes_of_two_speakers_give_a_difference_without_a_test():
    found = by_label([5, 1, 0, 7, 1, 0], *design(2, takes=1)).loc["angry"]
    assert found.difference == 5
    assert np.isnan([found.low, found.high, found.p_adjusted]).all()


def test_without_neutral_each_label_is_set_against_the_others():
    labels, speakers = design(4)
    table = by_label(6.0 * (labels == "angry") + 100 * speakers.astype(int), labels, speakers, neutral=None)
    assert_allclose(table["difference"], [6, -3, -3])


def test_a_speakers_change_is_from_their_own_reference_and_is_missing_without_one():
    values = pd.DataFrame({"m": [1, 3, 7, 10, 5, 4, 99]}, dtype=float)
    changes = speaker_changes(values, list("nnanaac"), list("pppqqqr"), "n")["m"]
    assert changes.dropna().to_dict() == {("p", "a"): 5, ("q", "a"): -5.5}
    assert np.isnan(changes["r", "c"])


def test_two_speakers_without_neutral_have_welchs_variance_of_their_contrast():
    labels, speakers = design(2, takes=5)
    values = np.random.default_rng(0).normal(size=30)
    parts = np.array([2, -1, -1] * 2) ** 2 / 16 * values.reshape(6, 5).var(axis=1, ddof=1) / 5
    margin = stats.t.ppf(0.975, parts.sum() ** 2 / (parts**2 / 4).sum()) * np.sqrt(parts.sum())
    found = by_label(values, labels, speakers, neutral=None).loc["angry"]
    assert found.high - found.difference == pytest.approx(margin)


def test_a_constant_or_missing_measure_is_no_finding():
    labels, speakers = design(4)
    assert list(by_label(np.full(48, 0.1), labels, speakers)["p_adjusted"]) == [1, 1]
    assert by_label(np.full(48, np.nan), labels, speakers)["p_adjusted"].isna().all()
    for value in (0.1, np.nan):
        assert np.isnan(correlated(np.full(48, value), np.arange(48), speakers).p_adjusted)


def test_a_correlation_is_within_speakers_even_against_the_trend_between_them():
    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(12), 50)
    own = rng.normal(size=600)
    found = correlated(0.6 * own + 0.8 * rng.normal(size=600) - 5 * speakers, own + 5 * speakers, speakers)
    assert found.low < 0.6 < found.high < found.low + 0.2
    assert found.p_adjusted < 1e-4
    assert found.speakers == 12


def test_holm_steps_down_over_the_tests_that_were_made():
    assert_allclose(holm(pd.Series([0.04, np.nan, 0.01, 0.03, 0.6])), [0.09, np.nan, 0.04, 0.09, 0.6])


def null_measures(rng, speakers, varying, n=6):
    """Skewed measures on which speakers differ, and react to `varying` each in their own way, by 0 on average."""
    own = rng.normal(size=(2, speakers.max() + 1, n))[:, speakers]
    return pd.DataFrame(3 * own[0] + 0.5 * own[1] * varying[:, None] + rng.gamma(2, size=(len(speakers), n)))


def test_with_no_effect_the_adjusted_p_values_hold_their_rate():
    rng = np.random.default_rng(0)
    trials, false_findings = 120, np.zeros(2)
    for _ in range(trials):
        speakers = np.repeat(np.arange(8), rng.integers(15, 60, 8))
        labels, target = rng.choice(LABELS, len(speakers)), rng.normal(size=len(speakers))
        tables = (
            label_effects(null_measures(rng, speakers, labels == "sad"), labels, speakers, "neutral"),
            number_effects(null_measures(rng, speakers, target), target, speakers),
        )
        false_findings += [(table["p_adjusted"] < 0.05).any() for table in tables]
    assert (false_findings <= stats.binom.ppf(0.99, trials, 0.05)).all()
