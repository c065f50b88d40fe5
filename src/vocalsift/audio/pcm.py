"""Whether raw bytes can be the 16-bit mono samples that a stream expects.

Sound is most predictable when it is read in its own format. So each frame of bytes is read in every format that
recorders write, and the bits that a lossless coder would need are estimated for each. Noise and silence are about
equally predictable in all of them, and so are never rejected.

The thresholds were tuned on 135 clips of speech and other sounds in 20 conditions, of which none is rejected, and on
107 clips of speech in each wrong format, of which 87% to 100% are. Three-channel audio is not detected, and audio
that was upsampled by repeating each sample is rejected as stereo.
"""

import re
from statistics import mode

import numpy as np

from vocalsift.audio.decoding.blocks import LARGEST_SAMPLE
from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.base.errors import Refusal

HOW = (
    "Give raw 16-bit little-endian mono samples, such as those of `arecord -t raw -f S16_LE -c 1 -r 16000` "
    "or `ffmpeg -i FILE -f s16le -ac 1 -ar 16000 -`."
)
# The first bytes of files that would pass for noise if they were taken as samples.
_SIGNATURE = re.compile(rb"RIFF|RF64|FORM|fLaC|OggS|ID3[\x03\x04]|NIST|\.snd|caff|\x1aE\xdf\xa3|....ftyp", re.DOTALL)
# Whole samples of every format fit in a frame. At 16 kHz it lasts 48 ms.
FRAME_BYTES = 1536
# A frame suggests another format if that saves this many bits for every two bytes, or this share of them all.
LEAST_SAVING, LEAST_SHARE_SAVED = 1.0, 0.25
# The input is rejected when `AGREEING` of the last `RECENT` frames suggest another format.
AGREEING, RECENT = 12, 16
# A format does not change, so only this many frames are judged, not counting uninformative ones.
MOST_JUDGED = 2000
# Where two channels alternate, each end of the spectrum is `VALLEY_DB` above its middle, and within `ENDS_DB` of the
# other. The upper end must be `AUDIBLE_DB` above one step, since shaped dither also rises towards it.
VALLEY_DB, ENDS_DB, AUDIBLE_DB = 10, 15, 30

# A frame is not judged if more than this share of it is clipped, or if it has fewer different values than this.
MOST_CLIPPED, FEWEST_VALUES = 0.1, 16
# Unsigned 8-bit samples are quiet if they stay within this many steps of their middle.
QUIET_8_BIT = 32
# These look alike: in each, the 16-bit words alternate between two roles.
INTERLEAVED = "stereo, 32-bit or floating-point"


