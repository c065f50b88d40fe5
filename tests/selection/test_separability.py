import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

from vocalsift import Refusal, SeparabilitySelector
from vocalsift.base.options import GaSettings
from vocalsift.selection.separability.genetic import Evolution
from vocalsift.selection.separability.scatter import PopulationJ1, Scatter, ScatterSums


def problem(seed, n_components, n_classes=3, n_rows=400):
    rng = np.random.default_rng(seed)
    y = rng.choice(n_classes, n_rows, p=rng.dirichlet([8] * n_classes))
    X = rng.normal(size=(n_rows, n_components)) + 0.5 * rng.normal(size=(n_classes, n_components))[y]
    return X @ (np.eye(n_components) + 0.4 * rng.normal(size=(n_components, n_components))) * 30 + 100, y


def textbook_j1(X, y):
    classes = [X[y == label] for label in np.unique(y)]
    within = sum(len(own) / len(X) * np.atleast_2d(np.cov(own.T, bias=True)) for own in classes)
    between = sum(len(own) / len(X) * np.outer(*[own.mean(axis=0) - X.mean(axis=0)] * 2) for own in classes)
    return np.trace(np.linalg.inv(within) @ between)


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(2, 5))
def test_j1_equals_the_textbook_formula_when_summed_over_shards(seed, m, n_classes):
    X, y = problem(seed, 12, n_classes)
    scatter = Scatter.from_sums(
        ScatterSums.of(X[:150], y[:150], n_classes) + ScatterSums.of(X[150:], y[150:], n_classes), 0
    )
    subsets = np.array([np.random.default_rng(seed + k).permutation(12)[:m] for k in range(35)])
    expected = [textbook_j1(X[:, subset], y) for subset in subsets]
    assert_allclose([scatter.j1(subset) for subset in subsets], expected, rtol=1e-7)
    assert_allclose(PopulationJ1.of(scatter, m)(subsets), expected, rtol=1e-7)


@pytest.mark.parametrize(("seed", "m"), list(itertools.product(range(4), (1, 3, 6, 10, 11))))
def test_branch_and_bound_equals_exhaustive_search(seed, m):
    X, y = problem(seed, 11)
    best = max(itertools.combinations(range(11), m), key=lambda subset: textbook_j1(X[:, subset], y))
    assert_array_equal(
        SeparabilitySelector(m, "branch-and-bound", ridge=1e-9).fit(X, y).get_support(indices=True), best
    )


def test_stepwise_searches_equal_their_definitions():
    X, y = problem(0, 14)
    added, left = set(), set(range(14))
    while len(added) < 5:
        added = max((added | {j} for j in range(14) if j not in added), key=lambda s: textbook_j1(X[:, list(s)], y))
    while len(left) > 5:
        left = max((left - {j} for j in left), key=lambda s: textbook_j1(X[:, list(s)], y))
    for method, expected in {"forward": added, "backward": left}.items():
        selector = SeparabilitySelector(5, method, ridge=1e-9).fit(X, y)
        assert set(selector.get_support(indices=True)) == expected
        assert selector.history_[-1] == pytest.approx(textbook_j1(X[:, list(expected)], y), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_no_swap_improves_on_exchange(seed):
    X, y = problem(seed, 25)
    found = {
        method: SeparabilitySelector(6, method, ridge=1e-9).fit(X, y) for method in ("exchange", "forward", "backward")
    }
    chosen = set(found["exchange"].get_support(indices=True))
    swaps = [list(chosen - {i} | {j}) for i in chosen for j in set(range(25)) - chosen]
    assert max(textbook_j1(X[:, swap], y) for swap in swaps) <= found["exchange"].j1_ * (1 + 1e-6)
    assert found["exchange"].j1_ == max(selector.j1_ for selector in found.values())


@given(st.integers(0, 1000), st.integers(1, 15), st.integers(2, 21))
def test_every_individual_has_exactly_m_distinct_components(seed, m, population):
    scatter = Scatter.from_sums(ScatterSums.of(*problem(0, 15), 3), 1e-6)
    evolution = Evolution(scatter, m, np.random.default_rng(seed), GaSettings(population=population))
    for _ in range(12):
        evolution.advance(1)
        individuals, fitness = evolution.individuals, evolution.fitness
        assert individuals.shape == (population, m)
        assert all(len(set(row)) == m and set(row) <= set(range(15)) for row in individuals)
        assert fitness[-1] == pytest.approx(scatter.j1(individuals[-1]))


@pytest.mark.parametrize("method", ["ga", "forward", "backward", "exchange"])
def test_planted_components_are_found_among_copies_and_constants(method):
    rng, planted = np.random.default_rng(0), [5, 40, 77, 130, 199]
    X, y = rng.normal(size=(2000, 200)), rng.integers(2, size=2000)
    X[:, planted] += y[:, None]
    X[:, 0], X[:, 1], X[:, 2] = 0.1, 0, -X[:, 3]
    assert_array_equal(SeparabilitySelector(5, method).fit(X, y).get_support(indices=True), planted)


def test_the_seed_alone_decides():
    X, y = problem(0, 60)
    first, again, other = (
        SeparabilitySelector(20, random_state=s, generations=5).fit(X, y).get_support() for s in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize(
    ("m", "method", "cause"), [(40, "branch-and-bound", "at most 64"), (0, "ga", "m=0"), (3, "x", "exchange")]
)
def test_impossible_searches_are_refused(m, method, cause):
    with pytest.raises(Refusal, match=cause):
        SeparabilitySelector(m, method).fit(*problem(0, 80))


def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(SeparabilitySelector(2, generations=5), on_skip=None)
    assert {result["status"] for result in results} <= {"passed", "skipped"}
