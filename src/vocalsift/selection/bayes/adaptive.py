"""The adaptive GA of Sedaaghi, Kotropoulos and Ververidis 2007, which looks for what is best removed."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.base.options import AdaptiveGaSettings
from vocalsift.kernels.lanes import kernel

Fitness = Callable[[IntArray], FloatArray]
REDRAWS = 20


class Removal(NamedTuple):
    """The best chromosome ever seen, its fitness, and the diversity relative to generation 0."""

    genes: IntArray
    fitness: float
    diversity: FloatArray


def adaptive_search(
    fitness: Fitness, n_items: int, n_genes: int, rng: np.random.Generator, options: AdaptiveGaSettings
) -> Removal:
    """Find the `n_genes` of `n_items` whose removal `fitness` rates highest. Ties go to the lower items.

    If `adaptive`, both probabilities are multiplied by `factor` while diversity is low and divided by
    it while diversity is high, staying between their starting values and 1.
    """
    known: dict[tuple[int, ...], float] = {}

    def rated(chromosomes: IntArray) -> FloatArray:
        keys = list(map(tuple, chromosomes.tolist()))
        if new := sorted({key for key in keys if key not in known}):
            known.update(zip(new, fitness(np.array(new)).tolist(), strict=True))
        return np.array([known[key] for key in keys])

    chromosomes = _first_population(n_items, n_genes, options.population, rng)
    size = len(chromosomes)
    spread = [diversity(chromosomes)]
    starting = probabilities = np.array([options.crossover, options.mutation])
    for _ in range(options.generations):
        if spread[-1] == 0:
            break
        pool = np.concatenate([chromosomes, _random_chromosomes(n_items, n_genes, size, rng)])
        chromosomes = pool[(-rated(pool)).argsort(kind="stable")[:size]]
        spread.append(diversity(chromosomes))
        relative = spread[-1] / spread[0]
        if options.adaptive and not options.low_diversity <= relative <= options.high_diversity:
            step = options.factor if relative < options.low_diversity else 1 / options.factor
            probabilities = np.clip(probabilities * step, starting, 1)
        crossover, mutation = probabilities
        chromosomes = _mutate(_cross(chromosomes, crossover, rng), n_items, mutation, rng)
        chromosomes.sort()
    rated(chromosomes)
    highest = max(known.values())
    best = min(genes for genes, value in known.items() if value == highest)
    return Removal(np.array(best), highest, np.array(spread) / (spread[0] or 1))


@kernel
def diversity(chromosomes: IntArray) -> float:
    """Return the mean Euclidean distance between two rows (the paper's equation 1)."""
    size, n_genes = chromosomes.shape
    summed = 0.0
    for i in range(size):
        for j in range(i):
            squares = 0
            for gene in range(n_genes):
                squares += (chromosomes[i, gene] - chromosomes[j, gene]) ** 2
            summed += math.sqrt(squares)
    return summed / max(size * (size - 1) // 2, 1)


def _random_chromosomes(n_items: int, n_genes: int, count: int, rng: np.random.Generator) -> IntArray:
    """Draw rows of distinct ascending genes, by Floyd's algorithm."""
    chromosomes = np.empty((count, n_genes), dtype=np.int64)
    for gene, top in enumerate(range(n_items - n_genes, n_items)):
        drawn = rng.integers(top + 1, size=count)
        chromosomes[:, gene] = np.where((chromosomes.T[:gene] == drawn).any(axis=0), top, drawn)
    return np.sort(chromosomes)


def _has_repeats(chromosomes: IntArray) -> BoolArray:
    return (np.diff(np.sort(chromosomes)) == 0).any(axis=1)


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
    parents = chromosomes[rng.permutation(len(chromosomes))]
    n_pairs = len(parents) // 2
    cuts = rng.random((n_pairs, parents.shape[1])) < 0.5
    is_crossed = rng.random((n_pairs, 1)) < probability
    is_swapped = np.logical_xor.accumulate(cuts, axis=1) & is_crossed
    first, second, unpaired = np.split(parents, [n_pairs, 2 * n_pairs])
    children = np.vstack([np.where(is_swapped, second, first), np.where(is_swapped, first, second), unpaired])
    return np.where(_has_repeats(children)[:, None], parents, children)


def _mutate(chromosomes: IntArray, n_items: int, probability: float, rng: np.random.Generator) -> IntArray:
    """Flip one bit of one gene. A flip that leaves the range or repeats a gene is drawn again."""
    waiting = np.flatnonzero(rng.random(len(chromosomes)) < probability)
    n_bits = max((n_items - 1).bit_length(), 1)
    for _ in range(REDRAWS):
        if not len(waiting):
            break
        bits = rng.integers(n_bits, size=len(waiting))
        genes = rng.integers(chromosomes.shape[1], size=len(waiting))
        flipped = chromosomes[waiting]
        flipped[np.arange(len(waiting)), genes] ^= 1 << bits
        failed = (flipped.max(axis=1) >= n_items) | _has_repeats(flipped)
        chromosomes[waiting[~failed]] = flipped[~failed]
        waiting = waiting[failed]
    return chromosomes
