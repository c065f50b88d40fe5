"""The choice of utterance features by SFFS, with or without the adaptive GA's removals before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vocalsift.base.arrays import Arrays, FloatArray
from vocalsift.base.parallel import Workers
from vocalsift.systems.bayes import Preparation
from vocalsift.systems.parts import Selector
from vocalsift.systems.training import Training

if TYPE_CHECKING:
    from vocalsift.selection.bayes.criterion import BayesCriterion


@dataclass(frozen=True, eq=False)
class Floating(Selector):
    """If it `trims`, the GA first removes the worst features and the worst training utterances."""

    reads = ("seed", "bayes")
    trims: bool = False

    def keys_read(self) -> tuple[str, ...]:
        return (*self.reads, "adaptive_ga") if self.trims else self.reads

    def select(self, trainings: Sequence[Training], workers: Workers) -> list[Arrays]:
        return list(workers.map(self._select, trainings, "folds"))

    def _select(self, training: Training) -> Arrays:
        from vocalsift.selection.bayes.trimming import trimmed_selection

        criterion, most = self._criterion(training), self.settings.bayes.max_features
        if not self.trims:
            return {"features": criterion.best_subset(most)[0]}
        features, removed, trimmed = trimmed_selection(criterion, most, self.settings.seed, self.settings.adaptive_ga)
        return {"features": features, "removed": removed, "trimmed": training.data.rows[trimmed]}

    def diversities(self, training: Training) -> dict[str, tuple[FloatArray, FloatArray]]:
        """Return the population's diversity by generation in both stages of the GA, with fixed and adaptive rates."""
        from vocalsift.selection.bayes.trimming import worst_features, worst_utterances

        options, seed = self.settings.adaptive_ga, self.settings.seed
        fixed = options.model_copy(update={"adaptive": False})
        adaptive = options.model_copy(update={"adaptive": True})
        whole = self._criterion(training)
        reduced = whole.without_features(worst_features(whole, seed, options).genes)
        return {
            stage: (search(criterion, seed, fixed).diversity, search(criterion, seed, adaptive).diversity)
            for stage, search, criterion in [
                ("features", worst_features, whole),
                ("utterances", worst_utterances, reduced),
            ]
        }

    def _criterion(self, training: Training) -> "BayesCriterion":
        from vocalsift.selection.bayes.criterion import BayesCriterion

        options = self.settings.bayes
        features = Preparation.fit(training.data, options).apply(training.data, options)
        held_out = training.inner_splits(options.n_repeats, options.test_size, self.settings.seed)
        return BayesCriterion(features, training.targets, held_out, options.kappa)
