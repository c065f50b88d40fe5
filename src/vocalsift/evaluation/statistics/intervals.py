"""95% confidence intervals for any metric, and for differences between systems or groups.

One speaker's utterances are not independent evidence about the next speaker, so the jackknife leaves out
one speaker at a time. With fewer than three speakers it leaves out one utterance at a time.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.evaluation.statistics.metrics import Jackknife, Metric, Rate, Values, wilson_bounds

FEWEST_SPEAKERS = 3
# With fewer utterances than this, a regression metric gets no confidence interval.
FEWEST_NUMBERS = 4
NORMAL_QUANTILE = 1.959963984540054  # of a two-sided 95% interval


@dataclass(frozen=True)
class Decisions:
    """One entry per decision. Under repeated splits or several seeds an utterance is decided many times."""

    rows: IntArray  # the utterance
    units: np.ndarray  # its speaker, by name or number
    truth: Values
    predicted: Values
    seeds: IntArray | None = None  # the run that made the decision; all runs decide the same rows

    def where(self, chosen: BoolArray | IntArray) -> "Decisions":
        seeds = None if self.seeds is None else self.seeds[chosen]
        return Decisions(self.rows[chosen], self.units[chosen], self.truth[chosen], self.predicted[chosen], seeds)

    def runs(self) -> list[BoolArray]:
        """Return a mask of each seed's decisions."""
        if self.seeds is None or len(self.seeds) == 0:
            return [np.ones(len(self.rows), bool)]
        return [self.seeds == seed for seed in np.unique(self.seeds)]

    @property
    def n(self) -> int:
        """The number of distinct utterances."""
        return len(np.unique(self.rows))

    def score(self, metric: Metric) -> float:
        """Return the metric's mean over the seeds."""
        return float(np.mean([metric(self.truth[run], self.predicted[run]) for run in self.runs()]))


class Estimate(NamedTuple):
    """All numbers are NaN where the metric is undefined."""

    value: float = np.nan  # the mean over seeds
    low: float = np.nan
    high: float = np.nan
    seed_low: float = np.nan
    seed_high: float = np.nan
    by_speaker: bool = False  # otherwise the unit was the utterance, and the interval holds for these speakers only
    p: float = np.nan  # of a difference between groups of speakers

    def named(self, name: str) -> dict[str, Any]:
        """Return the value and its confidence interval as a table's columns."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


class Variance(NamedTuple):
    """An estimated variance, and the degrees of freedom that say how well it is known."""

    size: float
    freedom: float

    def plus(self, other: "Variance") -> "Variance":
        """Return the sum, with Satterthwaite's degrees of freedom."""
        size = self.size + other.size
        if size == 0:
            return self
        return Variance(size, size**2 / (self.size**2 / self.freedom + other.size**2 / other.freedom))

    def with_seeds(self, values: FloatArray) -> "Variance":
        """Add the variance of the mean of `values`, one for each seed.

        Satterthwaite's rule has 1/f = (1 − s)²/f₁ + s²/f₂, where s is the seeds' share of the variance. Two or
        three seeds often agree by chance, which makes s too small. So s² becomes s^(2 − 1/f₂), which is larger.
        """
        added = _between_seeds(values)
        if added == 0:
            return self
        size = self.size + added
        share = added / size
        freedom = len(values) - 1
        return Variance(size, 1 / ((1 - share) ** 2 / self.freedom + share ** (2 - 1 / freedom) / freedom))

    @property
    def margin(self) -> float:
        """Half the width of Student's interval."""
        from scipy.special import stdtrit  # slow to import, and most tables have no interval

        return stdtrit(self.freedom, 0.975) * np.sqrt(self.size)

    def p_value(self, value: float) -> float:
        """Return the two-sided p-value of Student's test that the true value is 0."""
        from scipy.special import stdtr

        if self.size == 0:
            return float(value == 0)
        return 2 * stdtr(self.freedom, -abs(value) / np.sqrt(self.size))


class SeedJackknife:
    """The jackknife of a metric, averaged over the seeds at which the metric is defined."""

    def __init__(self, metric: Metric, runs: list[Jackknife], repeats: float) -> None:
        """A run decides each utterance `repeats` times."""
        values, without, shares, trials = map(np.array, zip(*runs, strict=True))
        self.metric, self.values, self.value = metric, values, values.mean()
        self.changes = (without - values[:, None]).mean(axis=0)  # what leaving out each unit does to the value
        self.shares = shares.mean(axis=0)
        self.trials = trials.mean() / repeats
        self.variance = _between_units(self.changes, self.shares)

    def paired_variance(self, other: "SeedJackknife") -> Variance:
        return _between_units(self.changes - other.changes, (self.shares + other.shares) / 2)

    def bounds(self, variance: Variance) -> tuple[float, float]:
        low, high = self.metric.bounds(self.value, variance.margin)
        if isinstance(self.metric, Rate):
            # Speakers who happen to score alike (all perfectly, say) would otherwise give an interval of no width.
            least_low, least_high = wilson_bounds(self.value, NORMAL_QUANTILE**2 / self.trials)
            return min(low, least_low), max(high, least_high)
        return (np.nan, np.nan) if self.trials < FEWEST_NUMBERS else (low, high)


