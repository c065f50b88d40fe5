"""Statistics of spectral, voice and rhythm contours: the input of the `acoustic` system."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp import spectrum
from vocalsift.dsp.quantiles import quantiles
from vocalsift.dsp.runs import difference, difference_within_runs
from vocalsift.features.acoustic.contours import FrameContours, frame_contours
from vocalsift.features.acoustic.functionals import correlations, describe, order_statistics, run_statistics
from vocalsift.features.acoustic.names import BASIC, COARSE, FINE, FULL, ORDER_STATISTICS
from vocalsift.features.acoustic.prosody import histograms_and_profiles
from vocalsift.speech.speech import Speech
from vocalsift.speech.voicing import Voicing

# Mel bands are floored this far (61 dB) under the strongest, so a quiet room and a silent one look alike.
MEL_DEPTH = 14.0
LOUDNESS_EXPONENT = 0.3
ENVELOPE_EXPONENT = 0.4
# An envelope is 1 at this quantile of its band.
ENVELOPE_TOP = 0.95
_ORDER_NAMES = frozenset(ORDER_STATISTICS)


def extract(speech: Speech, emphasis: float) -> FloatArray:
    """Return the columns of `names.NAMES`, taken over the spoken frames."""
    voicing = speech.voicing
    frames = voicing.spoken
    contours = frame_contours(speech, frames, emphasis)
    kept = voicing.kept[frames]
    mel = _floored(contours.mel)
    cepstra = spectrum.mel_cepstrum(mel)
    shape = _shape(contours, mel, voicing, frames)
    voiced_mel = mel.compress(kept, axis=1)
    voiced_shape = shape.compress(kept, axis=1)
    pitch = _pitch(voicing, frames[kept], contours.harmonics)
    voice = [pitch[:1], voiced_shape[:5], cepstra[:8].compress(kept, axis=1), contours.formants[:2]]
    *of_all, compressed, envelopes = _described(
        (mel, FINE), (cepstra, FINE), (shape, FULL), (_compressed(mel), FINE), (_envelopes(mel), FULL)
    )
    of_voiced = _described(
        (voiced_mel - _column_means(voiced_mel), BASIC),
        (voiced_shape, FULL),
        (contours.teo, BASIC),
        (contours.formants, FINE),
        (pitch, FULL),
    )
    tables: list[ArrayLike] = [
        *of_all,
        *of_voiced,
        correlations(np.concatenate([shape[:3], cepstra[:12]])),
        correlations(np.concatenate(voice)),
        np.log([len(frames), pitch.shape[1]]),
        run_statistics(kept),
        run_statistics(~kept),
        run_statistics(voicing.f0[frames] == 0),
        compressed,
        envelopes,
        *_described((_strong(voiced_shape, contours.formants, pitch), COARSE)),
        histograms_and_profiles(shape[0], kept, pitch),
    ]
    return np.concatenate(tables, axis=None, dtype=np.float32)


def _column_means(contours: FloatArray) -> FloatArray:
    return np.add.reduce(contours) / len(contours)


def _floored(mel: FloatArray) -> FloatArray:
    top = mel.max()
    return np.log(np.exp(mel - top) + np.exp(np.float32(-MEL_DEPTH))) + top


def _shape(contours: FrameContours, mel: FloatArray, voicing: Voicing, frames: IntArray) -> FloatArray:
    loudness = np.exp(LOUDNESS_EXPONENT * mel)
    rows = [
        np.log(voicing.power[frames]),
        voicing.periodicity[frames],
        *contours.shape,
        _column_means(loudness),
        _column_means(np.abs(difference(mel))),
        np.log(_column_means(np.abs(difference(loudness))) + 1e-9),
    ]
    return np.array(rows, np.float32)


def _pitch(voicing: Voicing, frames: IntArray, harmonics: FloatArray) -> FloatArray:
    octaves = np.log2(voicing.f0[frames])
    slope = difference_within_runs(octaves[:, None], frames)
    unsteadiness = np.log(np.abs(difference_within_runs(slope, frames)) + 0.003)
    noisiness = np.log(1.005 - voicing.periodicity[frames])
    return np.array([octaves, octaves - quantiles(octaves, 0.5), *slope.T, *unsteadiness.T, noisiness, *harmonics])


def _compressed(mel: FloatArray) -> FloatArray:
    """Return loudness and cepstra by a power law, which unlike the logarithm gives faint bands little weight."""
    loudness = np.exp(LOUDNESS_EXPONENT * (mel - mel.max()))
    return np.vstack([_column_means(loudness), spectrum.mel_cepstrum(loudness)[:12]])


def _envelopes(mel: FloatArray) -> FloatArray:
    """Return the loudness of six wide bands and of the middle. Scaling each mel band first takes out the microphone."""
    top = np.sort(mel)[:, int(ENVELOPE_TOP * (mel.shape[1] - 1))]
    scaled = np.exp(ENVELOPE_EXPONENT * (mel - top[:, None]))
    return np.vstack([np.add.reduce(scaled[:24].reshape(6, 4, -1), axis=1) / 4, _column_means(scaled[3:20])])


def _strong(voiced_shape: FloatArray, formants: FloatArray, pitch: FloatArray) -> FloatArray:
    """Return contours over the louder half of the voiced frames, which noise and reverberation affect least."""
    energy = voiced_shape[0]
    speed = np.log(np.abs(pitch[2:3]) + 0.005)
    return np.concatenate([voiced_shape, formants, pitch, speed]).compress(energy >= quantiles(energy, 0.5), axis=1)


def _described(*groups: tuple[FloatArray, tuple[str, ...]]) -> list[FloatArray]:
    """Return the named statistics of each group of contours. All are of one length, and are described at once."""
    stacked = np.concatenate([contours for contours, _ in groups])
    changes = difference(stacked)
    described = describe(stacked, changes)
    tables = []
    start = 0
    for contours, names in groups:
        rows = slice(start, start + len(contours))
        table = described[:, rows]
        if not _ORDER_NAMES.isdisjoint(names):
            orders = order_statistics(np.array([stacked[rows], changes[rows]]))
            table = np.concatenate([table, orders[:, 0], orders[:, 1]])
        tables.append(table[_places(names)])
        start = rows.stop
    return tables


@cache
def _places(names: tuple[str, ...]) -> IntArray:
    return np.array([(FINE + ORDER_STATISTICS).index(name) for name in names])
