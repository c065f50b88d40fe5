"""The adaptive GA of Sedaaghi, Kotropoulos and Ververidis 2007, which looks for what is best removed."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.base.options import AdaptiveOptions

Fitness = Callable[[IntArray], FloatArray]
REDRAWS = 20


class Removal(NamedTuple):
    """The best chromosome ever seen, its fitness, and the diversity relative to generation 0."""

    genes: IntArray
    fitness: float
    diversity: FloatArray


def adaptive_search(
    fitness: Fitness, n_items: int, n_genes: int, rng: np.random.Generator, options: AdaptiveOptions
) -> Removal:
    """Find the `n_genes` of `n_items` whose removal `fitness` rates highest. Ties go to the lower items.

    If `adaptive`, both probabilities are multiplied by `factor` while diversity is low and divided by
    it while diversity is high, staying between their starting values and 1.
    """
    known: dict[tuple[int, ...], float] = {}

    def rate(chromosomes: IntArray) -> FloatArray:
        keys = list(map(tuple, chromosomes.tolist()))
        if new := sorted(set(keys) - known.keys()):
            known.update(zip(new, fitness(np.array(new)).tolist(), strict=True))
        return np.array([known[key] for key in keys])

    chromosomes = _first_population(n_items, n_genes, options.population, rng)
    size, spread = len(chromosomes), [diversity(chromosomes)]
    starting = probabilities = np.array([options.crossover, options.mutation])
    for _ in range(options.generations):
        if spread[-1] == 0:
            break
        pool = np.vstack([chromosomes, _random_chromosomes(n_items, n_genes, size, rng)])
        chromosomes = pool[np.argsort(-rate(pool), kind="stable")[:size]]
        spread.append(diversity(chromosomes))
        if options.adaptive and not options.low_diversity <= spread[-1] / spread[0] <= options.high_diversity:
            step = options.factor if spread[-1] / spread[0] < options.low_diversity else 1 / options.factor
            probabilities = np.clip(probabilities * step, starting, 1)
        chromosomes = np.sort(_mutate(_cross(chromosomes, probabilities[0], rng), n_items, probabilities[1], rng))
    rate(chromosomes)
    best = max(sorted(known), key=known.__getitem__)
    return Removal(np.array(best), known[best], np.array(spread) / (spread[0] or 1))


def diversity(chromosomes: IntArray) -> float:
    """Return the mean Euclidean distance between two rows (the paper's equation 1)."""
    points = chromosomes.astype(np.float64)
    products = points @ points.T  # exact, as these are whole numbers
    squares = np.diag(products)
    return float(np.sqrt(squares + squares[:, None] - 2 * products).sum() / max(len(points) * (len(points) - 1), 1))


def _repeats(chromosomes: IntArray) -> BoolArray:
    return (np.diff(np.sort(chromosomes)) == 0).any(axis=1)


def _random_chromosomes(n_items: int, n_genes: int, count: int, rng: np.random.Generator) -> IntArray:
    """Draw rows of distinct ascending genes, by Floyd's algorithm."""
    chromosomes = np.empty((count, n_genes), dtype=np.int64)
    for gene, top in enumerate(range(n_items - n_genes, n_items)):
        drawn = rng.integers(top + 1, size=count)
        chromosomes[:, gene] = np.where((chromosomes[:, :gene] == drawn[:, None]).any(axis=1), top, drawn)
    return np.sort(chromosomes)


def _first_population(n_items: int, n_genes: int, population: int, rng: np.random.Generator) -> IntArray:
    """Return distinct rows: every chromosome there is, if there are no more than `population`."""
    if math.comb(n_items, n_genes) <= population:
        return np.array(list(itertools.combinations(range(n_items), n_genes)))
    chromosomes = np.empty((0, n_genes), dtype=np.int64)
    while missing := population - len(chromosomes):
        chromosomes = np.unique(np.vstack([chromosomes, _random_chromosomes(n_items, n_genes, missing, rng)]), axis=0)
    return chromosomes


def _cross(chromosomes: IntArray, probability: float, rng: np.random.Generator) -> IntArray:
    """Pair rows at random and cut at random points. A child with a repeated gene stays its parent."""
    parents = rng.permutation(chromosomes)
    half = len(parents) // 2
    cuts = rng.random((half, parents.shape[1])) < 0.5
    swapped = (np.cumsum(cuts, axis=1) % 2 == 1) & (rng.random((half, 1)) < probability)
    first, second = parents[:half], parents[half : 2 * half]
    children = np.vstack([np.where(swapped, second, first), np.where(swapped, first, second), parents[2 * half :]])
    return np.where(_repeats(children)[:, None], parents, children)


def _mutate(chromosomes: IntArray, n_items: int, probability: float, rng: np.random.Generator) -> IntArray:
    """Flip one bit of one gene. A flip that leaves the range or repeats a gene is drawn again."""
    waiting = np.flatnonzero(rng.random(len(chromosomes)) < probability)
    for _ in range(REDRAWS):
        if not len(waiting):
            break
        mutants = chromosomes[waiting]
        bits = 1 << rng.integers(max((n_items - 1).bit_length(), 1), size=len(waiting))
        mutants[np.arange(len(waiting)), rng.integers(mutants.shape[1], size=len(waiting))] ^= bits
        valid = (mutants.max(axis=1) < n_items) & ~_repeats(mutants)
        chromosomes[waiting[valid]] = mutants[valid]
        waiting = waiting[~valid]
    return chromosomes
