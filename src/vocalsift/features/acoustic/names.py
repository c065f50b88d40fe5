"""The columns of the `acoustic` set, each named GROUP.CONTOUR.STATISTIC.

Stored models rely on the order, so new columns go at the end.
"""

import re
from itertools import combinations
from typing import NamedTuple


def _numbered(name: str, count: int) -> tuple[str, ...]:
    return tuple(f"{name}{number}" for number in range(1, count + 1))


MEL = _numbered("band", 26)
CEPSTRA = _numbered("c", 16)
SHAPE = (
    "energy",
    "periodicity",
    "flux",
    "cepstral_peak",
    "alpha_ratio",
    "hammarberg",
    "low_slope",
    "level",
    "centroid",
    "bandwidth",
    "entropy",
    "flatness",
    "loudness",
    "mel_change",
    "loudness_change",
)
TEO = _numbered("teo", 16)
FORMANTS = _numbered("f", 4)
PITCH = ("f0", "f0_relative", "f0_slope", "f0_unsteadiness", "noisiness", "h1", "h1_share", "h1_h2", "h2_h4")

COMPRESSED = ("loudness", *CEPSTRA[:12])
ENVELOPES = (*_numbered("band", 6), "middle")

PROFILE_POINTS = 12
PERCENTILES = (1, 10, 25, 50, 75, 90, 99)
MODULATION_EDGES = (0, 2, 4, 8, 16, 51)  # Hz: phrases, words, syllables, phones and roughness


def _of_differences(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"d_{name}" for name in names)


_LEVELS = ("mean", "d_log_magnitude")
_MOMENTS = ("log_spread", "skew", "log_kurtosis")
_ORDERS = (*(f"p{p}" for p in PERCENTILES), *(f"range_{p}_{100 - p}" for p in PERCENTILES[:3]))
_TRENDS = _numbered("trend_", 6)
_MODULATION = tuple(f"modulation_{low}hz" for low in MODULATION_EDGES[:-1])

BASIC = (*_LEVELS, "log_spread", "d_log_spread", *_TRENDS[:3], *_MODULATION)
FINE = (*_LEVELS, *_MOMENTS, *_of_differences(_MOMENTS), *_TRENDS, *_MODULATION)
ORDER_STATISTICS = (*_ORDERS, *_of_differences(_ORDERS))
FULL = (*_LEVELS, *_MOMENTS, *_ORDERS, *_of_differences(_MOMENTS + _ORDERS), *_TRENDS, *_MODULATION)
CORRELATIONS = ("correlation", "d_correlation")
COARSE = ("mean", "log_spread", "skew", *_ORDERS[1:6], *_ORDERS[-2:], *_TRENDS[:3])
RUN_STATISTICS = ("share", "rate", "log_mean_length", "log_length_spread", "log_longest")


class Bins(NamedTuple):
    contour: str
    first: float
    step: float
    number: int


HISTOGRAMS = (
    Bins("f0", 6.0, 0.25, 14),  # octaves above 1 Hz
    Bins("f0_relative", -1.0, 0.125, 17),
    Bins("f0_slope", -3.6, 0.6, 13),
    Bins("energy", -4.9, 0.7, 8),  # log power under the loudest frame's
)


def _pairs(*contours: str) -> tuple[str, ...]:
    return tuple(f"{first}_with_{second}" for first, second in combinations(contours, 2))


# Each group's name, its contours, and the statistics of each of them.
GROUPS = (
    ("mel", MEL, FINE),
    ("mfcc", CEPSTRA, FINE),
    ("shape", SHAPE, FULL),
    ("voiced_mel", MEL, BASIC),
    ("voiced_shape", SHAPE, FULL),
    ("teo", TEO, BASIC),
    ("formant", FORMANTS, FINE),
    ("pitch", PITCH, FULL),
    ("spectral", _pairs(*SHAPE[:3], *CEPSTRA[:12]), CORRELATIONS),
    ("voiced", _pairs("f0", *SHAPE[:5], *CEPSTRA[:8], *FORMANTS[:2]), CORRELATIONS),
    ("rhythm", ("speech", "voiced"), ("log_frames",)),
    *(("rhythm", (kind,), RUN_STATISTICS) for kind in ("voiced", "unvoiced", "pause")),
    ("compressed", COMPRESSED, FINE),
    ("envelope", ENVELOPES, FULL),
    ("strong", (*SHAPE, *FORMANTS, *PITCH, "f0_speed"), COARSE),
    *(("histogram", (bins.contour,), _numbered("bin", bins.number)) for bins in HISTOGRAMS),
    *(("profile", (name,), _numbered("part", PROFILE_POINTS)) for name in ("f0_relative", "loudness", "f0")),
)
NAMES = tuple(
    f"{group}.{contour}.{name}" for group, contours, names in GROUPS for name in names for contour in contours
)

# The statistics of a contour's location, which depend strongly on the speaker and the microphone.
_POSITIONS = re.compile(r".*\.(mean|p\d+)|histogram\..*|profile\.f0\..*")


def enrolment_shares() -> list[float]:
    """Return the share of a speaker's neutral mean to subtract from each column.

    The other statistics depend more on the words, so a few recordings estimate them less well.
    """
    return [0.9 if _POSITIONS.fullmatch(name) else 0.4 for name in NAMES]
