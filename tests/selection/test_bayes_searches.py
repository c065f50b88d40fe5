import numpy as np
import pytest
import scipy.spatial
import scipy.stats
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from vocalsift import FloatingSelector, GaussianBayes
from vocalsift.base.options import AdaptiveGaSettings
from vocalsift.models.scaling import Scaling
from vocalsift.models.splits import random_splits
from vocalsift.selection.bayes import removal
from vocalsift.selection.bayes.adaptive import adaptive_search, diversity
from vocalsift.selection.bayes.criterion import BayesCriterion
from vocalsift.selection.bayes.floating import floating_search
from vocalsift.selection.bayes.removal import WithoutUtterances
from vocalsift.selection.bayes.trimming import trimmed_selection


def problem(seed, n_rows=130, n_features=7, gap=0.7):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 4 % 3
    X = rng.normal(size=(n_rows, n_features)) * rng.uniform(0.5, 1.5, (3, n_features))[y]
    return X + gap * rng.normal(size=(3, n_features))[y], y, random_splits(y, None, 5, 0.3, seed)


def refitted_accuracy(X, y, held_out, kappa):
    right = 0
    for test in held_out:
        scores = []
        for own in (X[~test & (y == label)] for label in range(3)):
            scatter = (own - own.mean(axis=0)).T @ (own - own.mean(axis=0))
            covariance = (scatter + kappa * np.eye(X.shape[1])) / (len(own) - 1 + kappa)
            scores.append(
                np.log(len(own)) + scipy.stats.multivariate_normal(own.mean(axis=0), covariance).logpdf(X[test])
            )
        right += np.sum(np.argmax(scores, axis=0) == y[test])
    return right / held_out.sum()


@pytest.mark.parametrize("subset", [[], [0, 3], [1, 2, 4, 5, 6], list(range(2, 36))])
def test_adding_and_dropping_equal_refitting(subset):
    X, y, held_out = problem(0, n_features=37)
    expected = [refitted_accuracy(X[:, sorted({*subset} ^ {j})], y, held_out, 0.7) for j in range(37)]
    assert_allclose(BayesCriterion(X, y, held_out, 0.7).toggled(subset, range(37)), expected)


@pytest.mark.parametrize("genes", [1, 3])
def test_removing_features_equals_refitting(genes):
    X, y, held_out = problem(1)
    removed = np.array([np.random.default_rng(k).permutation(7)[:genes] for k in range(10)])
    expected = [refitted_accuracy(np.delete(X, row, axis=1), y, held_out, 1) for row in removed]
    assert_allclose(BayesCriterion(X, y, held_out, 1.0).accuracy_without(removed), expected)


@pytest.mark.parametrize(("n_rows", "genes"), [(130, 1), (130, 3), (40, 5)])
@pytest.mark.parametrize("room", [removal.MOST_PRODUCT_BYTES, 8000])
def test_removing_utterances_equals_refitting(n_rows, genes, room, monkeypatch):
    monkeypatch.setattr(removal, "MOST_PRODUCT_BYTES", room)
    X, y, held_out = problem(2, n_rows, 12)
    removed = np.array([np.random.default_rng(k).permutation(n_rows)[:genes] for k in range(40)])
    expected = [refitted_accuracy(np.delete(X, r, 0), np.delete(y, r), np.delete(held_out, r, 1), 0.7) for r in removed]
    assert_allclose(WithoutUtterances(BayesCriterion(X, y, held_out, 0.7))(removed), expected)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(12, 140), st.sampled_from([1e-3, 1, 30]), st.sampled_from([0.3, 3]))
def test_the_criterion_equals_refitting_with_copied_and_constant_columns(seed, n_rows, kappa, gap):
    X, y, held_out = problem(seed, n_rows, 6, gap)
    X[:, 4] = X[:, 0]
    X[:, 5] = 0
    subset = np.random.default_rng(seed).permutation(6)[: 3 + seed % 3].tolist()
    expected = [refitted_accuracy(X[:, sorted({*subset} ^ {j})], y, held_out[:2], kappa) for j in range(6)]
    assert_allclose(BayesCriterion(X, y, held_out[:2], kappa).toggled(subset, range(6)), expected)


def test_a_removal_that_empties_a_class_is_never_chosen():
    X, y, held_out = problem(2, 12, 3)
    rare = np.flatnonzero(y == 1)
    assert WithoutUtterances(BayesCriterion(X, y, held_out, 1.0))(rare[None]) == -np.inf


