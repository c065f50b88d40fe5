import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from vocalsift.models import ridge
from vocalsift.models.calibration import probabilities, temperature_of
from vocalsift.models.examples import Examples
from vocalsift.models.linear import fit_linear

SHAPES = pytest.mark.parametrize("n_features", [20, 200], ids=["tall", "wide"])


def examples(targets, n_labels, folds=4):
    speakers = np.arange(len(targets)) * folds // len(targets)
    return Examples(targets, n_labels, np.zeros(len(targets), bool), speakers, 0 * speakers, speakers)


def labelled(n_rows, n_features, n_labels=3, separation=0.4, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_labels
    shared = rng.normal(size=(n_rows, 5)) @ rng.normal(size=(5, n_features))
    means = separation * rng.normal(size=(n_labels, n_features))
    return rng.normal(size=(n_rows, n_features)) + shared / 2 + means[labels], labels


def z_scores(features):
    return np.clip((features - features.mean(axis=0)) / features.std(axis=0), -3, 3)


def assert_proportional(ours, theirs):
    assert_allclose(ours / ours.std(), theirs / theirs.std(), atol=2e-3)


def centred(scores):
    return scores - scores.mean(axis=1, keepdims=True)


def test_the_temperature_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (20000, 4))
    labels = (rng.random((20000, 1)) > scipy.special.softmax(logits, axis=1).cumsum(axis=1)).sum(axis=1)
    assert temperature_of(7 * logits, labels) == pytest.approx(7, rel=0.03)


@SHAPES
def test_the_classifier_is_scikit_learns_shrinkage_lda(n_features):
    features, labels = labelled(120, n_features)
    standard = z_scores(features)
    within = np.mean([standard[labels == label].var(axis=0) for label in range(3)])
    penalty = 3 * n_features / 120
    lda = LinearDiscriminantAnalysis("lsqr", shrinkage=penalty / (penalty + within)).fit(standard, labels)
    model = fit_linear(features, examples(labels, 3), penalty=3)
    assert_proportional(centred(model.scores(features)), centred(lda.decision_function(standard)))


@SHAPES
def test_numbers_get_scikit_learns_ridge_stretched_by_its_folds_to_their_own_spread(n_features):
    features, labels = labelled(120, n_features, separation=1)
    numbers = 50 + 10 * labels + np.random.default_rng(1).normal(size=120)
    standard, peer, folds = z_scores(features), Ridge(n_features), examples(numbers, 0).inner_fold
    held_out = np.concatenate(
        [
            peer.fit(standard[folds != fold], numbers[folds != fold]).predict(standard[folds == fold])
            for fold in range(4)
        ]
    )
    factor = numbers.std() / np.sqrt(np.mean((held_out - numbers.mean()) ** 2))
    expected = numbers.mean() + factor * (peer.fit(standard, numbers).predict(standard) - numbers.mean())
    assert_allclose(fit_linear(features, examples(numbers, 0)).scores(features)[:, 0], expected, atol=0.01)


def test_probabilities_are_calibrated_on_new_rows():
    features, labels = labelled(6000, 100, separation=0.12)
    chances = probabilities(fit_linear(features[:900], examples(labels[:900], 3)).scores(features[900:]))
    accuracy = np.mean(chances.argmax(axis=1) == labels[900:])
    assert 0.5 < accuracy < 0.9
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


@SHAPES
def test_labels_that_only_the_speaker_explains_are_not_trusted_even_with_copies(n_features):
    rng = np.random.default_rng(0)
    speakers = np.arange(80) // 2
    voices = rng.normal(size=(40, n_features))
    features = voices[speakers] + 0.3 * rng.normal(size=(80, n_features))
    twice = np.tile(speakers, 2)
    model = fit_linear(
        np.vstack([features, features + 0.01]),
        Examples(twice % 2, 2, np.arange(160) >= 80, twice, 0 * twice, twice % 5),
    )
    assert probabilities(model.scores(rng.normal(size=(200, n_features)))).max(axis=1).mean() < 0.62


def test_a_corpus_is_no_sign_of_the_label_that_it_has_most_of_nor_of_its_higher_ratings():
    rng = np.random.default_rng(0)
    corpora = np.arange(2000) % 2
    labels = corpora ^ (rng.random(2000) < 0.15)
    features = np.column_stack([labels, corpora]) * 2 + rng.normal(size=(2000, 2))
    for given in (examples(labels, 2), examples(labels * 1.0, 0)):
        model = fit_linear(features, replace(given, corpora=corpora, inner_fold=corpora))
        of_label, of_corpus = model.weights[:, -1] * model.scale
        assert abs(of_corpus) < 0.15 * of_label


def test_a_rare_label_is_found_as_often_as_a_common_one():
    rng = np.random.default_rng(0)
    labels = (np.arange(4000) % 10 == 0).astype(int)
    features = labels[:, None] + rng.normal(size=(4000, 2))
    predicted = fit_linear(features, examples(labels, 2)).scores(features).argmax(axis=1)
    assert np.mean(predicted[labels == 1]) == pytest.approx(np.mean(1 - predicted[labels == 0]), abs=0.05)


