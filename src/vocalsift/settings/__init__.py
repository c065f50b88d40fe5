"""Every setting, with its type, its range, its default and the comment that `config.yaml` gives it."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from vocalsift.settings.corpus import CorpusOptions, Source
from vocalsift.settings.section import Section, about

Protocol = Literal["paper", "speaker-independent", "text-independent", "round-robin", "holdout"]


class Selection(Section):
    method: str = about("ga", "Or forward, backward, exchange, branch-and-bound")
    m: int = about(48, "Components of hmm-ga", ge=1, le=462)
    m_static: int = about(16, "Components of hmm-ga-static, chosen among those without differences", ge=1, le=154)
    candidates: list[str] | None = about(None, "Only these families or components, as in [teo, d_f0]", min_length=1)
    m_sweep: list[Annotated[int, Field(ge=1, le=462)]] = about([], "More values of m, for tables/uar_by_m.csv")
    ridge: float = about(1e-6, "Added to the standardised within-class scatter", ge=1e-9, le=1)
    restarts: int = about(4, "Perturbed restarts of exchange", ge=0, le=10_000)


class Ga(Section):
    population: int = about(100, "Individuals", ge=2, le=100_000)
    generations: int = about(300, "Generations", ge=1, le=1_000_000)
    crossover: float = about(0.7, "Probability for each pair", ge=0, le=1)
    mutation: float = about(0.7, "Probability for each individual", ge=0, le=1)


class Hmm(Section):
    engine: Literal["native", "pomegranate"] = about("native", "Or pomegranate, which needs that extra")
    n_states: int = about(5, "Emitting states", ge=1, le=32)
    n_mixtures: int = about(2, "Diagonal Gaussians in each state", ge=1, le=64)
    max_iter: int = about(20, "Most rounds of Baum-Welch", ge=1, le=10_000)
    tol: float = about(1e-4, "Stop when the log-likelihood per frame gains less", ge=0)
    variance_floor: float = about(0.01, "As a share of the fold's pooled variance", gt=0, le=1)
    starved_below: float = about(0.5, "Re-seed a mixture that is left with fewer frames", ge=0)


class Bayes(Section):
    compression: Literal["log", "exponential", "none"] = about("log", "Of skewed features; or exponential, none")
    kappa: float = about(1.0, "Covariances are (scatter + kappa I) / (n - 1 + kappa)", ge=1e-6)
    max_features: int = about(20, "SFFS stops at this size", ge=1, le=90)
    n_repeats: int = about(30, "Inner splits of the criterion", ge=1, le=1000)
    test_size: float = about(0.3, "The share that each inner split holds out", gt=0, lt=1)


class AdaptiveGa(Section):
    feature_genes: int = about(1, "Features to remove", ge=0, le=20)
    utterance_genes: int = about(3, "Training utterances to remove", ge=0, le=100)
    adaptive: bool = about(True, "false keeps both probabilities fixed")
    population: int = about(100, "Chromosomes", ge=2, le=2000)
    generations: int = about(50, "Most generations", ge=1, le=100_000)
    crossover: float = about(0.5, "Starting and lowest probability", ge=0, le=1)
    mutation: float = about(0.01, "Starting and lowest probability", ge=0, le=1)
    low_diversity: float = about(0.1, "Below this, both probabilities rise", ge=0, le=1)
    high_diversity: float = about(0.95, "Above this, both fall", ge=0, le=1)
    factor: float = about(1.5, "By how much they rise or fall", ge=1)


class Linear(Section):
    components: int = about(320, "Principal components that the classifier sees", ge=1, le=10_000)
    inner_folds: int = about(5, "Folds of the training speakers that choose the classifier", ge=2, le=100)


class Encoder(Section):
    model: str = about("openai/whisper-small", "A hub name or a local folder", min_length=1)
    revision: str | None = about(None, "A commit on the hub, to pin it")


class Report(Section):
    systems: list[str] = about(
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
    max_groups: int = about(24, "Up to this many speakers or texts are left out one at a time", ge=2)
    n_folds: int = about(5, "Folds when there are more", ge=2)
    n_repeats: int = about(30, "Splits of holdout", ge=1, le=1000)
    test_size: float = about(0.3, "The share that each split of holdout tests", gt=0, lt=1)


class Voicing(Section):
    f0_min: float = about(60.0, "Hz", ge=40, le=200)
    f0_max: float = about(600.0, "Hz", ge=250, le=1000)
    threshold: float = about(0.5, "The correlation above which a frame is periodic", gt=0, lt=1)
    range_db: float = about(30.0, "Voiced frames lie this close to the loudest", gt=0, le=100)
    min_run: int = about(3, "Shorter voiced runs are dropped, in frames", ge=1)
    min_frames: int = about(5, "With fewer voiced frames, all loud ones are used instead", ge=1)


class Contours(Section):
    smoothing: int = about(5, "Frames in the moving average; an odd number", ge=1, le=101)
    pitch_slope: float = about(10.0, "Semitones a second above which pitch rises or falls", ge=0)
    energy_slope: float = about(50.0, "dB a second above which energy rises or falls", ge=0)


class Synthetic(Section):
    seed: int = about(1997, "Of the voices, apart from the seed of the experiments", ge=0)
    speakers: int = about(9, "In the simulated domain", ge=2, le=9)
    repetitions: int = about(2, "Of each word in each style", ge=1, le=15)
    test_words: int = about(15, "Words beside the six training words", ge=1, le=15)
    actual_speakers: int = about(7, "In the actual domain", ge=0, le=7)


class Settings(Section):
    seed: int = about(2007, "Of every search and random split", ge=0)
    corpus: CorpusOptions = about(CorpusOptions(), "The recordings")
    corpora: dict[str, Source] = about({}, "Several corpora by name, each with the keys that say how to read it")
    target: str = about("label", "Or any column; one of numbers means regression", min_length=1)
    protocol: Protocol = about(
        "paper", "Each table's own split; or speaker-independent, text-independent, round-robin, holdout"
    )
    as_published: bool = about(False, "Let selection see the test data in the papers' tables, which then say so")
    standardise_speakers: bool = about(False, "Standardise each speaker by their own unlabelled audio: an easier task")
    selection: Selection = about(Selection(), "The choice of frame components by J1")
    ga: Ga = about(Ga(), "The genetic algorithm over frame components")
    hmm: Hmm = about(Hmm(), "The hidden Markov models")
    bayes: Bayes = about(Bayes(), "The Bayes classifier and SFFS")
    adaptive_ga: AdaptiveGa = about(AdaptiveGa(), "The adaptive genetic algorithm of bayes-ga-sffs")
    linear: Linear = about(Linear(), "The classifier of the acoustic and encoder systems")
    encoder: Encoder = about(Encoder(), "The pretrained speech encoder")
    report: Report = about(Report(), "What report.html and tables/summary.csv compare")
    folds: Folds = about(Folds(), "The protocols' sizes")
    emphasis: float = about(0.97, "Pre-emphasis", ge=0, le=1)
    voicing: Voicing = about(Voicing(), "Pitch and voiced segments")
    contours: Contours = about(Contours(), "Slopes and plateaux of the 90 utterance features")
    shard_minutes: float = about(60.0, "Audio for each extraction job. It changes no result", gt=0)
    synthetic: Synthetic = about(Synthetic(), "The built-in corpus")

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
