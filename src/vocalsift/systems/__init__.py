"""Features, selection and a model, fitted as one thing. Evaluation and prediction both go through here.

A system's module has `fit` and `score`, and `select` if it chooses anything first: see `Recipe`.
This file only lists them, and imports nothing heavy.
"""

from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from vocalsift.base.arrays import Arrays, FloatArray, IntArray
    from vocalsift.base.parallel import Workers
    from vocalsift.settings import Settings
    from vocalsift.systems.dataset import Dataset


class Recipe(Protocol):
    """`train` and `rows` are row numbers in `data`. Only the labels of `train` may be read."""

    def select(
        self,
        system: "System",
        data: "Dataset",
        trains: list["IntArray"],
        settings: "Settings",
        workers: "Workers",
    ) -> list["Arrays"]:
        """Return a selection for each of `trains`, which depends on that training set and the seed alone."""

    def fit(
        self, system: "System", data: "Dataset", train: "IntArray", selection: "Arrays", settings: "Settings"
    ) -> "Arrays":
        """Return everything that `score` needs."""

    def score(
        self, system: "System", data: "Dataset", rows: "IntArray", fitted: "Arrays", settings: "Settings"
    ) -> "FloatArray":
        """Return a score for each row and label. The highest wins."""


@dataclass(frozen=True)
class System:
    title: str
    module: str
    feature_sets: tuple[str, ...]
    fit_settings: tuple[str, ...]  # the settings that `fit` and `score` read
    select_settings: tuple[str, ...] = ()  # those that `select` reads; none if nothing is selected
    fewest_per_label: int = 1  # training utterances
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def recipe(self) -> Recipe:
        return cast(Recipe, import_module(self.module))

    @property
    def uses_frames(self) -> bool:
        return "frames" in self.feature_sets


_HMM = ("vocalsift.systems.hmm", ("frames",), ("hmm",))
_SEARCH = ("seed", "ga", "selection.method", "selection.candidates", "selection.ridge", "selection.restarts")
_BAYES = ("vocalsift.systems.bayes", ("utterance",), ("bayes.compression", "bayes.kappa"))
_LINEAR = "vocalsift.systems.linear"

SYSTEMS = {
    "hmm-mfcc": System("HMMs on 16 MFCCs", *_HMM, options={"family": "mfcc"}),
    "hmm-pitch": System("HMMs on pitch", *_HMM, options={"family": "f0"}),
    "hmm-teo": System("HMMs on TEO-CB-Auto-Env", *_HMM, options={"family": "teo"}),
    "hmm-ga-static": System(
        "HMMs on selected static components",
        *_HMM,
        (*_SEARCH, "selection.m_static"),
        options={"static": True},
    ),
    "hmm-ga": System("HMMs on selected components", *_HMM, (*_SEARCH, "selection.m")),
    "bayes-sffs": System("Bayes classifier after SFFS", *_BAYES, ("seed", "bayes"), 2),
    "bayes-ga-sffs": System(
        "Bayes classifier after the GA and SFFS", *_BAYES, ("seed", "bayes", "adaptive_ga"), 2, {"trim": True}
    ),
    "acoustic": System("Acoustic statistics, linear classifier", _LINEAR, ("acoustic",), ("seed", "linear"), (), 4),
    "encoder": System(
        "Pretrained encoder with acoustic statistics",
        _LINEAR,
        ("embedding", "acoustic"),
        ("seed", "linear"),
        (),
        4,
    ),
}
