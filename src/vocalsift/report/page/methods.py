"""Sentences for the methods section: each system's features, feature selection and model."""

from collections.abc import Iterator
from typing import NamedTuple

from vocalsift.base.errors import counted
from vocalsift.features.encoder.source import layers_of
from vocalsift.features.sets import Acoustic, Embedding, Frames, UtteranceStatistics, Voice
from vocalsift.report.wording import search_title, series
from vocalsift.settings.part import Part
from vocalsift.systems.bayes import Bayes
from vocalsift.systems.estimator import Estimator
from vocalsift.systems.floating import Floating
from vocalsift.systems.hmm import Hmms
from vocalsift.systems.linear import Linear
from vocalsift.systems.own_features import OwnFeatures
from vocalsift.systems.separability import Separability
from vocalsift.systems.system import System

FAMILIES = {
    "mfcc": "the mel-frequency cepstral coefficients (MFCCs)",
    "f0": "the pitch",
    "teo": "the Teager-energy measures (TEO-CB-Auto-Env)",
}


class SystemPhrases(NamedTuple):
    """The parts of a system's description. Systems with the same model or features share a sentence."""

    model: str
    features: str  # with the search that selects among them
    selected: str


def phrases_of(system: System) -> SystemPhrases:
    if isinstance(system.model, Hmms) and system.model.family:
        features = FAMILIES[system.model.family]
    else:
        features = series(map(_features, system.features))
    if all(isinstance(part, Acoustic | Embedding) for part in system.features):
        features += f" (averaged over {'level-normalised ' if system.peak else ''}phrases)"
    if system.chooses_layers:
        features += ", with the layers chosen among these by inner cross-validation"
    search, selected = _selection(system.selector)
    return SystemPhrases(_model(system.model), features + search, selected)


def sentences(systems: dict[str, SystemPhrases]) -> Iterator[str]:
    """Say each model once, and under it each set of features once."""
    models: dict[str, dict[str, list[str]]] = {}
    for name, (model, features, selected) in systems.items():
        models.setdefault(model, {}).setdefault(features, []).append(f"{selected} for {name}")
    for model, variants in models.items():
        *first, last = (features + " or".join(endings) for features, endings in variants.items())
        yield f"We trained {model}, on {'; on '.join(first) + '; and on ' if first else ''}{last}."


def _features(part: Part) -> str:
    match part:
        case Frames():
            return (
                f"{len(part.columns)} measures of each frame's spectrum, pitch and energy (including MFCCs, linear "
                "prediction and Teager-energy features, with their deltas)"
            )
        case UtteranceStatistics():
            return f"{len(part.columns)} statistics of formants, pitch and energy"
        case Acoustic():
            return (
                f"{len(part.columns):,} acoustic statistics, such as the moments, percentiles, slopes and modulation "
                "spectra of log mel bands, MFCCs, pitch, loudness, formants and voice quality"
            )
        case Voice():
            return f"{len(part.columns)} phonetic measures"
        case Embedding():
            moments = "mean and standard deviation" if part.settings.encoder.deviations else "mean"
            layers = (
                f"layers {series(map(str, layers_of(encoder)))} of the pretrained encoder {encoder.model}"
                for encoder in part.settings.encoder.each
            )
            return f"the {moments} over time of {' and of '.join(layers)}"
        case OwnFeatures():
            return f"the features in {part.name}"
    return f"the features {type(part).__name__}"


def _model(part: Part) -> str:
    match part:
        case Hmms():
            states, gaussians = counted(part.settings.hmm.n_states, "state"), part.settings.hmm.n_mixtures
            return (
                f"a hidden Markov model (HMM) of the voiced frames of each label, with {states} of "
                f"{counted(gaussians, 'Gaussian')} (after Casale et al., 2007)"
            )
        case Bayes():
            return "a Gaussian Bayes classifier (after Sedaaghi et al., 2007)"
        case Linear():
            options = part.settings.linear
            return (
                "a ridge regression (used as a linear discriminant for labels), with standardised inputs, an L2 "
                f"penalty of {options.penalty:g} times the number of features and outputs calibrated by inner "
                "cross-validation"
            )
        case Estimator():
            return f"{' '.join(repr(part.estimator).split())}, after imputation and standardisation"
    return f"the model {type(part).__name__}"


def _selection(part: Part | None) -> tuple[str, str]:
    """Return the search, and what it chose."""
    match part:
        case None:
            return "", ""
        case Separability():
            n_candidates = len(part.candidates)
            among = f" among {n_candidates} candidates" if n_candidates < len(Frames.columns) else ""
            return f", of which {search_title(part.settings.selection.method)} chose", f" {part.m}{among}"
        case Floating():
            chosen = f" up to {part.settings.bayes.max_features}"
            if part.trims:
                genes = part.settings.adaptive_ga
                removed = counted(genes.feature_genes, "feature"), counted(genes.utterance_genes, "training utterance")
                chosen += f" after a genetic algorithm had removed {series(removed)}"
            return ", of which sequential floating forward selection (SFFS) chose", chosen
    return f", selected by {type(part).__name__}", ""
