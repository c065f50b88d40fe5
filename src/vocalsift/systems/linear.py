"""The acoustic and encoder systems: a linear classifier on each feature set, and the sum of their scores."""

from vocalsift.base.arrays import Arrays, FloatArray, IntArray, nest, unnest
from vocalsift.models.linear import Linear, fit_views
from vocalsift.settings import Settings
from vocalsift.systems import System
from vocalsift.systems.dataset import Dataset


def fit(system: System, data: Dataset, train: IntArray, selection: Arrays, settings: Settings) -> Arrays:
    views = [data.by_speaker(data.vectors(name))[train] for name in system.feature_sets]
    models = fit_views(views, data.labels[train], data.speakers[train], seed=settings.seed, **vars(settings.linear))
    fitted: Arrays = {}
    for name, model in zip(system.feature_sets, models, strict=True):
        fitted |= nest(name, model._asdict())
    return fitted


def score(system: System, data: Dataset, rows: IntArray, fitted: Arrays, settings: Settings) -> FloatArray:
    first, *rest = (
        Linear(**unnest(name, fitted)).scores(data.by_speaker(data.vectors(name))[rows]) for name in system.feature_sets
    )
    return sum(rest, first)