class PcmCheck:
    """Takes the successive buffers of one stream, cut anywhere, and raises a `Refusal` once they cannot be right."""

    def __init__(self) -> None:
        self.pending = b""
        self.is_at_start = True
        self.suggested: list[str] = []  # the other format that each judged frame suggests, or ""

    def add(self, data: bytes) -> None:
        if len(self.suggested) >= MOST_JUDGED:
            return
        self.pending += data
        if self.is_at_start and _SIGNATURE.match(self.pending):
            raise Refusal(f"The input is an audio file with a header. {HOW} Or use `vocalsift predict --phrases`.")
        while size := FRAME_BYTES * min(len(self.pending) // FRAME_BYTES, MOST_JUDGED - len(self.suggested)):
            frames = np.frombuffer(self.pending, np.uint8, size).reshape(-1, FRAME_BYTES)
            self.pending, self.is_at_start = self.pending[size:], False
            for name in _other_formats(frames[_can_be_judged(frames)]):
                self.suggested.append(name)
                self._reject_if(AGREEING)

    def close(self) -> None:
        """Judge an input that was too short to be judged as it arrived."""
        self._reject_if(max(RECENT / 4, len(self.suggested[-RECENT:]) * AGREEING / RECENT))

    def _reject_if(self, n_agreeing: float) -> None:
        others = list(filter(None, self.suggested[-RECENT:]))
        if len(others) >= n_agreeing:
            raise Refusal(f"The input is not 16-bit mono audio. It looks like {mode(others)} samples. {HOW}")


def _can_be_judged(frames: IntArray) -> BoolArray:
    """Silence, amplified dither and square waves are predictable in any format, so they are uninformative."""
    samples = np.sort(frames.view("<i2").astype(int))
    n_values = 1 + np.count_nonzero(np.diff(samples), axis=1)
    magnitudes = np.abs(samples)
    is_clipped = (magnitudes >= magnitudes.max(axis=1, keepdims=True) - 1).mean(axis=1) > MOST_CLIPPED
    # Quiet unsigned bytes, which waver around 128, make just such a square wave when they are read in pairs.
    is_quiet_8_bit = (n_values > 1) & (np.abs(frames - 128.0).max(axis=1) < QUIET_8_BIT)
    return ((n_values >= FEWEST_VALUES) & ~is_clipped) | is_quiet_8_bit


def _other_formats(frames: IntArray) -> list[str]:
    """Return for each frame of bytes the format in which it is clearly more like sound, or "" if there is none."""
    if not len(frames):
        return []
    samples = frames.view("<i2").astype(int)
    triples = frames.reshape(len(frames), -1, 3)
    as_told = _bits(samples)
    bits = {
        "": as_told - np.minimum(LEAST_SAVING * samples.shape[1], LEAST_SHARE_SAVED * as_told),
        INTERLEAVED: np.min([_stereo_bits(samples), _bits(frames.view("<i4")), _float_bits(frames.view("<f4"))], 0),
        "8-bit": np.minimum(_bits(frames), _bits(frames.view(np.int8))),
        "8-bit mu-law": _bits(np.where(frames > 127, 255 - frames.astype(int), frames.astype(int) - 127)),
        "24-bit": _bits((triples @ [1 << 8, 1 << 16, 1 << 24]).astype(np.int32)),
        "big-endian": _bits(frames.view(">i2")),
    }
    names = np.array(list(bits))[np.argmin(list(bits.values()), axis=0)]
    return np.where((names == "") & _is_mirrored(samples), INTERLEAVED, names).tolist()


def _bits(frames: IntArray) -> FloatArray:
    """Estimate the bits of each frame of integers from its mean log spectrum, which bounds the prediction error."""
    steps = np.maximum(np.gcd.reduce(np.diff(frames.astype(int)), axis=1), 1)
    # The entropy of Gaussian noise is half of log2(2πe · variance). A periodogram's logarithm is low by Euler's γ.
    factor = 2 * np.pi * np.e * np.exp(np.euler_gamma)
    return frames.shape[1] * np.log2(1 + factor * _powers(frames / steps[:, None])).mean(axis=1) / 2


def _float_bits(frames: FloatArray) -> FloatArray:
    """Floats are counted in the steps that their typical magnitude has. Those far beyond full scale are no sound."""
    with np.errstate(all="ignore"):
        steps = frames / np.spacing(np.median(np.abs(frames), axis=1, keepdims=True))
        is_sound = (np.abs(frames).max(axis=1) <= LARGEST_SAMPLE) & (np.abs(steps).max(axis=1) < 2.0**62)
    return np.where(is_sound, _bits(np.where(is_sound[:, None], steps, 0).astype(int)), np.inf)


def _stereo_bits(samples: IntArray) -> FloatArray:
    """The right channel may be coded as its residual after a regression on the left."""
    left, right = samples[:, ::2], samples[:, 1::2]
    gains = np.vecdot(left, right) / np.maximum(np.vecdot(left, left), 1)
    return _bits(left) + np.minimum(_bits(right), _bits(np.round(right - gains[:, None] * left)))


def _is_mirrored(samples: IntArray) -> BoolArray:
    """Two microphones do not predict each other, but interleaving them mirrors their low frequencies to the top."""
    decibels = 10 * np.log10(_powers(samples) + 1)
    width, half = decibels.shape[1] // 16, decibels.shape[1] // 2
    low, middle, high = (decibels[:, first:][:, :width].mean(axis=1) for first in (0, half - width // 2, -width))
    has_valley = np.minimum(low, high) > middle + VALLEY_DB
    return has_valley & (np.abs(low - high) < ENDS_DB) & (high > AUDIBLE_DB)


def _powers(frames: np.ndarray) -> FloatArray:
    """Return the periodogram of each frame, scaled so that white noise has its variance in every bin."""
    window = np.hanning(frames.shape[1])
    spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window)
    return np.abs(spectra) ** 2 / (window @ window)
