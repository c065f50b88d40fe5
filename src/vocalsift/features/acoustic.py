"""Some 3,400 statistics of spectral, voice and rhythm contours: the input of the `acoustic` system."""

import numpy as np
import scipy.fft

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.features import linear_prediction, spectrum, teager
from vocalsift.features.framing import Signal, chunks, difference, difference_within_runs, runs
from vocalsift.features.functionals import Statistics, correlations, describe
from vocalsift.features.voicing import Voicing

# Mel bands are floored this far (61 dB) under the strongest, so a quiet room and a silent one look alike.
MEL_DEPTH = 14.0
HARMONICS = np.array([1, 2, 4])
# Pairs of bands in Hz whose balance is a contour: the alpha ratio, Hammarberg's index and the low slope.
BALANCES = [((1000, 5000), (50, 1000)), ((2000, 5000), (0, 2000)), ((0, 500), (500, 1500))]

Contours = dict[str, FloatArray]


def extract(signal: Signal, rate: int, voicing: Voicing, *, emphasis: float) -> FloatArray:
    """Return `acoustic_statistics` end to end."""
    groups = acoustic_statistics(signal, rate, voicing, emphasis=emphasis).values()
    return np.concatenate([values for group in groups for values in group.values()], dtype=np.float32)


def acoustic_statistics(signal: Signal, rate: int, voicing: Voicing, *, emphasis: float) -> dict[str, Statistics]:
    """Return statistics by group of contours, from the first loud frame to the last."""
    frames = voicing.spoken
    kept = voicing.kept[frames]
    parts = [_spectral_contours(signal, rate, voicing, chunk, emphasis) for chunk in chunks(frames)]
    raw = {
        name: np.concatenate([part[name] for part in parts if name in part], axis=-1)
        for name in {n: 0 for p in parts for n in p}
    }
    mel = np.log(np.exp(raw["mel"] - raw["mel"].max()) + np.exp(np.float32(-MEL_DEPTH))) + raw["mel"].max()
    cepstra, loudness = spectrum.mel_cepstrum(mel), np.exp(0.3 * mel)
    energy, periodicity = np.log(voicing.power[frames]), voicing.periodicity[frames]
    changes = [np.abs(difference(mel)).mean(axis=0), np.log(np.abs(difference(loudness)).mean(axis=0) + 1e-9)]
    shape = np.vstack([energy, periodicity, raw["flux"], raw["shape"], loudness.mean(axis=0), *changes])
    pitch = _pitch_contours(voicing, frames[kept], raw["harmonics"])
    voiced_mel = mel[:, kept]
    return {
        "mel": describe(mel, fine=True),
        "mfcc": describe(cepstra, fine=True),
        "shape": describe(shape, fine=True, percentiles=True),
        "voiced_mel": describe(voiced_mel - voiced_mel.mean(axis=0)),
        "voiced_shape": describe(shape[:, kept], fine=True, percentiles=True),
        "teo": describe(raw["teo"]),
        "formant": describe(raw["formant"], fine=True),
        "pitch": describe(pitch, fine=True, percentiles=True),
        "spectral": correlations(np.vstack([shape[:3], cepstra[:12]])),
        "voiced": correlations(np.vstack([pitch[0], shape[:5, kept], cepstra[:8, kept], raw["formant"][:2]])),
        "rhythm": _rhythm(kept, voicing.f0[frames] == 0),
    }


def _spectral_contours(signal: Signal, rate: int, voicing: Voicing, frames: IntArray, emphasis: float) -> Contours:
    """Return what needs the spectrum of consecutive `frames`. Some contours cover only the kept ones."""
    samples, starts = spectrum.emphasised_excerpt(signal, rate, frames, emphasis, teager.filter_reach(rate))
    power = spectrum.reliable_part(spectrum.power_spectra(samples, rate, starts)[0], rate)
    hz = spectrum.bin_frequencies(rate)[: power.shape[1]].astype(np.float32)
    total, logarithms = power.sum(axis=1), np.log(power)
    shares, level = power / total[:, None], np.log(total)
    centroid = shares @ hz
    bands = np.log(
        np.array([(hz >= low) & (hz < high) for pair in BALANCES for low, high in pair], np.float32) @ power.T
    )
    cepstral_peak = scipy.fft.dct(logarithms, 1)[:, round(2 * hz[-1] / 600) : -1].max(axis=1) / spectrum.fft_length(
        rate
    )
    contours = {
        "mel": spectrum.log_mel(power, rate),
        "flux": np.sqrt(np.sum(difference(np.sqrt(shares).T) ** 2, axis=0)),
        "shape": np.vstack([
            np.log(np.maximum(cepstral_peak, 0) + 1e-3),
            *(bands[::2] - bands[1::2]),
            level,
            np.log(centroid + 1),
            np.log(np.sqrt(np.abs(shares @ hz**2 - centroid**2)) + 1),
            level - np.einsum("ij,ij->i", shares, logarithms),  # entropy
            logarithms.mean(axis=1) - level,  # flatness
        ]),
    }  # fmt: skip
    if len(kept := np.flatnonzero(voicing.kept[frames])):
        bins = np.rint(np.outer(HARMONICS, voicing.f0[frames[kept]]) / hz[1]).astype(int)
        peaks = logarithms[kept, np.minimum(bins + np.arange(-1, 2)[:, None, None], len(hz) - 1)].max(axis=0)
        contours["harmonics"] = np.array([peaks[0], peaks[0] - level[kept], peaks[0] - peaks[1], peaks[1] - peaks[2]])
        contours["formant"] = np.log(linear_prediction.formants(power[kept], rate, frames[kept]))
        contours["teo"] = teager.envelope_areas(samples, rate, starts[kept])
    return contours


def _pitch_contours(voicing: Voicing, frames: IntArray, harmonics: FloatArray) -> FloatArray:
    octaves = np.log2(voicing.f0[frames])
    slope = difference_within_runs(octaves, frames)
    unsteadiness = np.log(np.abs(difference_within_runs(slope, frames)) + 0.003)
    noisiness = np.log(1.005 - voicing.periodicity[frames])
    return np.vstack([octaves, octaves - np.median(octaves), slope, unsteadiness, noisiness, harmonics])


def _rhythm(voiced: BoolArray, quiet: BoolArray) -> Statistics:
    statistics = {"log_frames": np.log([len(voiced), voiced.sum()])}
    for name, mask in {"voiced": voiced, "unvoiced": ~voiced, "pause": quiet}.items():
        starts, stops = runs(mask)
        lengths = stops - starts if len(starts) else np.zeros(1)
        statistics[f"{name}_share_and_rate"] = np.array([mask.mean(), len(starts) / len(mask)])
        statistics[f"{name}_log_length"] = np.log1p([lengths.mean(), lengths.std(), lengths.max()])
    return statistics
