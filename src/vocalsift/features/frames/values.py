"""Computes the 462 frame components."""

from collections.abc import Iterator

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp import linear_prediction, spectrum, teager
from vocalsift.dsp.framing import chunks, frame_length
from vocalsift.dsp.runs import difference_within_runs, widen
from vocalsift.features.frames.components import N_STATIC, SPANS
from vocalsift.kernels.lanes import kernel
from vocalsift.speech.speech import Speech


def frame_components(speech: Speech, emphasis: float) -> Iterator[tuple[IntArray, FloatArray]]:
    """Yield the numbers of the voiced frames and their components, shaped (frames, 462), chunk by chunk.

    Differences are taken on the unbroken grid, so none spans a gap. F0 exists only in kept frames,
    so it is differenced within each run of them. Creak is voiced too, but its peak may be a formant's,
    so its F0 is held to the highest of the other frames.
    """
    voicing = speech.voicing
    (kept,) = (voicing.kept | voicing.creaky).nonzero()
    pitch = _with_differences(np.minimum(voicing.f0[kept, None], voicing.f0[voicing.kept].max()), kept)
    for frames in chunks(kept):
        around = widen(frames, 2, 2)
        around = around[(around >= 0) & (around < len(voicing.kept))]
        static = _static_components(speech, around, emphasis).T.copy()
        components = _with_differences(static, around).take(around.searchsorted(frames), axis=0)
        components[:, SPANS["f0"].start :: N_STATIC] = pitch[kept.searchsorted(frames)]
        yield frames, components


def _with_differences(values: FloatArray, frames: IntArray) -> FloatArray:
    first = difference_within_runs(values, frames)
    return np.concatenate([values, first, difference_within_runs(first, frames)], axis=1)


def _static_components(speech: Speech, frames: IntArray, emphasis: float) -> FloatArray:
    """Return a row for each component, in the order of `components.FAMILIES`."""
    rate, voicing = speech.rate, speech.voicing
    samples, starts = spectrum.emphasised_excerpt(speech.signal, rate, frames, emphasis, teager.filter_reach(rate))
    power = spectrum.frame_spectra(samples, starts, rate)
    lags = spectrum.autocorrelation(power)
    polynomial, reflection, error = linear_prediction.levinson(lags)
    lags[1:] /= lags[0]
    families = [
        linear_prediction.formants(power, rate, frames),
        spectrum.mel_cepstrum(spectrum.log_mel(power, rate)),
        spectrum.real_cepstrum(power),
        np.log(voicing.power[None, frames]),
        voicing.f0[None, frames],
        lags,
        polynomial[1:],
        reflection,
        np.log((1 + reflection) / (1 - reflection), dtype=np.float32),  # log area ratios
        linear_prediction.line_spectral_frequencies(polynomial),
        linear_prediction.lpc_cepstrum(polynomial),
        _crossing_rates(samples, starts, frame_length(rate))[None],
        error[None] / frame_length(rate),
        teager.envelope_areas(samples, rate, starts),
    ]
    return np.concatenate(families, dtype=np.float32)


@kernel
def _crossing_rates(samples: FloatArray, starts: IntArray, length: int) -> FloatArray:
    """Return the share of each frame's neighbouring samples that differ in sign."""
    rates = np.empty(len(starts), np.float32)
    for t, start in enumerate(starts):
        frame = samples[start:]
        changes = 0
        for n in range(length - 1):
            changes += (frame[n] < 0) != (frame[n + 1] < 0)
        rates[t] = changes / (length - 1)
    return rates