def test_ties_between_classes_go_to_the_first():
    y = np.r_[[0] * 7, [1] * 5, [2] * 9]
    held_out = np.isin(np.arange(21), [0, 1, 2, 7, 12, 13, 14, 15, 16])[None]  # four of each are left to train on
    criterion = BayesCriterion(np.zeros((21, 3)), y, held_out, 1.0)
    assert_allclose(criterion.toggled([0, 1], range(3)), 3 / 9)


def test_trimming_numbers_features_and_utterances_as_they_were_given():
    X, y, held_out = problem(3, 60, 9)
    criterion = BayesCriterion(X, y, held_out, 1.0)
    chosen, features, utterances = trimmed_selection(criterion, 1, 0, AdaptiveGaSettings(utterance_genes=1))
    without_each = [refitted_accuracy(np.delete(X, j, axis=1), y, held_out, 1) for j in range(9)]
    assert features.tolist() == [np.argmax(without_each)]
    kept = np.delete(np.arange(60), utterances)
    alone = np.array([refitted_accuracy(X[kept][:, [j]], y[kept], held_out[:, kept], 1) for j in range(9)])
    alone[features] = 0
    assert (len(kept), chosen.tolist()) == (59, [alone.argmax()])


def test_sffs_drops_a_feature_that_later_ones_make_useless():
    def criterion(subset):  # 0 is the best alone, but spoils the pair of 1 and 2
        return 0.9 - 0.1 * len(subset - {1, 2}) if {1, 2} <= subset else 0.5 * (0 in subset) + 0.1 * (1 in subset)

    def toggled(subset, candidates):
        return np.array([criterion({*subset} ^ {candidate}) for candidate in candidates])

    assert floating_search(toggled, 5, 4) == ([1, 2], 0.9)


def test_sffs_ends_on_identical_columns_and_prefers_the_first():
    X, y, _ = problem(0, gap=30)
    assert_array_equal(FloatingSelector().fit(np.repeat(X[:, :1], 8, axis=1), y).get_support(indices=True), [0])


def test_with_one_gene_the_ga_equals_exhaustive_search():
    X, y, held_out = problem(3, n_features=20)
    expected = [refitted_accuracy(np.delete(X, j, axis=1), y, held_out, 1) for j in range(20)]
    found = adaptive_search(
        BayesCriterion(X, y, held_out, 1.0).accuracy_without, 20, 1, np.random.default_rng(0), AdaptiveGaSettings()
    )
    assert (list(found.genes), found.fitness) == ([np.argmax(expected)], pytest.approx(max(expected)))


@pytest.mark.parametrize("seed", range(3))
def test_the_ga_finds_planted_mislabelled_utterances(seed):
    X, y, _ = problem(seed, 90, 4, gap=6)
    y[[7, 41, 80]] = (y[[7, 41, 80]] + 1) % 3
    fitness = WithoutUtterances(BayesCriterion(X, y, random_splits(y, None, 30, 0.3, 0), 1.0))
    assert list(adaptive_search(fitness, 90, 3, np.random.default_rng(seed), AdaptiveGaSettings()).genes) == [7, 41, 80]


def test_adaptive_rates_keep_diversity_only_once_it_is_under_the_threshold():
    def trace(adaptive, seed):
        options = AdaptiveGaSettings(adaptive=adaptive, low_diversity=0.5)
        return adaptive_search(
            lambda rows: -np.abs(rows - [10, 40, 70]).sum(axis=1), 100, 3, np.random.default_rng(seed), options
        ).diversity

    fixed, adaptive = ([trace(setting, seed) for seed in range(4)] for setting in (False, True))
    for own, other in zip(fixed, adaptive, strict=True):
        collapse = np.argmax(own < 0.5)
        assert collapse > 0
        assert_array_equal(own[:collapse], other[:collapse])
    assert np.mean([own[-1] for own in adaptive]) > np.mean([own[-1] for own in fixed])


@given(st.integers(0, 1000), st.integers(4, 40), st.integers(1, 3))
def test_chromosomes_stay_in_range_without_repeats(seed, n_items, genes):
    def fitness(rows):
        assert all(len(set(row)) == genes and set(row) <= set(range(n_items)) for row in rows)
        return np.sin(rows).sum(axis=1)

    options = AdaptiveGaSettings(population=15, generations=6, mutation=0.8)
    assert adaptive_search(fitness, n_items, genes, np.random.default_rng(seed), options).diversity[0] == 1


