"""The Bayes criterion on all features, once a few utterances are removed.

It is an exact low-rank update of the full model, and never a refit.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.kernels.lanes import WIDTH, aligned, broadcast, inlined, kernel, prefetch, rows, subroutine, total
from vocalsift.selection.bayes.criterion import BayesCriterion
from vocalsift.selection.bayes.whitening import (
    Splits,
    Whitening,
    eliminate,
    factorise,
    gather_block,
    hits,
    solve_lower,
    solve_upper,
    whiten_tests,
)

# The products of all utterances with all tests grow with the square of the corpus. Up to this size they are
# computed once, and beyond it for one split and a few utterances at a time.
MOST_PRODUCT_BYTES = 128 << 20
# The products lie in main memory, so they are asked for this many removals ahead of their use.
LOOK_AHEAD = 2


class _FullModel(NamedTuple):
    """Each split's Gaussians on all features, as far as they concern its tests."""

    kappa: float
    n_features: int
    places: IntArray  # (splits, utterances): the place among the tests, or -1 on the training side
    constants: FloatArray  # (splits, classes)
    costs: FloatArray  # (splits, classes, tests)


class _Products(NamedTuple):
    """With M = scatter + κI, and d a training utterance's deviation from the mean of its class."""

    first_split: int
    utterances: IntArray
    labels: IntArray
    solved: FloatArray  # (splits, utterances, features): M⁻¹d
    offsets: FloatArray  # (splits, utterances): dᵀM⁻¹·mean
    leverages: FloatArray  # (splits, utterances): dᵀM⁻¹d
    with_tests: FloatArray  # (splits, utterances, tests): dᵀM⁻¹(x − mean)


class _Downdate(NamedTuple):
    """Room for taking some utterances from one class."""

    members: IntArray  # (genes,)
    shifts: FloatArray  # (genes,)
    small: FloatArray  # (genes, genes)
    parts: FloatArray  # (genes, WIDTH)


class WithoutUtterances:
    """Call with rows of utterance numbers to get the accuracy with each row's utterances gone from both sides.

    A removal that would leave some split without a class to train on gets minus infinity.
    """

    def __init__(self, criterion: BayesCriterion) -> None:
        self.criterion = criterion
        n_splits, n_tests = criterion.splits.tests.shape
        self.model = _FullModel(
            float(criterion.kappa),
            criterion.n_features,
            np.where(criterion.held_out, np.cumsum(criterion.held_out, axis=1) - 1, -1),
            np.empty((n_splits, criterion.n_classes)),
            aligned((n_splits, criterion.n_classes, n_tests)),
        )
        self.whitening = Whitening.of(np.arange(criterion.n_features), criterion.n_classes)
        _full_costs(criterion.splits, self.whitening, self.model)
        self.times_tested = criterion.held_out.sum(axis=0)
        self.most_products = MOST_PRODUCT_BYTES // (8 * (n_tests + criterion.n_features))
        everyone = np.arange(len(criterion.labels))
        fits = n_splits * len(everyone) <= self.most_products
        self.all_products = self._products(range(n_splits), everyone) if fits else None

    def __call__(self, removed: IntArray) -> FloatArray:
        if self.all_products:
            correct = self._correct(self.all_products, removed)
        else:
            n_parts = min(math.ceil(removed.size / max(self.most_products, 1)), len(removed))
            correct = np.concatenate([self._correct_by_split(part) for part in np.array_split(removed, n_parts)])
        tested = self.criterion.n_tested - self.times_tested[removed].sum(axis=1)
        return correct / np.maximum(tested, 1)

    def _correct_by_split(self, removed: IntArray) -> FloatArray:
        utterances, numbers = np.unique(removed, return_inverse=True)
        correct = np.zeros(len(removed))
        for split in range(len(self.criterion.held_out)):
            products = self._products(range(split, split + 1), utterances)
            correct += self._correct(products, numbers.reshape(removed.shape))
            del products  # before the next are made
        return correct

    def _products(self, splits: range, utterances: IntArray) -> _Products:
        criterion = self.criterion
        shape = (len(splits), len(utterances))
        products = _Products(
            splits.start,
            utterances,
            criterion.labels[utterances],
            np.empty((*shape, criterion.n_features)),
            np.empty(shape),
            np.empty(shape),
            aligned((*shape, criterion.splits.tests.shape[1])),
        )
        _multiply(criterion.splits, self.whitening, self.model, products)
        return products

    def _correct(self, products: _Products, removed: IntArray) -> FloatArray:
        n_genes = removed.shape[1]
        _, n_classes, n_tests = self.model.costs.shape
        downdate = _Downdate(
            np.empty(n_genes, np.int64), np.empty(n_genes), np.empty((n_genes, n_genes)), aligned((n_genes, WIDTH))
        )
        costs = aligned((n_classes, n_tests))
        correct = np.zeros(len(removed))
        _count(self.criterion.splits, self.model, products, removed, downdate, costs, aligned((n_tests,)), correct)
        return correct


