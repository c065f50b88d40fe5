"""The names, units and meanings of the voice measures, in the order of `measures.extract`."""

from typing import NamedTuple


class VoiceMeasure(NamedTuple):
    name: str
    unit: str
    meaning: str


MEASURES = (
    VoiceMeasure("f0_mean", "Hz", "mean pitch"),
    VoiceMeasure("f0_median", "Hz", "median pitch"),
    VoiceMeasure("f0_low", "Hz", "low end of the pitch"),
    VoiceMeasure("f0_high", "Hz", "high end of the pitch"),
    VoiceMeasure("f0_range", "semitones", "pitch range"),
    VoiceMeasure("intensity_mean", "dB", "mean level"),
    VoiceMeasure("intensity_max", "dB", "highest level"),
    VoiceMeasure("intensity_sd", "dB", "level variation"),
    VoiceMeasure("jitter", "%", "change of period from cycle to cycle"),
    VoiceMeasure("jitter_ppq5", "%", "jitter around a five-cycle mean"),
    VoiceMeasure("shimmer", "%", "change of amplitude from cycle to cycle"),
    VoiceMeasure("shimmer_apq5", "%", "shimmer around a five-cycle mean"),
    VoiceMeasure("hnr", "dB", "harmonics-to-noise ratio"),
    VoiceMeasure("cpps", "dB", "cepstral peak prominence, high in a clear voice"),
    VoiceMeasure("h1_h2", "dB", "first over second harmonic, high in a breathy voice"),
    VoiceMeasure("alpha_ratio", "dB", "energy above 1 kHz over that below"),
    VoiceMeasure("hammarberg", "dB", "strongest peak below 2 kHz over that above"),
    VoiceMeasure("spectral_centroid", "Hz", "centre of gravity of the spectrum"),
    VoiceMeasure("f1", "Hz", "first formant"),
    VoiceMeasure("f2", "Hz", "second formant"),
    VoiceMeasure("f3", "Hz", "third formant"),
    VoiceMeasure("duration", "s", "time from the start of speech to its end"),
    VoiceMeasure("voiced_share", "%", "share of the time that is voiced"),
    VoiceMeasure("pause_share", "%", "share of the time in pauses"),
    VoiceMeasure("speech_rate", "syllables/s", "tempo, with pauses"),
    VoiceMeasure("articulation_rate", "syllables/s", "tempo, without pauses"),
)
NAMES, UNITS, _ = zip(*MEASURES, strict=True)
