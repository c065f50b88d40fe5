"""The genetic algorithm of Casale, Russo and Serrano 2007, whose individuals hold exactly m components."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.base.options import GeneticOptions
from vocalsift.kernels.lanes import kernel
from vocalsift.selection.scatter import Found, PopulationJ1, Scatter


def genetic(scatter: Scatter, m: int, rng: np.random.Generator, options: GeneticOptions) -> Found:
    """Return the best individual of any generation, and the best J1 so far from generation 0 on."""
    champions, values = [], []
    evolution = evolve(scatter, m, rng, options.population, options.crossover, options.mutation)
    for individuals, fitness in islice(evolution, options.generations + 1):
        champions.append(individuals[fitness.argmax()].copy())
        values.append(fitness.max())
    return Found(champions[np.argmax(values)], np.maximum.accumulate(values))


def evolve(
    scatter: Scatter, m: int, rng: np.random.Generator, population: int, crossover: float, mutation: float
) -> Iterator[tuple[IntArray, FloatArray]]:
    """Yield each generation's individuals, as rows of ascending components, and their J1."""
    n, score = scatter.size, PopulationJ1(scatter, m)
    permutations = [rng.permutation(n)[: n - n % m] for _ in range(-(-population // (n // m)))]
    individuals = np.sort(np.concatenate(permutations).reshape(-1, m)[:population])
    fitness = score(individuals)
    # J1 differs little between individuals, so the wheel's slices follow rank instead.
    wheel = np.cumsum(np.arange(1, population + 1)) / (population * (population + 1) / 2)
    n_pairs = (population + 1) // 2
    held, spare = np.zeros(n, dtype=np.bool_), np.empty(m, dtype=np.int64)
    while True:
        yield individuals, fitness
        parents = fitness.argsort(kind="stable")[wheel.searchsorted(rng.random(2 * n_pairs))]
        children = individuals[parents]
        _breed(individuals, parents, rng.random((2 * n_pairs, 6)), crossover, mutation, held, spare, children)
        children, parents = np.sort(children[:population]), parents[:population]
        changed = (children != individuals[parents]).any(axis=1)
        individuals, fitness = children, fitness[parents]
        fitness[changed] = score(children[changed])


@kernel
def _breed(
    individuals: IntArray,
    parents: IntArray,
    draws: FloatArray,
    crossover: float,
    mutation: float,
    held: BoolArray,
    spare: IntArray,
    children: IntArray,
) -> None:
    """Cross and mutate `children`, which start as copies of `parents`. Neighbours are mates."""
    n, m = len(held), children.shape[1]
    for index in range(len(children)):
        child, mate = children[index], individuals[parents[index ^ 1]]
        shared, own = draws[index & ~1], draws[index]
        cut = 1 + int(shared[1] * (m - 1)) if shared[0] < crossover else m
        held[:] = False
        for place in range(cut):
            held[child[place]] = True
        for place in range(cut, m):
            child[place] = -1 if held[mate[place]] else mate[place]
            held[mate[place]] = True

        # A duplicate is replaced by one of the parents' components that the child lacks.
        n_spare = 0
        for place in range(m):
            component = mate[place] if place < cut else individuals[parents[index], place]
            if not held[component]:
                spare[n_spare] = component
                n_spare += 1
        turn = int(own[2] * n_spare)
        for place in range(cut, m):
            while child[place] < 0:
                turn = (turn + 1) % n_spare
                if not held[spare[turn]]:
                    child[place], held[spare[turn]] = spare[turn], True

        if m < n and own[3] < mutation:
            outsider, skip = -1, int(own[4] * (n - m))
            while skip >= 0:
                outsider += 1
                skip -= not held[outsider]
            child[int(own[5] * m)] = outsider