@kernel
def _full_costs(splits: Splits, whitening: Whitening, model: _FullModel) -> None:
    for split in range(len(splits.tests)):
        factorise(splits, split, whitening)
        for first in range(0, splits.n_tests[split], WIDTH):
            whiten_tests(splits, split, first, whitening)
            for label in range(len(whitening.costs)):
                rows(model.costs[split], first)[label] = rows(whitening.costs)[label]
        for label in range(len(whitening.costs)):
            model.constants[split, label] = whitening.constants[label]


@kernel
def _multiply(splits: Splits, whitening: Whitening, model: _FullModel, products: _Products) -> None:
    """Fill in `products` for the utterances on each split's training side."""
    block = rows(whitening.block)
    members = np.empty(len(products.utterances), np.int64)
    for index in range(len(products.solved)):
        split = products.first_split + index
        factorise(splits, split, whitening)
        for label in range(len(whitening.factors)):
            n_members = 0
            for member, utterance in enumerate(products.utterances):
                if products.labels[member] == label and model.places[split, utterance] < 0:
                    members[n_members] = member
                    n_members += 1
            for first in range(0, n_members, WIDTH):
                _solve(splits, whitening, model, products, index, members[first : min(first + WIDTH, n_members)])

        for first in range(0, splits.n_tests[split], WIDTH):
            gather_block(splits.features, splits.tests[split, first : first + WIDTH], whitening.subset, whitening.block)
            for member, utterance in enumerate(products.utterances):
                if model.places[split, utterance] < 0:
                    product = broadcast(-products.offsets[index, member])
                    for f in range(model.n_features):
                        product += products.solved[index, member, f] * block[f]
                    rows(products.with_tests[index], first)[member] = product


@subroutine
def _solve(
    splits: Splits, whitening: Whitening, model: _FullModel, products: _Products, index: int, members: IntArray
) -> None:
    """Set `solved`, `offsets` and `leverages` for up to WIDTH `members` of one class."""
    split = products.first_split + index
    label = products.labels[members[0]]
    mean = splits.means[split, label]
    freedom = splits.counts[split, label] - 1 + model.kappa
    solved = whitening.whitened[label]
    solved[:] = 0.0
    for lane, member in enumerate(members):
        x = splits.features[products.utterances[member]]
        for f in range(model.n_features):
            solved[f, lane] = (x[f] - mean[f]) * (1 / freedom)
    solve_lower(whitening.factors[label], rows(solved))
    solve_upper(whitening.factors[label], rows(solved))
    for lane, member in enumerate(members):
        x = splits.features[products.utterances[member]]
        offset = leverage = 0.0
        for f in range(model.n_features):
            products.solved[index, member, f] = solved[f, lane]
        for f in range(model.n_features):
            offset += products.solved[index, member, f] * mean[f]
            leverage += products.solved[index, member, f] * (x[f] - mean[f])
        products.offsets[index, member] = offset
        products.leverages[index, member] = leverage