def test_diversity_is_the_mean_distance_between_rows():
    rows = np.random.default_rng(0).integers(1000, size=(30, 3))
    assert diversity(rows) == pytest.approx(scipy.spatial.distance.pdist(rows).mean())


def test_inner_splits_hold_out_whole_speakers_and_keep_every_class():
    speakers, y = np.repeat(np.arange(6), 10), np.r_[np.arange(50) % 2, [2] * 10]
    for held_out in random_splits(y, speakers, 30, 0.3, 0):
        assert len(set(speakers[held_out])) == 2
        assert not set(speakers[held_out]) & set(speakers[~held_out])
        assert set(y[~held_out]) == {0, 1, 2}


def test_scaling_in_parts_equals_numpy_on_the_imputed_whole():
    X = np.random.default_rng(0).normal(50, 3, (40, 3))
    X[::3, 0] = X[:10, 1] = np.nan
    imputed = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    assert_allclose(Scaling.fit_parts([X[:10], X[10:25], X[25:]])(X), scipy.stats.zscore(imputed), atol=1e-12)


def test_bayes_posteriors_equal_scipy():
    X, y, _ = problem(0)
    Z = scipy.stats.zscore(X)
    classes = [Z[y == label] for label in range(3)]
    covariances = [(np.cov(own.T) * (len(own) - 1) + np.eye(7)) / len(own) for own in classes]
    joint = np.array(
        [
            len(own) * scipy.stats.multivariate_normal(own.mean(0), c).pdf(Z)
            for own, c in zip(classes, covariances, strict=True)
        ]
    )
    assert_allclose(GaussianBayes().fit(X, y).predict_proba(X), (joint / joint.sum(axis=0)).T, atol=1e-10)


@pytest.mark.parametrize("fault", ["collinear", "constant", "missing", "wide"])
def test_degenerate_features_give_finite_results(fault):
    X, y, _ = problem(0, *((12, 40) if fault == "wide" else (60, 6)), gap=3)
    if fault == "missing":
        X[::2, 0] = X[:, 1] = np.nan
    elif fault != "wide":
        X[:, 0] = X[:, 1] + X[:, 2] if fault == "collinear" else 0.1
    for model in (GaussianBayes(), make_pipeline(FloatingSelector(5, 5), GaussianBayes())):
        assert np.isfinite(model.fit(X, y).predict_proba(X)).all()
        assert model.score(X, y) > 0.9


def test_the_best_single_feature_is_the_best_by_refitting():
    X, y, held_out = problem(0)
    chosen, accuracy = BayesCriterion(X, y, held_out, 0.7).best_subset(1)
    alone = [refitted_accuracy(X[:, [j]], y, held_out, 0.7) for j in range(7)]
    assert accuracy == pytest.approx(max(alone))
    assert_array_equal(chosen, [np.argmax(alone)])


def test_groups_reach_the_selector_through_a_pipeline():
    (X, y, _), speakers = problem(0, 120), np.repeat(np.arange(12), 10)
    alone = FloatingSelector(1).fit(X, y, groups=speakers).score_
    assert alone != FloatingSelector(1).fit(X, y).score_
    assert (
        make_pipeline(FloatingSelector(1), GaussianBayes()).fit(X, y, floatingselector__groups=speakers)[0].score_
        == alone
    )
    with sklearn.config_context(enable_metadata_routing=True):
        steps = FloatingSelector(1).set_fit_request(groups=True), GaussianBayes().set_fit_request(groups=True)
        assert make_pipeline(*steps).fit(X, y, groups=speakers)[0].score_ == alone


@pytest.mark.parametrize("selects", [False, True])
def test_cross_validate_routes_groups_with_no_request_from_the_user(selects):
    X, y, _ = problem(0, 120)
    speakers = np.repeat(np.arange(12), 10)
    model = make_pipeline(FloatingSelector(2), GaussianBayes()) if selects else GaussianBayes()
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_validate(model, X, y, cv=GroupKFold(3), params={"groups": speakers})["test_score"]
    for score, (train, test) in zip(scores, GroupKFold(3).split(X, y, speakers), strict=True):
        kept = FloatingSelector(2).fit(X[train], y[train], speakers[train]).transform(X) if selects else X
        assert score == GaussianBayes().fit(kept[train], y[train]).score(kept[test], y[test])


@pytest.mark.parametrize("estimator", [GaussianBayes(), FloatingSelector(3, 3)])
def test_they_are_scikit_learn_estimators(estimator):
    assert {result["status"] for result in check_estimator(estimator, on_skip=None)} <= {"passed", "skipped"}