def estimate(metric: Metric, decisions: Decisions) -> Estimate:
    """Return `metric` with an interval for its mean over new speakers and new seeds."""
    [found], by_speaker = jackknives(metric, decisions)
    if not found:
        return Estimate(by_speaker=by_speaker)
    low, high = found.bounds(found.variance.with_seeds(found.values))
    return Estimate(found.value, low, high, min(found.values), max(found.values), by_speaker)


def paired_difference(metric: Metric, first: Decisions, second: Decisions) -> Estimate:
    """Return `first` minus `second`, two systems, on the utterances that both decided.

    Either may have any number of seeds. The lowest and highest seed are over all pairs of runs.
    """
    first, second = first.where(np.isin(first.rows, second.rows)), second.where(np.isin(second.rows, first.rows))
    (one, other), by_speaker = jackknives(metric, first, second)
    if not (one and other):
        return Estimate(by_speaker=by_speaker)
    variance = one.paired_variance(other)
    if isinstance(metric, Rate):
        # Systems that seldom disagree may never do so in one corpus, so one more disagreement is assumed.
        variance = Variance(variance.size + (100 / min(one.trials, other.trials)) ** 2, variance.freedom)
    margin = variance.with_seeds(one.values).with_seeds(other.values).margin
    return _difference(metric, np.subtract.outer(one.values, other.values), margin, margin, by_speaker)


def group_difference(metric: Metric, first: Decisions, second: Decisions) -> Estimate:
    """Return `first` minus `second`, one system's decisions on two groups. A speaker may be in both.

    The groups' own skewed intervals are combined as Newcombe (1998) does for two rates. Speakers are the
    unit only where both groups have enough of them, and only then is there a p-value. It is 0.05 where the
    interval ends at zero.
    """
    (one, other), by_speaker = jackknives(metric, first, second)
    if not (one and other) or len(one.values) != len(other.values):
        return Estimate(by_speaker=by_speaker)
    by_seed = one.values - other.values
    together = one.paired_variance(other)
    apart = one.variance.plus(other.variance)
    freedom = Variance(together.size, min(together.freedom, apart.freedom)).with_seeds(by_seed).freedom
    seed_margin = Variance(_between_seeds(by_seed), freedom).margin
    variances = [Variance(side.variance.size, freedom) for side in (one, other)]
    one_low, one_high = one.bounds(variances[0])
    other_low, other_high = other.bounds(variances[1])
    norms = np.linalg.norm(one.changes) * np.linalg.norm(other.changes)
    correlation = one.changes @ other.changes / norms if norms else 0.0

    def combined(margin: float, other_margin: float) -> float:
        # The covariance from shared speakers is subtracted, but not from the part of a margin that Wilson's bound adds.
        shared = 2 * correlation * min(margin, variances[0].margin) * min(other_margin, variances[1].margin)
        return np.sqrt(max(margin**2 + other_margin**2 - shared, 0) + seed_margin**2)

    below = combined(one.value - one_low, other_high - other.value)
    above = combined(one_high - one.value, other.value - other_low)
    gap = _difference(metric, by_seed, below, above, by_speaker)
    if not by_speaker:
        return gap
    student = Variance(1.0, min(apart.freedom, len(one.changes) - 1))
    margin = gap.value - gap.low if gap.value > 0 else gap.high - gap.value
    return gap._replace(p=student.p_value(student.margin * gap.value / margin) if margin else float(gap.value == 0))


def _difference(metric: Metric, by_seed: FloatArray, below: float, above: float, by_speaker: bool) -> Estimate:
    value, widest = by_seed.mean(), metric.highest - metric.lowest
    low, high = max(value - below, -widest), min(value + above, widest)
    return Estimate(value, low, high, by_seed.min(), by_seed.max(), by_speaker)


def jackknives(metric: Metric, *sides: Decisions) -> tuple[list[SeedJackknife | None], bool]:
    """Return the jackknife of each side over the same units, and whether those are speakers."""
    by_speaker = all(len(np.unique(side.units)) >= FEWEST_SPEAKERS for side in sides)
    names = [side.units if by_speaker else side.rows for side in sides]
    known = np.unique(np.concatenate(names))

    def over_seeds(side: Decisions, own_names: np.ndarray) -> SeedJackknife | None:
        units, masks = np.searchsorted(known, own_names), side.runs()
        runs = [metric.jackknife(side.truth[run], side.predicted[run], units[run], len(known)) for run in masks]
        defined = list(filter(None, runs))
        return SeedJackknife(metric, defined, len(units) / len(masks) / side.n) if defined else None

    return list(map(over_seeds, sides, names)), by_speaker


def _between_units(changes: FloatArray, shares: FloatArray) -> Variance:
    """Return the jackknife's variance. Units of unequal weight count as fewer, by Kish's formula."""
    n = np.count_nonzero(shares)
    return Variance((n - 1) / n * float(changes @ changes), max(1 / float(shares @ shares) - 1, 1.0))


def _between_seeds(values: FloatArray) -> float:
    """Return the variance of the mean over seeds, which one seed cannot show."""
    return values.var(ddof=1) / len(values) if len(values) > 1 else 0.0
