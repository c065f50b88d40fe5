"""The same work, done with the tools that researchers use today."""

import random

import numpy as np
import opensmile
import scipy.linalg
import torch
from deap import algorithms, base, creator, tools
from hmmlearn.hmm import GMMHMM
from mlxtend.feature_selection import SequentialFeatureSelector
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel
from pomegranate.hmm import DenseHMM
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import StratifiedShuffleSplit

torch.set_num_threads(1)
creator.create("Separability", base.Fitness, weights=(1.0,))
creator.create("Subset", list, fitness=creator.Separability)


def smile(feature_set, level):
    return opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel[level]).process_signal


def hmmlearn_rounds(start, X, lengths, rounds):
    """Baum-Welch from the parameters of our model `start`, so that the peer pays nothing for initialisation."""
    model = GMMHMM(5, 2, covariance_type="diag", n_iter=rounds, tol=-np.inf, init_params="", params="tmcw")
    model.startprob_, model.transmat_, model.weights_ = np.eye(5)[0], start.transmat_, start.weights_.copy()
    model.means_, model.covars_ = start.means_.copy(), start.variances_.copy()
    return model.fit(X, lengths)


def pomegranate_rounds(start, X, lengths, rounds):
    def tensor(array):
        return torch.tensor(array, dtype=torch.float32)

    states = [
        GeneralMixtureModel(
            [Normal(tensor(m), tensor(v), covariance_type="diag") for m, v in zip(means, variances, strict=True)]
        )
        for means, variances in zip(start.means_, start.variances_, strict=True)
    ]
    model = DenseHMM(states, tensor(start.transmat_), tensor(np.eye(5)[0]), tensor(np.eye(5)[-1]))
    batch = tensor(X).reshape(len(lengths), lengths[0], -1)
    for _ in range(rounds):
        model.summarize(batch)
        model.from_summaries()
    return model


def deap_search(within, between, m, population=100, generations=300):
    """The paper's GA with ranked roulette, returning its best J1."""
    n = len(within)
    random.seed(0)

    def j1(subset):
        factor = np.linalg.cholesky(within[np.ix_(subset, subset)])
        return (
            float(np.sum(scipy.linalg.solve_triangular(factor, between[subset], lower=True, check_finite=False) ** 2)),
        )

    def mate(first, second):
        pool = {*first, *second}
        for child in tools.cxOnePoint(first, second):
            own = set(child)
            child[:] = sorted([*own, *random.sample(sorted(pool - own), m - len(own))])
        return first, second

    def mutate(subset):
        while (outsider := random.randrange(n)) in subset:
            pass
        subset[random.randrange(m)] = outsider
        subset.sort()
        return (subset,)

    def select(individuals, count):
        return random.choices(
            sorted(individuals, key=lambda one: one.fitness.values), range(1, len(individuals) + 1), k=count
        )

    toolbox, best = base.Toolbox(), tools.HallOfFame(1)
    for name, function in {"evaluate": j1, "mate": mate, "mutate": mutate, "select": select}.items():
        toolbox.register(name, function)
    individuals = [creator.Subset(sorted(random.sample(range(n), m))) for _ in range(population)]
    algorithms.eaSimple(individuals, toolbox, 0.7, 0.7, generations, halloffame=best, verbose=False)
    return best[0].fitness.values[0]


def mlxtend_sffs(X, y, size):
    splits = list(StratifiedShuffleSplit(30, test_size=0.3, random_state=0).split(X, y))
    return SequentialFeatureSelector(QuadraticDiscriminantAnalysis(reg_param=0.01), size, floating=True, cv=splits).fit(
        X, y
    )
