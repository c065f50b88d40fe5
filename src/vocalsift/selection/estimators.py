"""The searches as scikit-learn feature selectors."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray, slices_of
from vocalsift.base.errors import Refusal
from vocalsift.base.options import BayesSettings, GaSettings, SelectionSettings
from vocalsift.models.scaling import Scaling
from vocalsift.models.splits import random_splits
from vocalsift.selection.bayes.criterion import BayesCriterion
from vocalsift.selection.separability.scatter import Scatter, ScatterSums
from vocalsift.selection.separability.search import search

ROWS_AT_ONCE = 4096
_SEARCH = SelectionSettings()
_GA = GaSettings()
_BAYES = BayesSettings()


class _Selector(SelectorMixin, BaseEstimator):
    support_: BoolArray
    _allows_nan = False

    def _validated(self, X: Any, y: Any) -> tuple[FloatArray, IntArray]:
        finite = "allow-nan" if self._allows_nan else True
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_all_finite=finite)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise Refusal("Selection needs two or more classes, but y holds 1 class.")
        return X, labels

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = self._allows_nan
        return tags


class SeparabilitySelector(_Selector):
    """Keep the `m` columns with the highest separability J1 = tr(Sw⁻¹Sb), or all if there are fewer.

    `method` is "ga", "forward", "backward", "exchange" or "branch-and-bound". `restarts` belongs to
    "exchange", and the four options before it to "ga". After `fit`, `j1_` is the subset's J1 and
    `history_` the best J1 after each generation or step.
    """

    def __init__(
        self,
        m: int = _SEARCH.m,
        method: str = _SEARCH.method,
        random_state: Any = 0,
        *,
        population: int = _GA.population,
        generations: int = _GA.generations,
        crossover: float = _GA.crossover,
        mutation: float = _GA.mutation,
        restarts: int = _SEARCH.restarts,
        ridge: float = _SEARCH.ridge,
    ) -> None:
        self.m = m
        self.method = method
        self.random_state = random_state
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.restarts = restarts
        self.ridge = ridge

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._validated(X, y)
        origin = X[0].astype(np.float64)  # a large offset would drown the variance in rounding error
        parts = zip(slices_of(X, ROWS_AT_ONCE), slices_of(labels, ROWS_AT_ONCE), strict=True)
        sums = (ScatterSums.of(rows - origin, own, labels.max() + 1) for rows, own in parts)
        scatter = Scatter.from_sums(sum(sums, next(sums)), self.ridge)
        ga = GaSettings(
            population=self.population, generations=self.generations, crossover=self.crossover, mutation=self.mutation
        )
        m = min(self.m, scatter.size)
        chosen, self.history_ = search(scatter, m, self.method, self.random_state, ga=ga, restarts=self.restarts)
        self.support_ = np.isin(np.arange(scatter.size), chosen)
        self.j1_ = scatter.j1(chosen)
        return self


class FloatingSelector(_Selector):
    """Keep the subset of at most `max_features` columns that SFFS finds best for `GaussianBayes`.

    The criterion is accuracy over `n_repeats` random splits, which hold out whole `groups` if `fit` is
    given three or more. Missing values are imputed. After `fit`, `score_` is the subset's criterion; it
    is optimistic, having been maximised.
    """

    _allows_nan = True
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        max_features: int = _BAYES.max_features,
        n_repeats: int = _BAYES.n_repeats,
        test_size: float = _BAYES.test_size,
        random_state: Any = 0,
        *,
        kappa: float = _BAYES.kappa,
    ) -> None:
        self.max_features = max_features
        self.n_repeats = n_repeats
        self.test_size = test_size
        self.random_state = random_state
        self.kappa = kappa

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if min(self.max_features, self.n_repeats) < 1 or not 0 < self.test_size < 1 or self.kappa <= 0:
            raise Refusal("max_features, n_repeats and kappa must be positive, and test_size between 0 and 1.")
        X, labels = self._validated(X, y)
        check_consistent_length(X, groups)
        held_out = random_splits(labels, groups, self.n_repeats, self.test_size, self.random_state)
        criterion = BayesCriterion(Scaling.fit(X)(X), labels, held_out, self.kappa)
        chosen, self.score_ = criterion.best_subset(self.max_features)
        self.support_ = np.isin(np.arange(criterion.n_features), chosen)
        return self
