"""A split is only a way to make folds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vocalsift.base.arrays import BoolArray, IntArray
from vocalsift.corpus.readers.susas import TRAINING_WORDS as SIX_WORDS
from vocalsift.corpus.recordings import Recording
from vocalsift.evaluation.protocols import (
    NAMED,
    OPTIMISED,
    TEXT_DEPENDENT,
    TRAINING_WORDS,
    UNSEEN_SPEAKERS,
    WHOLE,
    Support,
)
from vocalsift.evaluation.summary import CorpusSummary
from vocalsift.selection.splits import random_splits
from vocalsift.settings import Folds as Sizes


class Design(NamedTuple):
    """Who says what in each utterance of one domain. Labels are positions in `label_names`."""

    label_names: list[str]
    labels: IntArray
    speakers: np.ndarray
    texts: np.ndarray
    replicas: np.ndarray
    is_susas: bool

    @classmethod
    def of(cls, recordings: Sequence[Recording], label_names: list[str], is_susas: bool) -> "Design":
        number = {name: index for index, name in enumerate(label_names)}
        replicas = [f"{r.speaker} take {r.take}" if r.take else r.speaker for r in recordings]
        labels = np.array([number[r.label] for r in recordings])
        speakers, texts = np.array([r.speaker for r in recordings]), np.array([r.text for r in recordings])
        return cls(label_names, labels, speakers, texts, np.array(replicas), is_susas)

    @classmethod
    def of_domain(cls, manifest: Sequence[Recording], corpus: CorpusSummary, domain: str) -> "Design":
        own = [recording for recording in manifest if recording.domain == domain]
        return cls.of(own, corpus.labels[domain], corpus.format == "susas")


class Folds(NamedTuple):
    """Masks shaped (folds, utterances), and what each fold holds out."""

    train: BoolArray
    test: BoolArray
    held_out: np.ndarray

    @property
    def trains(self) -> list[IntArray]:
        return [np.flatnonzero(mask) for mask in self.train]


def make_folds(split: str, design: Design, sizes: Sizes, seed: int) -> Folds:
    everything = np.ones((1, len(design.labels)), dtype=bool)
    six_words = np.isin(design.texts, SIX_WORDS)[None]
    if split == WHOLE:
        return Folds(everything, ~everything, np.array(["nothing"]))
    if split == TRAINING_WORDS:
        return Folds(six_words, ~six_words, np.array(["all but the six training words"]))
    if split in ("holdout", OPTIMISED):
        test = random_splits(design.labels, None, sizes.n_repeats, sizes.test_size, seed)
        return Folds(~test, test, np.array([f"a random {sizes.test_size:.0%}"] * len(test)))

    groups = {UNSEEN_SPEAKERS: design.speakers, "text-independent": design.texts}.get(split, design.replicas)
    used = six_words if split == TEXT_DEPENDENT and design.is_susas else everything
    names = np.unique(groups[used[0]])
    # Every report has the text-dependent split, and a fold for each of many speakers would make it quadratic.
    one_by_one = split == "round-robin" or (split == TEXT_DEPENDENT and design.is_susas)
    count = len(names) if one_by_one or len(names) <= sizes.max_groups else sizes.n_folds
    # Dealing the sorted names out in turn needs no seed, and spreads any order that they carry.
    parts = [names[fold::count] for fold in range(min(count, len(names)))]
    test = np.array([np.isin(groups, part) for part in parts]).reshape(-1, len(groups))
    return Folds(~test & used, test & used, np.array([", ".join(part) for part in parts]))


def find_support(design: Design, sizes: Sizes) -> Support:
    support = Support({}, {})
    for split in [*NAMED, TRAINING_WORDS, TEXT_DEPENDENT, WHOLE]:
        obstacle = _missing(split, design)
        if obstacle is None:
            folds = make_folds(split, design, sizes, seed=0)  # a stratified split's sizes do not depend on the seed
            counts = np.array(
                [np.bincount(design.labels[train], minlength=len(design.label_names)) for train in folds.train]
            )
            if not len(counts) or (
                split != WHOLE and len(np.unique(design.labels[folds.test.any(axis=0)])) < counts.shape[1]
            ):
                obstacle = "some label would never be tested"
            elif counts.min() == 0:
                fold, label = np.argwhere(counts == 0)[0]
                held_out, name = folds.held_out[fold][:60], design.label_names[label]
                obstacle = f"holding out {held_out} leaves no {name} utterance to train on"
            else:
                support.fewest[split] = int(counts.min())
        if obstacle:
            support.obstacles[split] = obstacle
    return support


def _missing(split: str, design: Design) -> str | None:
    """Return what the corpus lacks for `split`, before any fold is made."""
    if split == TRAINING_WORDS and not design.is_susas:
        return "it is not SUSAS"
    if split == "holdout" and (counts := np.bincount(design.labels, minlength=len(design.label_names))).min() < 2:
        return f"the label {design.label_names[counts.argmin()]} has fewer than two utterances"
    for noun, values, needed_by in [
        ("speaker", design.speakers, (UNSEEN_SPEAKERS,)),
        ("speaker", design.replicas, ("round-robin", TEXT_DEPENDENT)),
        ("text", design.texts, ("text-independent",)),
    ]:
        if split in needed_by and len(set(values)) < 2:
            return f"it has only one {noun}" if values[0] else f"it names no {noun}s"
    if split == TEXT_DEPENDENT and not design.texts[0]:
        return "it names no texts"
    if split == TEXT_DEPENDENT and len({*zip(design.texts, design.replicas, strict=True)}) == len({*design.texts}):
        return "no text is said by two speakers"
    return None
