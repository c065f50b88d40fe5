"""The adaptive GA's two stages, which remove features and then utterances, and the floating search after them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vocalsift.base.arrays import IntArray
from vocalsift.base.options import AdaptiveGaSettings
from vocalsift.selection.bayes.adaptive import Fitness, Removal, adaptive_search
from vocalsift.selection.bayes.criterion import BayesCriterion
from vocalsift.selection.bayes.removal import WithoutUtterances


def trimmed_selection(
    criterion: BayesCriterion, max_features: int, seed: Any, options: AdaptiveGaSettings
) -> tuple[IntArray, IntArray, IntArray]:
    """Remove the worst features, then the worst utterances, and choose at most `max_features` of the rest.

    Return the chosen features, the removed features and the removed utterances, all by their original numbers.
    """
    # A first generation that holds every chromosome settles the search. Later ones only show its diversity.
    is_settled = math.comb(criterion.n_features, options.feature_genes) <= options.population
    first_stage = options.model_copy(update={"generations": 0}) if is_settled else options
    removed_features = worst_features(criterion, seed, first_stage).genes
    remaining = np.delete(np.arange(criterion.n_features), removed_features)
    criterion = criterion.without_features(removed_features)
    removed_utterances = worst_utterances(criterion, seed, options).genes
    chosen, _ = criterion.without_utterances(removed_utterances).best_subset(max_features)
    return remaining[chosen], removed_features, removed_utterances


def worst_features(criterion: BayesCriterion, seed: Any, options: AdaptiveGaSettings) -> Removal:
    """Return the `options.feature_genes` features without which the classifier does best."""
    return _worst(lambda: criterion.accuracy_without, criterion.n_features, options.feature_genes, seed, options)


def worst_utterances(criterion: BayesCriterion, seed: Any, options: AdaptiveGaSettings) -> Removal:
    """Return the `options.utterance_genes` utterances without which the classifier does best."""
    return _worst(lambda: WithoutUtterances(criterion), len(criterion.labels), options.utterance_genes, seed, options)


def _worst(
    make_fitness: Callable[[], Fitness], n_items: int, n_genes: int, seed: Any, options: AdaptiveGaSettings
) -> Removal:
    """Nothing is removed if that would leave no items, or if every removal takes a class from some split."""
    if 0 < n_genes < n_items:
        removal = adaptive_search(make_fitness(), n_items, n_genes, np.random.default_rng(seed), options)
        if np.isfinite(removal.fitness):
            return removal
    return Removal(np.zeros(0, dtype=np.int64), np.nan, np.zeros(0))
