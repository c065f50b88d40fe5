"""Every setting, with its type, its range, its default and the comment that `config.yaml` gives it."""

from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Annotated, Any, Literal, cast

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter

from vocalsift.base.options import AdaptiveGaSettings, BayesSettings, GaSettings, HmmSettings, SelectionSettings
from vocalsift.base.section import Section, about
from vocalsift.settings.corpus import CorpusOptions, Source
from vocalsift.settings.lab import LabSettings
from vocalsift.settings.linear import AugmentSettings, EncoderSettings, LinearSettings
from vocalsift.settings.section import converted, typed
from vocalsift.settings.speech import ContoursSettings, VoicingSettings

Protocol = Literal[
    "paper", "speaker-independent", "text-independent", "round-robin", "holdout", "corpus-independent", "fixed"
]


DEFAULT_SYSTEMS = [
    "hmm-mfcc", "hmm-pitch", "hmm-teo", "hmm-ga-static", "hmm-ga", "bayes-sffs", "bayes-ga-sffs", "acoustic",
]  # fmt: skip


class ReportSettings(Section):
    systems: list[str] | None = about(
        None, "As in [hmm-ga, acoustic, encoder]; null is all but encoder, and none in a lab study", min_length=1
    )
    robustness: list[str] | None = about(None, "Systems to test on degraded audio; null takes acoustic and encoder")
    groups: list[str] | None = about(None, "Columns to break results down by; null takes gender, sex, language, corpus")
    seeds: int = about(3, "The number of random seeds for each system that uses random numbers", between=(1, 100))

    @property
    def compared(self) -> list[str]:
        return self.systems or DEFAULT_SYSTEMS


class SystemEntry(Section):
    """One of `systems`. Any further key is a setting that holds for this system alone."""

    model_config = ConfigDict(extra="allow")

    like: str | None = None
    features: str | list[str] | None = None
    model: str | None = None
    options: Annotated[dict[str, Any], AfterValidator(lambda options: converted(options, typed))] = Field({})

    @property
    def feature_names(self) -> list[str]:
        return [self.features] if isinstance(self.features, str) else self.features or []

    @property
    def changes(self) -> dict[str, Any]:
        return self.model_extra or {}


class FoldsSettings(Section):
    max_groups: int = about(24, "Up to this many speakers or texts are left out one at a time", ge=2)
    n_folds: int = about(5, "The number of folds when there are more", ge=2)
    n_repeats: int = about(30, "The number of random splits under holdout", between=(1, 1000))
    test_size: float = about(0.3, "The share of utterances in each test set under holdout", gt=0, lt=1)


class SyntheticSettings(Section):
    seed: int = about(1997, "The random seed of the voices", ge=0)
    speakers: int = about(9, "In the simulated domain", between=(2, 9))
    repetitions: int = about(2, "Of each word in each style", between=(1, 15))
    test_words: int = about(15, "Words beside the six training words", between=(1, 15))
    actual_speakers: int = about(7, "In the actual domain", between=(0, 7))
    train_models: bool = about(False, "Allow models/ to be trained on it. Any other change here allows it too")


class Settings(Section):
    seed: int = about(2007, "The random seed of every search and split", ge=0)
    corpus: CorpusOptions = about(CorpusOptions(), "The recordings")
    corpora: dict[str, Source] = about({}, "Several corpora by name, for cross-corpus validation")
    target: str = about("label", "The column to predict; a column of numbers means regression", min_length=1)
    protocol: Protocol = about(
        "paper",
        "Cross-validation. Or speaker-independent, text-independent, corpus-independent, round-robin, holdout, fixed",
    )
    as_published: bool = about(False, "Let selection see the test data in the papers' tables, which then say so")
    standardise_speakers: bool = about(False, "Standardise each speaker by their own unlabelled audio: an easier task")
    enrol: int = about(0, "Neutral recordings of each speaker to adapt to; they are not scored", ge=0)
    augment: AugmentSettings = about(AugmentSettings(), "Data augmentation, for acoustic and encoder")
    systems: dict[str, SystemEntry] = about({}, "More systems, as in {ga24: {like: hmm-ga, selection: {m: 24}}}")
    selection: SelectionSettings = about(
        SelectionSettings(), "Selection of frame features (components) by the separability J1"
    )
    ga: GaSettings = about(GaSettings(), "The genetic algorithm over frame components")
    hmm: HmmSettings = about(HmmSettings(), "The hidden Markov models")
    bayes: BayesSettings = about(BayesSettings(), "The Bayes classifier and SFFS")
    adaptive_ga: AdaptiveGaSettings = about(AdaptiveGaSettings(), "The adaptive genetic algorithm of bayes-ga-sffs")
    linear: LinearSettings = about(LinearSettings(), "The classifier of the acoustic and encoder systems")
    encoder: EncoderSettings = about(EncoderSettings(), "The pretrained speech encoder")
    report: ReportSettings = about(ReportSettings(), "What report.html and tables/summary.csv compare")
    lab: LabSettings = about(LabSettings(), "What a lab study tests")
    folds: FoldsSettings = about(FoldsSettings(), "The sizes of the cross-validation")
    emphasis: float = about(0.97, "The pre-emphasis coefficient", between=(0, 1))
    voicing: VoicingSettings = about(VoicingSettings(), "Cleaning, pitch tracking and segmentation")
    contours: ContoursSettings = about(ContoursSettings(), "Slopes and plateaux of the 90 utterance features")
    shard_minutes: float = about(60.0, "The most minutes of audio in an extraction job. It changes no result", gt=0)
    synthetic: SyntheticSettings = about(SyntheticSettings(), "The built-in corpus")

    def plain(self) -> dict[str, Any]:
        """Return these settings as nested plain values, shaped like `config.yaml`."""
        return self.model_dump(exclude_unset=True)

    def only(self, keys: Iterable[str]) -> "Settings":
        """Return settings that hold these dotted `keys` and nothing else.

        A result is keyed by the settings that it holds. Reading any other is then an AttributeError,
        where a default would have been a silently stale result.
        """
        keys, held = set(keys), {}
        for section in Settings.model_fields:
            names = sorted(key.partition(".")[2] for key in keys if key.startswith(f"{section}."))
            if section in keys:
                held[section] = getattr(self, section)
            elif names:
                held[section] = Share(**{name: getattr(getattr(self, section), name) for name in names})
        return cast(Settings, Share(**held))

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """Return these settings with `changes` laid over them, key by key within a section."""
        return Settings.model_validate(overlaid(self.plain(), changes))


class Share(SimpleNamespace):
    """Some of the settings, read as `Settings` are."""

    def plain(self) -> dict[str, Any]:
        return _PLAIN.dump_python(vars(self), fallback=vars)

    only = Settings.only


_PLAIN = TypeAdapter(dict[str, Any])


def section_named(key: object) -> type[Section] | None:
    field = Settings.model_fields.get(str(key))
    return type(field.default) if field and isinstance(field.default, Section) else None


def overlaid(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(values)
    for key, value in changes.items():
        if section_named(key) and isinstance(value, dict | None) and isinstance(merged.get(key, {}), dict):
            value = merged.get(key, {}) | (value or {})
        merged[key] = value
    return merged