def test_a_dev_set_calibrates_and_then_joins_the_fit():
    features, labels = labelled(240, 30)
    with_dev = replace(examples(labels, 3), inner_fold=np.where(np.arange(240) < 60, 0, -1))
    assert_proportional(
        fit_linear(features, with_dev).scores(features), fit_linear(features, examples(labels, 3)).scores(features)
    )


def test_missing_values_count_as_the_mean_and_useless_columns_as_nothing():
    features, labels = labelled(120, 20, separation=1)
    features[np.random.default_rng(0).random(features.shape) < 0.1] = np.nan
    features[:, 0], features[:, 1] = np.nan, 7
    model = fit_linear(features, examples(labels, 3))
    filled = np.where(np.isnan(features), model.mean, features)
    filled[:, :2] = 1000
    assert_allclose(model.scores(features), model.scores(filled))
    assert np.mean(model.scores(features).argmax(axis=1) == labels) > 0.9


@pytest.mark.parametrize("n_features", [1, 50])
def test_features_that_never_vary_give_even_chances_or_the_mean(n_features):
    features, labels = np.ones((24, n_features)), np.arange(24) % 3
    assert_allclose(probabilities(fit_linear(features, examples(labels, 3)).scores(features)), 1 / 3, atol=0.01)
    assert_allclose(fit_linear(features, examples(labels * 1.0, 0)).scores(features), 1, atol=1e-5)


@SHAPES
def test_the_least_penalty_copes_with_repeated_rows_and_a_feature_that_tells_all(n_features):
    labels = np.arange(120) % 3
    features = np.eye(3)[labels] @ np.random.default_rng(0).normal(size=(3, n_features))
    assert_array_equal(fit_linear(features, examples(labels, 3), penalty=1e-3).scores(features).argmax(axis=1), labels)


def test_a_rows_scores_do_not_depend_on_its_batch():
    features, labels = labelled(120, 333)
    model = fit_linear(features, examples(labels, 3))
    assert_array_equal(model.scores(features), np.vstack([model.scores(row[None]) for row in features]))


def test_blocks_give_the_same_model_without_holding_the_rows(monkeypatch):
    features, labels = labelled(12000, 200, n_labels=2)
    whole = fit_linear(features, examples(labels, 2))
    monkeypatch.setattr(ridge, "ROWS_AT_ONCE", 100)
    tracemalloc.start()
    in_blocks = fit_linear(features, examples(labels, 2))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < features.nbytes / 4
    assert_allclose(in_blocks.scores(features), whole.scores(features), atol=0.02)


@SHAPES
def test_copies_that_lie_elsewhere_do_not_shift_what_the_originals_get(n_features):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, n_features))
    numbers = features[:, :5].sum(axis=1)
    both = replace(examples(np.tile(numbers, 2), 0), is_copy=np.arange(120) >= 60, inner_fold=np.arange(120) % 4)
    model = fit_linear(np.vstack([features, features + 1]), both)
    assert model.scores(features).mean() == pytest.approx(numbers.mean(), abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_every_fold_and_the_whole_get_scikit_learns_ridge_from_each_solver(seed, monkeypatch):
    monkeypatch.setattr(ridge, "ROWS_AT_ONCE", 32)
    monkeypatch.setattr(ridge, "COLUMNS_AT_ONCE", 16)
    monkeypatch.setattr(ridge, "SAMPLED_ROWS", 20)
    rng = np.random.default_rng(seed)
    n_rows, n_features, penalty = rng.integers(30, 300), rng.integers(2, 80), 10 ** rng.uniform(0, 2)
    design = labelled(n_rows, n_features, seed=seed)[0].astype(np.float32)
    goals = (design[:, :2] @ rng.normal(size=(2, 4)) + rng.normal(size=(n_rows, 4))).astype(np.float32)
    numbers = rng.integers(-(seed % 2), rng.integers(2, 6), n_rows)  # -1 is in no fold
    folds = [numbers == fold for fold in range(numbers.max() + 1)]
    for solver in (ridge.solve_dual, ridge.solve_iteratively, ridge.solve_primal):
        solutions = solver(design.__getitem__, goals, folds, penalty)
        for held_out, solution in zip([*folds, np.zeros(n_rows, bool)], solutions, strict=True):
            features, wanted = design[~held_out], goals[~held_out, :-1]
            weights = Ridge(penalty, fit_intercept=False).fit(features.astype(float), wanted).coef_.T
            error = np.linalg.norm(features @ (solution.weights - weights)) / np.linalg.norm(features @ weights)
            assert error < (5e-3 if held_out.any() else 1e-4)
            explained = wanted.T @ features @ weights
            assert_allclose(solution.explained, explained, atol=1e-4 * explained.max())


@pytest.mark.parametrize("n_varying", [0, 5])
def test_constant_features_get_no_weight_and_change_no_score(n_varying):
    features, labels = labelled(90, 5)
    varying = features[:, :n_varying]
    padded = np.insert(varying, [0, 0, n_varying], 7, axis=1)
    model = fit_linear(padded, examples(labels, labels.max() + 1))
    assert not model.weights[[0, 1, -1]].any()
    assert np.isfinite(model.scores(padded)).all()
    if n_varying:
        alone = fit_linear(varying, examples(labels, labels.max() + 1))
        assert_allclose(model.scores(padded), alone.scores(varying), atol=1e-4)
