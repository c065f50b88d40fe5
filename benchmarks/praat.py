"""The voice measures as a Praat script would take them, from Praat's own pitch, pulses and silences.

Settings are Praat's defaults, except where one is part of a measure's definition.
"""

import numpy as np
import parselmouth
from parselmouth.praat import call

FULL_SCALE_DB = 10 * np.log10(1 / 2e-5**2)
PERIOD_LIMITS = (0, 0, 0.0001, 0.02, 1.3)


def measures(signal, rate):
    sound = parselmouth.Sound(np.asarray(signal, float), rate)
    pitch = sound.to_pitch()
    return {name: value for family in FAMILIES for name, value in family(sound, pitch).items()}


def _f0_at(pitch, times):
    frames = np.clip(np.rint((np.asarray(times) - pitch.x1) / pitch.dx).astype(int), 0, pitch.nx - 1)
    return pitch.selected_array["frequency"][frames]


def pitch_measures(sound, pitch):
    low, median, high = (call(pitch, "Get quantile", 0, 0, share, "Hertz") for share in (0.2, 0.5, 0.8))
    return {
        "f0_mean": call(pitch, "Get mean", 0, 0, "Hertz"),
        "f0_median": median,
        "f0_low": low,
        "f0_high": high,
        "f0_range": 12 * np.log2(high / low),
    }


def perturbation(sound, pitch):
    pulses = call([sound, pitch], "To PointProcess (cc)")
    return {
        "jitter": 100 * call(pulses, "Get jitter (local)", *PERIOD_LIMITS),
        "jitter_ppq5": 100 * call(pulses, "Get jitter (ppq5)", *PERIOD_LIMITS),
        "shimmer": 100 * call([sound, pulses], "Get shimmer (local)", *PERIOD_LIMITS, 1.6),
        "shimmer_apq5": 100 * call([sound, pulses], "Get shimmer (apq5)", *PERIOD_LIMITS, 1.6),
    }


def harmonicity(sound, pitch):
    return {"hnr": call(sound.to_harmonicity_cc(), "Get mean", 0, 0)}


def _voiced_parts(sound, pitch):
    return parselmouth.Sound(sound.values[0, _f0_at(pitch, sound.xs()) > 0], sound.sampling_frequency)


def cepstral_peak(sound, pitch):
    cepstrogram = call(_voiced_parts(sound, pitch), "To PowerCepstrogram", 60, 0.002, 5000, 50)
    options = (False, 0.02, 0.0005, 60, 600, 0.05, "Parabolic", 0.001, 0, "Straight", "Least squares")
    return {"cpps": call(cepstrogram, "Get CPPS", *options)}


def harmonics(sound, pitch):
    spectrogram = sound.to_spectrogram(window_length=0.05, maximum_frequency=1500, time_step=0.01, frequency_step=10)
    f0 = _f0_at(pitch, spectrogram.xs())
    power, f0 = spectrogram.values[:, f0 > 0], f0[f0 > 0]
    multiples = spectrogram.ys()[:, None] / f0
    first, second = (np.where(np.abs(multiples - k) < 0.15, power, 1e-30).max(axis=0) for k in (1, 2))
    return {"h1_h2": np.mean(10 * np.log10(first / second))}


def balance(sound, pitch):
    spectrum = _voiced_parts(sound, pitch).to_spectrum()
    bands = call(spectrum, "To Ltas", 100)
    low, high = (call(bands, "Get maximum", *band, "None") for band in [(0, 2000), (2000, 5000)])
    alpha_ratio = spectrum.get_band_energy_difference(50, 1000, 1000, 5000)
    call(spectrum, "Filter (pass Hann band)", 0, 5000, 1)
    return {"alpha_ratio": alpha_ratio, "hammarberg": low - high, "spectral_centroid": spectrum.get_centre_of_gravity()}


def formants(sound, pitch):
    tracks = sound.to_formant_burg()
    voiced = _f0_at(pitch, tracks.xs()) > 0
    found = (call(tracks, "To Matrix", number).values[0, voiced] for number in (1, 2, 3))
    return {f"f{number}": track[track > 0].mean() for number, track in enumerate(found, 1)}


def _sounding(intensity, shortest_pause):
    grid = call(intensity, "To TextGrid (silences)", -25, shortest_pause, 0.05, "", "sounding")
    numbers = range(1, call(grid, "Get number of intervals", 1) + 1)
    return np.array(
        [
            [call(grid, f"Get {end} time of interval", 1, number) for end in ("start", "end")]
            for number in numbers
            if call(grid, "Get label of interval", 1, number)
        ]
    )


def _within(times, spans):
    return ((times[:, None] >= spans[:, 0]) & (times[:, None] <= spans[:, 1])).any(axis=1)


def _syllables(sound, pitch, spans):
    """Count voiced peaks of intensity that 2 dB of dip part from the next (de Jong and Wempe, 2009)."""
    intensity = sound.to_intensity(50)
    level, times = intensity.values[0], intensity.xs()
    inner = level[1:-1]
    peaks = 1 + np.flatnonzero((inner > level[:-2]) & (inner >= level[2:]) & (inner > level.max() - 25))
    dips = np.minimum.reduceat(level, peaks)
    nuclei = times[peaks[level[peaks] - dips > 2]]
    return np.count_nonzero((_f0_at(pitch, nuclei) > 0) & _within(nuclei, spans))


def level_and_timing(sound, pitch):
    intensity = sound.to_intensity()
    sounds = _sounding(intensity, 0.001)
    level = intensity.values[0, _within(intensity.xs(), sounds)] - FULL_SCALE_DB
    start, end = sounds[0, 0], sounds[-1, 1]
    spans = _sounding(intensity, 0.1).clip(start, end)  # Praat counts a short silence at either end as sound
    speaking = np.diff(spans).sum()
    syllables = _syllables(sound, pitch, spans)
    return {
        "intensity_mean": 10 * np.log10(np.mean(10 ** (level / 10))),
        "intensity_max": level.max(),
        "intensity_sd": level.std(),
        "duration": end - start,
        "voiced_share": 100 * np.mean(_f0_at(pitch, np.arange(start, end, 0.01)) > 0),
        "pause_share": round(100 * (1 - speaking / (end - start)), 6),
        "speech_rate": syllables / (end - start),
        "articulation_rate": syllables / speaking,
    }


FAMILIES = [pitch_measures, perturbation, harmonicity, cepstral_peak, harmonics, balance, formants, level_and_timing]
