"""A saved model, scored on a corpus that it was not trained on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from vocalsift.audio.signals import naming
from vocalsift.base.arrays import BoolArray
from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.pooling import known_to_differ
from vocalsift.corpus.problems import examples
from vocalsift.corpus.table import Corpus
from vocalsift.corpus.vocabulary import SYNONYMS, normalised
from vocalsift.evaluation.datasets import adapted, enrolment_takes, plain_dataset
from vocalsift.evaluation.experiment import Outcome
from vocalsift.evaluation.predictions import Predictions
from vocalsift.evaluation.targets import target_of
from vocalsift.inference.model import Model
from vocalsift.inference.scorer import OUT_OF_DISTRIBUTION_NOTE, about_children
from vocalsift.results.cache import Cache
from vocalsift.results.extraction import CLEAN, Shard, Treatment


class Tested(NamedTuple):
    predictions: Predictions
    is_heard: BoolArray  # for each decision, whether the model was trained on its speaker
    notes: list[str]


def score_model(model: Model, corpus: Corpus, cache: Cache, *, new_speakers: bool = False) -> Tested:
    """Score every utterance that the model can fairly be asked about, as a fold of an experiment would.

    With `new_speakers`, a name that is also a training speaker's belongs to somebody else.
    """
    with naming(corpus.name):
        model.require_rate(corpus.rate)
    corpus, notes = _in_the_models_terms(model, corpus)
    enrolment = enrolment_takes(corpus, model.settings.enrol)
    is_known = _training_recordings(model, corpus, notes)
    if not (tested := np.flatnonzero(~is_known & ~enrolment)).size:
        raise Refusal(" ".join([f"Nothing of {corpus.name} is left to test.", *notes]))
    if model.system.adaptation.setting and not corpus.speakers:
        raise Refusal(f"The model adapts to each speaker, and {corpus.name} names none.")
    if enrolment.any():
        notes.append(f"Used {counted(int(enrolment.sum()), 'neutral recording')} for enrolment, and not for scoring.")
    is_heard = _of_training_speakers(model, corpus, is_known, new_speakers)[tested]
    notes += _notes_on_speakers(model, corpus.table["speaker"].iloc[tested], is_heard, new_speakers)

    shards = Shard.of(corpus, model.settings.shard_minutes)
    data = plain_dataset(model.feature_sets, corpus, shards, Treatment(peak=model.description.peak), cache)
    scored = model.system.scores(model.fit, adapted(data, data, model.system, enrolment).take(tested))
    if model.is_unlike(scored.distances):
        notes.append(OUT_OF_DISTRIBUTION_NOTE)
    if notice := about_children(scored.child):
        notes.append(notice)
    outcome = Outcome(CLEAN.name, tested, scored)
    return Tested(Predictions.of(corpus, target_of(corpus), [[outcome]]), is_heard, notes)


def _in_the_models_terms(model: Model, corpus: Corpus) -> tuple[Corpus, list[str]]:
    """Return the corpus at the model's rate, with its labels spelt as the model's, and without those that it lacks."""
    description, table, notes = model.description, corpus.table, []
    if bool(corpus.labels) != bool(model.labels):
        kinds = ("labels", "numbers") if model.labels else ("numbers", "labels")
        raise Refusal(f"The model predicts {kinds[0]}, and the column {corpus.target} holds {kinds[1]}.")
    if model.labels:
        synonyms = {SYNONYMS.get(label, label): label for label in model.labels}
        spelling = {label: label for label in corpus.labels if label in model.labels}
        for label in corpus.labels:
            if label not in spelling and (synonym := synonyms.get(SYNONYMS.get(label, label))):
                spelling[label] = synonym
                notes.append(f"{label} is taken as the model's {synonym}.")
        table = table.assign(**{corpus.target: table[corpus.target].map(spelling)}).dropna(subset=corpus.target)
        if unknown := [label for label in corpus.labels if label not in spelling]:
            left_out = counted(len(corpus.table) - len(table), "recording")
            notes.append(f"Left out {left_out} of labels that the model does not know: {', '.join(unknown)}.")
        if table.empty:
            raise Refusal(f"{notes[-1]} It knows {', '.join(model.labels)}: corpus.rename in config.yaml can map them.")
        if absent := [label for label in model.labels if label not in spelling.values()]:
            notes.append(f"No recording is {' or '.join(absent)}, so the UAR is over the other labels.")
    return replace(
        corpus,
        table=table.reset_index(drop=True),
        labels=model.labels,
        neutral=description.neutral or corpus.neutral,
        rate=model.rate,
        band=description.band,
    ), notes


def _training_recordings(model: Model, corpus: Corpus, notes: list[str]) -> BoolArray:
    """Mark the recordings that the model was trained on, and those that share audio with one."""
    table = corpus.table
    if not model.fingerprints:
        notes.append(
            "The model's file is too old to tell which recordings it was trained on. Make sure that none is here."
        )
    origins = table["origin"][model.was_trained_on(table["fingerprint"].tolist())]
    is_known = table["origin"].isin(origins).to_numpy()
    if files := table["file"][is_known].tolist():
        notes.append(f"Left out {counted(len(files), 'recording')} that the model was trained on: {examples(files)}.")
    return is_known


def _of_training_speakers(model: Model, corpus: Corpus, is_known: BoolArray, new_speakers: bool) -> BoolArray:
    """Mark the recordings of speakers whom the model knows by another of their recordings, or by their name."""
    speakers = corpus.table["speaker"].map(normalised)
    heard = set(speakers[is_known])
    for corpus_format, names in (model.description.speakers or {}).items():
        if not (new_speakers or known_to_differ(corpus_format, corpus.format)):
            heard.update(map(normalised, names))
    return speakers.isin(heard - {""}).to_numpy()


def _notes_on_speakers(model: Model, speakers: pd.Series, is_heard: BoolArray, new_speakers: bool) -> list[str]:
    notes = []
    if heard := sorted(set(speakers[is_heard])):
        way_out = "" if new_speakers else " If other people merely have these names, pass --new-speakers."
        notes.append(
            f"The model was trained on {len(heard)} of these {counted(speakers.nunique(), 'speaker')}, "
            f"which inflates their score: {examples(heard)}.{way_out}"
        )
    if (speakers == "").all():
        notes.append("The corpus names no speakers, so it is unknown whether the model was trained on them.")
    elif not is_heard.all() and not any((model.description.speakers or {}).values()):
        notes.append("The model's file does not name its training speakers. Make sure that these speakers are new.")
    elif not heard:
        notes.append("Judging by their names and recordings, none of these speakers was in the training data.")
    return notes
