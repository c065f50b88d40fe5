"""Sentences for the methods section: which data was used, and how the systems were validated."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from vocalsift.audio.conditions.condition import GAINS, P_NOISE, P_ROOM, P_TELEPHONE, SNRS, SPEEDS, TEST_CONDITIONS
from vocalsift.base.errors import counted
from vocalsift.corpus.filtering import SELECTED
from vocalsift.corpus.table import Corpus
from vocalsift.corpus.vocabulary import SEXES
from vocalsift.evaluation.experiment import Experiment
from vocalsift.evaluation.splits import CorpusIndependent, Fixed, Holdout, SpeakerIndependent, TextIndependent
from vocalsift.evaluation.study import Entry, Study
from vocalsift.evaluation.summary import speakers_on_both_sides
from vocalsift.report.wording import series


def sexes(corpus: Corpus) -> str:
    """Return " (4 female, 5 male)", or nothing if the corpus does not say."""
    for column in (name for name in corpus.own_columns if name.lower() in ("gender", "sex")):
        by_speaker = corpus.table[column].str.strip().str.lower().map(SEXES).groupby(corpus.table["speaker"]).first()
        if counts := [f"{count} {sex}" for sex, count in by_speaker.value_counts().sort_index().items()]:
            return f" ({', '.join(counts)})"
    return ""


def label_counts(corpus: Corpus) -> list[str]:
    counts = corpus.table[corpus.target].value_counts()
    return [f"{label} ({counts[label]:,})" for label in corpus.labels]


def selections(corpus: Corpus) -> list[str]:
    return [note.removesuffix(SELECTED) + "." for note in corpus.notes if note.endswith(SELECTED)]


def conditions() -> list[str]:
    return list(dict.fromkeys(condition.method for condition in TEST_CONDITIONS))


def validation(entries: list[Entry]) -> Iterator[str]:
    headline = {entry.experiment.name for entry in entries if entry.protocol == entries[0].protocol}
    return _sentences(entries, partial(_tested, headline), _augmentation, _adaptation)


def seeds(study: Study, entries: list[Entry]) -> Iterator[str]:
    return _sentences(entries, partial(_seeds, study))


def _sentences(entries: list[Entry], *phrases: Callable[[Experiment], str | None]) -> Iterator[str]:
    """Say each predicate once, of all the systems that it holds for."""
    systems: dict[str, dict[str, None]] = {}
    for phrase, entry in product(phrases, entries):
        if predicate := phrase(entry.experiment):
            systems.setdefault(predicate, {})[entry.system] = None
    for predicate, names in systems.items():
        if len(names) == 1:
            yield f"The system {series(names)} was {predicate}."
        elif all(entry.system in names for entry in entries):
            yield f"All systems were {predicate}."
        else:
            yield f"The systems {series(names)} were {predicate}."


def _augmentation(experiment: Experiment) -> str | None:
    augment = experiment.system.augment
    if augment is None or not augment.copies:
        return None
    options = augment.settings.augment
    noise, rooms = ("recorded" if folder else "synthetic" for folder in (options.noise, options.rooms))
    copies = "one copy" if options.copies == 1 else f"{options.copies} copies"
    return (
        f"trained with data augmentation: {copies} of each training utterance had a random speed ({SPEEDS[0]} to "
        f"{SPEEDS[1]}), equalisation and gain (±{GAINS[1]} dB), and in addition {noise} noise at an SNR of {SNRS[0]} "
        f"to {SNRS[1]} dB (with probability {P_NOISE}), {rooms} reverberation ({P_ROOM}) and a telephone band "
        f"({P_TELEPHONE})" + ("; one more copy was resampled to 8 kHz" if options.telephone else "")
    )


def _adaptation(experiment: Experiment) -> str | None:
    settings = experiment.system.adaptation.settings
    if settings.standardise_speakers:
        return "given features that were standardised over each speaker's unlabelled audio, test speakers included"
    if settings.enrol:
        takes = counted(settings.enrol, "neutral utterance")
        return f"adapted to each speaker with their first {takes}, which were not scored"
    return None


def _tested(headline: set[str], experiment: Experiment) -> str:
    split, corpus, n_folds = experiment.split, experiment.corpus, len(experiment.folds)
    match split:
        case SpeakerIndependent() if n_folds == len(corpus.speakers):
            manner = f"by leave-one-speaker-out cross-validation ({n_folds} folds)"
        case SpeakerIndependent():
            manner = f"by speaker-independent {n_folds}-fold cross-validation"
        case TextIndependent():
            manner = f"by text-independent {n_folds}-fold cross-validation"
        case CorpusIndependent():
            manner = f"by leave-one-corpus-out cross-validation ({n_folds} folds)"
        case Holdout():
            share, seed = split.settings.folds.test_size, split.settings.seed
            splits = counted(n_folds, "random split")
            manner = f"on {splits} with {share:.0%} of the utterances held out (random seed {seed})"
        case Fixed() if "split" in corpus.table:
            fold = experiment.folds[0]
            manner = f"on the corpus's own {fold.held_out} set ({counted(int(fold.test.sum()), 'utterance')})"
        case _:
            manner = f"in {counted(n_folds, 'fold')} ({split.description.removesuffix(', speaker-dependent')})"
    seen = ", with the test speakers also in the training data" if speakers_on_both_sides(experiment) else ""
    return f"{'evaluated' if experiment.name in headline else 'also evaluated'} {manner}{seen}"


def _seeds(study: Study, experiment: Experiment) -> str | None:
    if not experiment.system.is_random:
        return None
    first, count = study.definition(experiment.system.name)[1].seed, study.settings.report.seeds
    if count == 1:
        return f"run once (random seed = {first})"
    return (
        f"run with {count} random seeds (seed = {', '.join(map(str, range(first, first + count)))}); "
        "we report the mean, and the confidence intervals include the variance between seeds"
    )
