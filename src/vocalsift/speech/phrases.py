"""Find the phrases of a recording or a stream: speech between pauses, each judged by its own level.

The audio is cut at its pauses as it arrives. Each excerpt is then cleaned, its pitch is tracked, and the phrases
in it are trimmed to their speech.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from vocalsift.audio.signals import SAMPLES_IN_MEMORY, SILENCE, Spool, gathered
from vocalsift.base.arrays import FloatArray
from vocalsift.dsp.framing import Signal, frame_length, hop_length
from vocalsift.dsp.pitch import pitch_candidates, track_pitch
from vocalsift.dsp.runs import without_short_runs
from vocalsift.settings.speech import VoicingSettings
from vocalsift.speech.boundaries import BUMP_DB, find_bounds, held_level
from vocalsift.speech.cleaning import cleaned
from vocalsift.speech.pauses import Cutter, Excerpt, excerpts
from vocalsift.speech.speech import Speech, joined
from vocalsift.speech.strays import are_real, is_background, is_steady, without_strays
from vocalsift.speech.voicing import Voicing

# A breath or a knock is recognised by comparison with the phrases that ended up to this long before it.
RECENT_SECONDS = 3


class Segmentation(NamedTuple):
    """Every sound in some audio, as the spans of `sounds`, and which of those may be speech.

    The others are breaths, knocks and background. That is decided without looking ahead, as a stream must decide it.
    """

    sounds: Speech
    is_candidate: Sequence[bool]

    @property
    def candidates(self) -> list[Speech]:
        return [self.sounds.only([span]) for span in compress(self.sounds.spans, self.is_candidate)]


class Segmenter:
    """Finds candidate phrases in float32 samples as they arrive, in constant memory and in blocks of any size."""

    def __init__(self, rate: int, settings: VoicingSettings) -> None:
        self._rate = rate
        self._settings = settings
        self._cutter = Cutter(rate, settings.pause)
        self._loudest = -np.inf
        self._recent: list[Speech] = []

    def feed(self, samples: FloatArray) -> list[Speech]:
        """Return the candidates that have ended."""
        return list(self.candidates_in(self._cutter.feed(samples)))

    def close(self) -> list[Speech]:
        """Return the last candidates."""
        return list(self.candidates_in(self._cutter.close()))

    def candidates_in(self, following: Iterable[Excerpt]) -> Iterator[Speech]:
        return (candidate for excerpt in following for candidate in self.segment(excerpt).candidates)

    def segment(self, excerpt: Excerpt) -> Segmentation:
        """Analyse the next excerpt, and return all its frames. One that holds only background has no spans."""
        self._loudest = max(self._loudest, held_level(excerpt.levels))
        samples, power = cleaned(excerpt.samples, self._rate, self._settings)
        sounds = Speech(samples, self._rate, Voicing.of_pause(power), excerpt.first_frame, [])
        if is_background(excerpt.levels, self._loudest):
            return Segmentation(sounds, [])
        sounds = replace(sounds, spans=_mark_phrases(sounds.voicing, samples, self._rate, self._settings))
        # A tightly trimmed word or vowel has a steady level too, but then it is all of the audio.
        if not excerpt.is_everything and is_steady(excerpt.levels):
            return Segmentation(sounds, [False] * len(sounds.spans))
        new = sounds.phrases
        recent = [phrase for phrase in self._recent if new[0].start - phrase.end < RECENT_SECONDS]
        is_real = are_real([phrase.voicing for phrase in recent + new])[len(recent) :]
        is_candidate = [real and phrase.peak >= SILENCE for phrase, real in zip(new, is_real, strict=True)]
        self._recent = recent + list(compress(new, is_candidate))
        return Segmentation(sounds, is_candidate)


def find_phrases(signal: Signal, rate: int, settings: VoicingSettings) -> Iterator[Speech]:
    """Yield the candidates that `segment` finds, without keeping the audio between them."""
    return Segmenter(rate, settings).candidates_in(excerpts(signal, rate, settings.pause))


def segment(signal: Signal, rate: int, settings: VoicingSettings) -> Segmentation:
    """Analyse a recording or a turn. Long audio is kept in a temporary file, and less than a frame is padded."""
    if len(signal) < frame_length(rate):
        signal = np.pad(signal[:], (0, frame_length(rate) - len(signal)))
    segmenter = Segmenter(rate, settings)
    voicings = []
    is_candidate: list[bool] = []
    spans: list[tuple[int, int]] = []

    def cleaned_samples() -> Iterator[FloatArray]:
        overlap = 0  # an excerpt's first samples are also the last of the one before
        for sounds, verdicts in map(segmenter.segment, excerpts(signal, rate, settings.pause)):
            voicings.append(sounds.voicing)
            spans.extend(sounds.frames)
            is_candidate.extend(verdicts)
            yield sounds.signal[overlap:]
            overlap = frame_length(rate) - hop_length(rate)

    is_long = len(signal) > SAMPLES_IN_MEMORY
    clean: Signal = Spool(cleaned_samples()) if is_long else gathered(cleaned_samples())
    return Segmentation(Speech(clean, rate, Voicing.joined(voicings), 0, spans).only(spans), is_candidate)


def utterance_of(turns: Sequence[Segmentation]) -> Speech:
    """Return what a classifier is trained and tested on: the main sounds of a row, whether or not they are speech.

    There always is one, even in a whisper or in noise, since dropping hard utterances would flatter a result.
    """
    return without_strays(joined([turn.sounds for turn in turns]))


def find_speech(signal: Signal, rate: int, settings: VoicingSettings) -> Speech:
    """Return `utterance_of` a signal that is one turn."""
    return utterance_of([segment(signal, rate, settings)])


def _mark_phrases(voicing: Voicing, samples: FloatArray, rate: int, settings: VoicingSettings) -> list[tuple[int, int]]:
    """Return the spans of an excerpt's phrases, and fill in their `voicing`, which was that of a pause.

    A frame is loud if it lies within `range_db` of its phrase's loudest, and voiced if it also belongs to a run of
    `min_run` periodic frames. With fewer than `min_frames` of those, as in a whisper, all the loud frames are kept
    instead: dropping hard utterances would flatter a result.
    """
    candidates = pitch_candidates(samples, rate, settings)
    decibels = voicing.decibels
    phrases = find_bounds(decibels, track_pitch(candidates, np.arange(len(decibels)), settings), settings)
    for first, last, level in phrases:
        _, f0, periodicity, voiced, kept, creaky, depth = voicing.between(first, last)
        depth[:] = level - decibels[first:last]
        (loud,) = ((depth <= settings.range_db) & (depth > -BUMP_DB)).nonzero()
        f0[loud], periodicity[loud], voiced[loud], creaky[loud] = track_pitch(candidates, first + loud, settings)
        sounding = without_short_runs(voiced | creaky, settings.min_run)
        voiced[:] = without_short_runs(voiced, settings.min_run)
        kept[voiced if np.count_nonzero(voiced) >= settings.min_frames else loud] = True
        creaky[:] = sounding & ~kept
    return [(first, last) for first, last, _ in phrases]