@kernel
def _count(
    splits: Splits,
    model: _FullModel,
    products: _Products,
    removed: IntArray,
    downdate: _Downdate,
    costs: FloatArray,
    right: FloatArray,
    correct: FloatArray,
) -> None:
    """Add to `correct` the held-out utterances that each removal labels rightly. `removed` indexes `products`."""
    n_removals, n_genes = removed.shape
    n_classes = len(costs)
    places = np.empty_like(removed)
    is_changed = np.empty(n_classes, np.bool_)
    for index in range(len(products.solved)):
        split = products.first_split + index
        n_blocks = (splits.n_tests[split] + WIDTH - 1) // WIDTH
        is_changed[:] = True
        for row in range(n_removals):
            for gene in range(n_genes):
                places[row, gene] = model.places[split, products.utterances[removed[row, gene]]]

        for row in range(n_removals):
            ahead = min(row + LOOK_AHEAD, n_removals - 1)
            for gene in range(n_genes):
                if places[ahead, gene] < 0:
                    for block in range(min(n_blocks, 4)):  # the processor sees by itself where a long row goes
                        prefetch(rows(products.with_tests[index, removed[ahead, gene]]), block)

            for label in range(n_classes):
                n_members = 0
                for gene in range(n_genes):
                    downdate.members[n_members] = removed[row, gene]
                    n_members += (products.labels[removed[row, gene]] == label) & (places[row, gene] < 0)
                if n_members == splits.counts[split, label]:
                    correct[row] = -np.inf
                elif n_members:
                    _costs_without(splits, model, products, index, downdate, n_members, n_blocks, rows(costs[label]))
                elif is_changed[label]:
                    for block in range(n_blocks):
                        rows(costs[label])[block] = rows(model.costs[split, label])[block]
                is_changed[label] = n_members > 0

            summed = broadcast(0.0)
            for block in range(n_blocks):
                rows(right)[block] = hits(rows(costs, block * WIDTH), n_classes, rows(splits.truth[split])[block])
                summed += rows(right)[block]
            correct[row] += total(summed)
            for gene in range(n_genes):
                correct[row] -= (places[row, gene] >= 0) * right[max(places[row, gene], 0)]


@inlined
def _costs_without(
    splits: Splits,
    model: _FullModel,
    products: _Products,
    index: int,
    downdate: _Downdate,
    n_members: int,
    n_blocks: int,
    costs: Any,
) -> None:
    """Set the rows `costs` to the tests' costs for a class that has lost the first `n_members` of `members`.

    Taking g utterances with deviations D from a class of n moves its mean by −D1/(n − g), and lowers
    M = scatter + κI by D(I − 11ᵀ/n)⁻¹Dᵀ. By Woodbury's identity the new distances need only the
    products DᵀM⁻¹(x − mean), and the factors of the small matrix I − 11ᵀ/n − DᵀM⁻¹D.
    """
    members, shifts, small, _ = downdate
    split = products.first_split + index
    label = products.labels[members[0]]
    n = splits.counts[split, label]
    share = 1 / (n - n_members)
    for a in range(n_members):
        shifts[a] = products.leverages[index, members[a]]
        small[a, a] = 1 - 1 / n - shifts[a]
        for b in range(a):
            other = products.utterances[members[b]]
            product = -products.offsets[index, members[a]]
            for f in range(model.n_features):
                product += products.solved[index, members[a], f] * splits.features[other, f]
            small[a, b] = -1 / n - product
            shifts[a] += product
            shifts[b] += product
    drift = 0.0
    for a in range(n_members):
        shifts[a] *= share
        drift += shifts[a] * share

    freedom = n - n_members - 1 + model.kappa
    ratio = freedom / (n - 1 + model.kappa)
    constant = model.constants[split, label] * (1 - ratio) + freedom * drift + eliminate(small, n_members)
    constant += 3 * math.log(n * share) - model.n_features * math.log(ratio)
    parts = rows(downdate.parts)
    for block in range(n_blocks):
        with_tests = rows(products.with_tests[index], block * WIDTH)
        cost = rows(model.costs[split, label])[block] * ratio + constant
        for a in range(n_members):
            part = with_tests[members[a]] + shifts[a]
            for b in range(a):
                part -= small[a, b] * parts[b]
            parts[a] = part
            cost += freedom * small[a, a] * part * part
            cost += 2 * freedom * share * with_tests[members[a]]
        costs[block] = cost
