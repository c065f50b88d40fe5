"""The options of the searches and models, with the defaults that the estimators and the settings share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchOptions:
    """The choice of `m` frame components by their separability."""

    method: str = "ga"
    m: int = 48
    ridge: float = 1e-6
    restarts: int = 4


@dataclass(frozen=True)
class GeneticOptions:
    """The genetic algorithm over frame components."""

    population: int = 100
    generations: int = 300
    crossover: float = 0.7
    mutation: float = 0.7


@dataclass(frozen=True)
class HmmOptions:
    """The hidden Markov models and their training."""

    engine: str = "native"
    n_states: int = 5
    n_mixtures: int = 2
    max_iter: int = 20
    tol: float = 1e-4
    variance_floor: float = 0.01
    starved_below: float = 0.5


@dataclass(frozen=True)
class BayesOptions:
    """The Bayes classifier, and the floating search for its features."""

    kappa: float = 1.0
    max_features: int = 20
    n_repeats: int = 30
    test_size: float = 0.3


@dataclass(frozen=True)
class AdaptiveOptions:
    """The adaptive genetic algorithm, which removes features and utterances before the floating search."""

    feature_genes: int = 1
    utterance_genes: int = 3
    adaptive: bool = True
    population: int = 100
    generations: int = 50
    crossover: float = 0.5
    mutation: float = 0.01
    low_diversity: float = 0.1
    high_diversity: float = 0.95
    factor: float = 1.5
