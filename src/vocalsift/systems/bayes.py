"""The Bayes systems: SFFS on the 90 utterance features, with or without the adaptive GA before it."""

from typing import Any

import numpy as np

from vocalsift.base.arrays import Arrays, BoolArray, FloatArray, IntArray
from vocalsift.base.parallel import Workers
from vocalsift.models.bayes import log_joint
from vocalsift.selection.adaptive import Removal, adaptive_search
from vocalsift.selection.criterion import BayesCriterion, Gaussians
from vocalsift.selection.floating import floating_search
from vocalsift.selection.removal import WithoutFeatures, WithoutUtterances
from vocalsift.selection.scaling import Scaling
from vocalsift.selection.splits import random_splits
from vocalsift.settings import Settings
from vocalsift.systems import System
from vocalsift.systems.dataset import Dataset

# By the paper's numbers: the band energies, and the features that its authors later compressed.
LOGARITHMIC = np.arange(64, 91) - 1
EXPONENTIAL = np.r_[12, 13, 22:25, 27, 29, 30, 35, 41, 45:49, 51, 64:91] - 1
IN_DECIBELS = np.array([41]) - 1


class Trial:
    """One training set's standardised features and inner splits, from which features and utterances can be removed."""

    def __init__(self, data: Dataset, train: IntArray, settings: Settings) -> None:
        self.settings = settings
        self.features = _standardised(data, train, _preparation(data, train, settings), settings)
        self.labels, self.rows, self.columns = data.labels[train], train, np.arange(self.features.shape[1])
        groups = data.speakers[train] if data.speaker_wise else None
        self.held_out: BoolArray = random_splits(
            self.labels, groups, settings.bayes.n_repeats, settings.bayes.test_size, settings.seed
        )

    def criterion(self) -> BayesCriterion:
        return BayesCriterion(self.features, self.labels, self.held_out, self.settings.bayes.kappa)

    def worst(self, what: str, **changes: Any) -> Removal:
        """Run the GA over "feature" or "utterance". `changes` override its settings."""
        options = vars(self.settings.adaptive_ga) | changes
        genes = {kind: options.pop(f"{kind}_genes") for kind in ("feature", "utterance")}[what]
        fitness, n_items = (
            (WithoutFeatures, len(self.columns)) if what == "feature" else (WithoutUtterances, len(self.rows))
        )
        if 0 < genes < n_items:
            rng = np.random.default_rng(self.settings.seed)
            removal = adaptive_search(fitness(self.criterion()), n_items, genes, rng, **options)
            if np.isfinite(removal.fitness):
                return removal
        return Removal(np.zeros(0, dtype=np.int64), np.nan, np.zeros(0))

    def remove_features(self) -> IntArray:
        genes = self.worst("feature").genes
        self.features, self.columns = np.delete(self.features, genes, axis=1), np.delete(self.columns, genes)
        return genes

    def remove_utterances(self) -> IntArray:
        kept = np.delete(np.arange(len(self.rows)), self.worst("utterance").genes)
        removed = np.delete(self.rows, kept)
        self.features, self.labels, self.rows = self.features[kept], self.labels[kept], self.rows[kept]
        self.held_out = self.held_out[:, kept]
        return removed


def select(system: System, data: Dataset, trains: list[IntArray], settings: Settings, workers: Workers) -> list[Arrays]:
    def select_one(train: IntArray) -> Arrays:
        trial = Trial(data, train, settings)
        removed = (
            {"removed": trial.remove_features(), "trimmed": trial.remove_utterances()}
            if system.options.get("trim")
            else {}
        )
        chosen, _ = floating_search(trial.criterion().toggled, len(trial.columns), settings.bayes.max_features)
        return {"features": trial.columns[chosen], **removed}

    return list(workers.map(select_one, trains, "folds"))


def fit(system: System, data: Dataset, train: IntArray, selection: Arrays, settings: Settings) -> Arrays:
    preparation = _preparation(data, train, settings)
    kept = np.setdiff1d(train, selection.get("trimmed", []))
    features = _standardised(data, kept, preparation, settings)[:, selection["features"]]
    gaussians = Gaussians.fit(features, data.labels[kept], data.n_labels, settings.bayes.kappa)
    return {"features": selection["features"], **preparation, **gaussians._asdict()}


def score(system: System, data: Dataset, rows: IntArray, fitted: Arrays, settings: Settings) -> FloatArray:
    gaussians = Gaussians(*(fitted[name] for name in Gaussians._fields))
    return log_joint(gaussians, _standardised(data, rows, fitted, settings)[:, fitted["features"]])


def _preparation(data: Dataset, train: IntArray, settings: Settings) -> Arrays:
    """Fit compression, imputation and standardisation to `train`."""
    typical = Scaling.fit(_positive(data.vectors("utterance")[train])).mean
    return {"typical": typical, **Scaling.fit(_compressed(data, typical, settings)[train])._asdict()}


def _standardised(data: Dataset, rows: IntArray, preparation: Arrays, settings: Settings) -> FloatArray:
    return Scaling(preparation["mean"], preparation["scale"])(_compressed(data, preparation["typical"], settings)[rows])


def _positive(features: FloatArray) -> FloatArray:
    """Return the `EXPONENTIAL` features as magnitudes; energies in dB become powers."""
    features = features.copy()
    features[:, IN_DECIBELS] = 10 ** (features[:, IN_DECIBELS] / 10)
    return features[:, EXPONENTIAL]


def _compressed(data: Dataset, typical: FloatArray, settings: Settings) -> FloatArray:
    features = data.vectors("utterance").copy()
    if settings.bayes.compression == "log":
        features[:, LOGARITHMIC] = np.log(features[:, LOGARITHMIC])
    elif settings.bayes.compression == "exponential":
        features[:, EXPONENTIAL] = 1 - np.exp(-_positive(features) / np.where(typical > 0, typical, 1))
    return data.by_speaker(features)
