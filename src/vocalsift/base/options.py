"""The options of the searches and models. They are sections of the settings, and the estimators' defaults."""

from typing import Annotated, Literal

from pydantic import Field

from vocalsift.base.section import Section, about


class SelectionSettings(Section):
    """The choice of `m` frame components by their separability."""

    method: str = about("ga", "Or forward, backward, exchange, branch-and-bound")
    m: int = about(48, "The number of features that hmm-ga selects", between=(1, 462))
    m_static: int = about(16, "The same for hmm-ga-static, which uses no deltas", between=(1, 154))
    candidates: list[str] | None = about(None, "Only these families or components, as in [teo, d_f0]", min_length=1)
    m_sweep: list[Annotated[int, Field(ge=1, le=462)]] = about([], "More values of m, for tables/uar_by_m.csv")
    ridge: float = about(1e-6, "Added to the standardised within-class scatter", between=(1e-9, 1))
    restarts: int = about(4, "Perturbed restarts of exchange", between=(0, 10_000))


class GaSettings(Section):
    """The genetic algorithm over frame components."""

    population: int = about(100, "Individuals", between=(2, 100_000))
    generations: int = about(300, "Generations", between=(1, 1_000_000))
    crossover: float = about(0.7, "Probability for each pair", between=(0, 1))
    mutation: float = about(0.7, "Probability for each individual", between=(0, 1))


class HmmSettings(Section):
    """The hidden Markov models and their training."""

    engine: Literal["native", "pomegranate"] = about("native", "Or pomegranate, which needs that extra")
    n_states: int = about(5, "Emitting states", between=(1, 32))
    n_mixtures: int = about(2, "Diagonal Gaussians in each state", between=(1, 64))
    max_iter: int = about(20, "The maximum number of Baum-Welch iterations", between=(1, 10_000))
    tol: float = about(1e-4, "Stop when the log-likelihood per frame gains less", ge=0)
    variance_floor: float = about(0.01, "As a share of the fold's pooled variance", gt=0, le=1)
    starved_below: float = about(0.5, "Reinitialise a mixture component that has fewer frames", ge=0)


class BayesSettings(Section):
    """The Bayes classifier, and the floating search for its features."""

    compression: Literal["log", "exponential", "none"] = about("log", "Of skewed features; or exponential, none")
    kappa: float = about(1.0, "Covariances are (scatter + kappa I) / (n - 1 + kappa)", ge=1e-6)
    max_features: int = about(20, "SFFS stops at this size", between=(1, 90))
    n_repeats: int = about(30, "Inner splits of the criterion", between=(1, 1000))
    test_size: float = about(0.3, "The share that each inner split holds out", gt=0, lt=1)


class AdaptiveGaSettings(Section):
    """The adaptive genetic algorithm, which removes features and utterances before the floating search."""

    feature_genes: int = about(1, "Features to remove", between=(0, 20))
    utterance_genes: int = about(3, "Training utterances to remove", between=(0, 100))
    adaptive: bool = about(True, "false keeps both probabilities fixed")
    population: int = about(100, "Chromosomes", between=(2, 2000))
    generations: int = about(50, "The maximum number of generations", between=(1, 100_000))
    crossover: float = about(0.5, "Starting and lowest probability", between=(0, 1))
    mutation: float = about(0.01, "Starting and lowest probability", between=(0, 1))
    low_diversity: float = about(0.1, "Below this, both probabilities rise", between=(0, 1))
    high_diversity: float = about(0.95, "Above this, both fall", between=(0, 1))
    factor: float = about(1.5, "By how much they rise or fall", ge=1)
