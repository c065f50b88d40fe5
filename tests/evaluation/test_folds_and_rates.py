import itertools

import numpy as np
import pytest
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score

from vocalsift.corpus.readers.susas import TRAINING_WORDS
from vocalsift.corpus.recordings import Recording
from vocalsift.evaluation.folds import Design, make_folds
from vocalsift.evaluation.rates import Jackknife, Scores
from vocalsift.settings import Folds


def susas(n_speakers=9):
    words = [*TRAINING_WORDS, *"abcdefghijklmno"]
    rows = itertools.product("wxyz", map(str, range(n_speakers)), words, "12")
    return Design.of([Recording("", "", *row) for row in rows], list("wxyz"), True)


@pytest.mark.parametrize(
    ("split", "groups", "n_speakers", "n_folds"),
    [
        ("speaker-independent", "speakers", 24, 24),
        ("speaker-independent", "speakers", 25, 5),
        ("text-independent", "texts", 9, 21),
        ("round-robin", "replicas", 9, 18),
    ],
)
def test_each_group_is_tested_once_and_never_trained_on_then(split, groups, n_speakers, n_folds):
    design = susas(n_speakers)
    folds, names = make_folds(split, design, Folds(), 0), getattr(design, groups)
    assert len(folds.test) == n_folds
    assert_array_equal(folds.test.sum(axis=0), 1)
    assert not any(set(names[train]) & set(names[test]) for train, test in zip(folds.train, folds.test, strict=True))


@pytest.mark.parametrize(
    ("split", "n_folds", "sizes"),
    [("training-words", 1, (108, 270)), ("text-dependent", 18, (17 * 6, 6)), ("holdout", 30, (265, 113))],
)
def test_the_papers_splits_have_the_papers_sizes(split, n_folds, sizes):
    design = susas()
    folds = make_folds(split, design, Folds(), 0)
    assert len(np.unique(folds.test, axis=0)) == n_folds
    assert not (folds.train & folds.test).any()
    for masks, size in zip((folds.train, folds.test), sizes, strict=True):
        assert_array_equal([np.bincount(design.labels[mask]) for mask in masks], size)


def simulated(rng, skill, n_speakers=10, per_label=8):
    """Decisions on four labels, where each speaker is easier or harder, overall and label by label."""
    speakers, labels = (grid.ravel() for grid in np.meshgrid(range(n_speakers), range(4), range(per_label))[:2])
    logits = skill + rng.normal(0, 0.7, n_speakers)[speakers] + rng.normal(0, 0.5, (n_speakers, 4))[speakers, labels]
    predicted = np.where(rng.random(len(labels)) < scipy.special.expit(logits), labels, (labels + 1) % 4)
    return Scores(np.arange(len(labels)), speakers, np.eye(4)[predicted]), labels, speakers


@pytest.mark.parametrize("skill", [0.0, 1.2, 2.5])
def test_intervals_cover_the_true_uar_of_ten_speakers(skill):
    rng = np.random.default_rng(0)
    truth = 100 * scipy.stats.norm(skill, np.hypot(0.7, 0.5)).expect(scipy.special.expit)
    estimates = [Jackknife.of(*simulated(rng, skill)).interval() for _ in range(2000)]
    assert 0.93 <= np.mean([estimate.low <= truth <= estimate.high for estimate in estimates]) <= 0.98


def test_with_balanced_speakers_the_intervals_are_students():
    rng = np.random.default_rng(1)
    (first, labels, speakers), (second, _, _) = simulated(rng, 0.8, per_label=30), simulated(rng, 0.2, per_label=30)
    own, other = ([100 * np.mean((s.predicted == labels)[speakers == k]) for k in range(10)] for s in (first, second))
    a, b = Jackknife.of(first, labels, speakers), Jackknife.of(second, labels, speakers)
    assert a.value == pytest.approx(100 * balanced_accuracy_score(labels, first.predicted))
    assert_allclose(a.interval()[1:3], scipy.stats.ttest_1samp(own, 0).confidence_interval())
    assert_allclose(a.minus(b)[1:3], scipy.stats.ttest_rel(own, other).confidence_interval())


@pytest.mark.parametrize(("n_speakers", "holds_for"), [(2, "these speakers only"), (3, "new speakers")])
def test_repeated_decisions_are_no_new_evidence(n_speakers, holds_for):
    scores, labels, speakers = simulated(np.random.default_rng(0), 1, n_speakers)
    repeated = Scores(*(np.concatenate([field] * 30) for field in scores))
    once, often = (Jackknife.of(own, labels, speakers).interval() for own in (scores, repeated))
    assert_allclose(often[:3], once[:3])
    assert (often.holds_for, repeated.n) == (holds_for, len(labels))


def test_a_perfect_score_keeps_wilsons_doubt():
    estimate = Jackknife.of(*simulated(np.random.default_rng(0), 50)).interval()
    assert estimate.low == pytest.approx(
        100 * scipy.stats.binomtest(320, 320).proportion_ci(method="wilson").low, abs=1e-3
    )
