"""Every setting, with its type, its range, its default and the comment that `config.yaml` gives it."""

import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def tidy_name(text: str) -> str:
    """Return `text` without the differences that nobody can see: spacing and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def tidy_label(text: str) -> str:
    return tidy_name(text).lower()


Label = Annotated[str, AfterValidator(tidy_label), Field(min_length=1)]
Protocol = Literal["paper", "speaker-independent", "text-independent", "round-robin", "holdout"]


def _about(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    def only(self, keys: Iterable[str]) -> dict[str, Any]:
        """Return the settings under these dotted `keys`, as nested plain values."""
        everything = self.model_dump()
        chosen: dict[str, Any] = {}
        for section, _, name in (key.partition(".") for key in sorted(keys)):
            if name:
                chosen.setdefault(section, {})[name] = everything[section][name]
            else:
                chosen[section] = everything[section]
        return chosen

    @classmethod
    def exactly(cls, values: dict[str, Any]) -> Self:
        """Return settings that hold `values` and no defaults.

        A job is given the settings that its result is keyed by. Reading any other is then an
        AttributeError, where a default would have been a silently stale result.
        """
        settings = cls.model_validate(values)
        for section in [settings, *(getattr(settings, name) for name in values)]:
            if isinstance(section, Section):
                for name in type(section).model_fields.keys() - section.model_fields_set:
                    del section.__dict__[name]
        return settings


class Corpus(Section):
    path: str | None = _about(None, "A folder or a table; null is the built-in synthetic corpus", min_length=1)
    format: str = _about("auto", "Or susas, emodb, ravdess, crema-d, tess, savee, folders, table, audformat, kaldi")
    pattern: str | None = _about(None, "For other namings: a regular expression with groups label, speaker, text")
    rename: dict[Label, Label] = _about({}, "Rename or merge labels, as in {anger: angry, calm: neutral}")
    labels: list[Label] | None = _about(None, "Keep only these, after renaming, in this order", min_length=2)
    neutral: Label | None = _about("neutral", "The label that the others are stress against")
    rate: int | None = _about(None, "8000 or 16000; null is 16000 unless some file has less")


class Selection(Section):
    method: str = _about("ga", "Or forward, backward, exchange, branch-and-bound")
    m: int = _about(48, "Components of hmm-ga", ge=1, le=462)
    m_static: int = _about(16, "Components of hmm-ga-static, chosen among those without differences", ge=1, le=154)
    candidates: list[str] | None = _about(None, "Only these families or components, as in [teo, d_f0]", min_length=1)
    m_sweep: list[Annotated[int, Field(ge=1, le=462)]] = _about([], "More values of m, for tables/uar_by_m.csv")
    ridge: float = _about(1e-6, "Added to the standardised within-class scatter", ge=1e-9, le=1)
    restarts: int = _about(4, "Perturbed restarts of exchange", ge=0, le=10_000)


class Ga(Section):
    population: int = _about(100, "Individuals", ge=2, le=100_000)
    generations: int = _about(300, "Generations", ge=1, le=1_000_000)
    crossover: float = _about(0.7, "Probability for each pair", ge=0, le=1)
    mutation: float = _about(0.7, "Probability for each individual", ge=0, le=1)


class Hmm(Section):
    engine: Literal["native", "pomegranate"] = _about("native", "Or pomegranate, which needs that extra")
    n_states: int = _about(5, "Emitting states", ge=1, le=32)
    n_mixtures: int = _about(2, "Diagonal Gaussians in each state", ge=1, le=64)
    max_iter: int = _about(20, "Most rounds of Baum-Welch", ge=1, le=10_000)
    tol: float = _about(1e-4, "Stop when the log-likelihood per frame gains less", ge=0)
    variance_floor: float = _about(0.01, "As a share of the fold's pooled variance", gt=0, le=1)
    starved_below: float = _about(0.5, "Re-seed a mixture that is left with fewer frames", ge=0)


class Bayes(Section):
    compression: Literal["log", "exponential", "none"] = _about("log", "Of skewed features; or exponential, none")
    kappa: float = _about(1.0, "Covariances are (scatter + kappa I) / (n - 1 + kappa)", ge=1e-6)
    max_features: int = _about(20, "SFFS stops at this size", ge=1, le=90)
    n_repeats: int = _about(30, "Inner splits of the criterion", ge=1, le=1000)
    test_size: float = _about(0.3, "The share that each inner split holds out", gt=0, lt=1)


class AdaptiveGa(Section):
    feature_genes: int = _about(1, "Features to remove", ge=0, le=20)
    utterance_genes: int = _about(3, "Training utterances to remove", ge=0, le=100)
    adaptive: bool = _about(True, "false keeps both probabilities fixed")
    population: int = _about(100, "Chromosomes", ge=2, le=2000)
    generations: int = _about(50, "Most generations", ge=1, le=100_000)
    crossover: float = _about(0.5, "Starting and lowest probability", ge=0, le=1)
    mutation: float = _about(0.01, "Starting and lowest probability", ge=0, le=1)
    low_diversity: float = _about(0.1, "Below this, both probabilities rise", ge=0, le=1)
    high_diversity: float = _about(0.95, "Above this, both fall", ge=0, le=1)
    factor: float = _about(1.5, "By how much they rise or fall", ge=1)


class Linear(Section):
    components: int = _about(320, "Principal components that the classifier sees", ge=1, le=10_000)
    inner_folds: int = _about(5, "Folds of the training speakers that choose the classifier", ge=2, le=100)


class Encoder(Section):
    model: str = _about("openai/whisper-small", "A hub name or a local folder", min_length=1)
    revision: str | None = _about(None, "A commit on the hub, to pin it")


class Report(Section):
    systems: list[str] = _about(
        [
            "hmm-mfcc",
            "hmm-pitch",
            "hmm-teo",
            "hmm-ga-static",
            "hmm-ga",
            "bayes-sffs",
            "bayes-ga-sffs",
            "acoustic",
        ],
        "Add encoder once that extra is installed",
        min_length=1,
    )


class Folds(Section):
    max_groups: int = _about(24, "Up to this many speakers or texts are left out one at a time", ge=2)
    n_folds: int = _about(5, "Folds when there are more", ge=2)
    n_repeats: int = _about(30, "Splits of holdout", ge=1, le=1000)
    test_size: float = _about(0.3, "The share that each split of holdout tests", gt=0, lt=1)


class Voicing(Section):
    f0_min: float = _about(60.0, "Hz", ge=40, le=200)
    f0_max: float = _about(600.0, "Hz", ge=250, le=1000)
    threshold: float = _about(0.5, "The correlation above which a frame is periodic", gt=0, lt=1)
    range_db: float = _about(30.0, "Voiced frames lie this close to the loudest", gt=0, le=100)
    min_run: int = _about(3, "Shorter voiced runs are dropped, in frames", ge=1)
    min_frames: int = _about(5, "With fewer voiced frames, all loud ones are used instead", ge=1)


class Contours(Section):
    smoothing: int = _about(5, "Frames in the moving average; an odd number", ge=1, le=101)
    pitch_slope: float = _about(10.0, "Semitones a second above which pitch rises or falls", ge=0)
    energy_slope: float = _about(50.0, "dB a second above which energy rises or falls", ge=0)


class Synthetic(Section):
    seed: int = _about(1997, "Of the voices, apart from the seed of the experiments", ge=0)
    speakers: int = _about(9, "In the simulated domain", ge=2, le=9)
    repetitions: int = _about(2, "Of each word in each style", ge=1, le=15)
    test_words: int = _about(15, "Words beside the six training words", ge=1, le=15)
    actual_speakers: int = _about(7, "In the actual domain", ge=0, le=7)


class Settings(Section):
    seed: int = _about(2007, "Of every search and random split", ge=0)
    corpus: Corpus = _about(Corpus(), "The recordings")
    protocol: Protocol = _about(
        "paper", "Each table's own split; or speaker-independent, text-independent, round-robin, holdout"
    )
    as_published: bool = _about(False, "Let selection see the test data in the papers' tables, which then say so")
    standardise_speakers: bool = _about(False, "Standardise each speaker by their own unlabelled audio: an easier task")
    selection: Selection = _about(Selection(), "The choice of frame components by J1")
    ga: Ga = _about(Ga(), "The genetic algorithm over frame components")
    hmm: Hmm = _about(Hmm(), "The hidden Markov models")
    bayes: Bayes = _about(Bayes(), "The Bayes classifier and SFFS")
    adaptive_ga: AdaptiveGa = _about(AdaptiveGa(), "The adaptive genetic algorithm of bayes-ga-sffs")
    linear: Linear = _about(Linear(), "The classifier of the acoustic and encoder systems")
    encoder: Encoder = _about(Encoder(), "The pretrained speech encoder")
    report: Report = _about(Report(), "What report.html and tables/summary.csv compare")
    folds: Folds = _about(Folds(), "The protocols' sizes")
    emphasis: float = _about(0.97, "Pre-emphasis", ge=0, le=1)
    voicing: Voicing = _about(Voicing(), "Pitch and voiced segments")
    contours: Contours = _about(Contours(), "Slopes and plateaux of the 90 utterance features")
    shard_minutes: float = _about(60.0, "Audio for each extraction job. It changes no result", gt=0)
    synthetic: Synthetic = _about(Synthetic(), "The built-in corpus")
