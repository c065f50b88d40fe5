"""Mix the channels that carry one sound, leave out the empty ones, and tell which carry different things.

Two microphones in a room have quite different waveforms. So channels are compared by their envelopes: how the level of
each band of speech rises and falls.
"""

import numpy as np

from vocalsift.audio.decoding.blocks import read_blocks
from vocalsift.audio.decoding.reader import Reader
from vocalsift.base.arrays import BoolArray, FloatArray

# Channels whose waveforms correlate below this are wired in opposite phase.
OPPOSED = -0.7
# Two microphones on one speaker have a likeness of about 0.9, or 0.75 if one is close and the other distant and noisy.
# Two people who talk at once have about 0.45, speech and its electroglottograph 0.55, and people who take turns 0.
ALIKE = 0.72
LIKENESS_PER_DB = 0.02
# A channel is empty if it has under this share of the loudest one's power (20 dB less), and if all but `UNEXPLAINED`
# of that is steady noise or crosstalk.
FAINT, UNEXPLAINED = 0.01, 0.1

ENVELOPE_RATE, FRAME_SECONDS = 8000, 0.064
# The low bands are narrow enough to resolve the harmonics of two voices.
BAND_EDGES_HZ = np.r_[110:800:32, 800:3600:200]
# An envelope falls more slowly than the sound in a reverberant room, so that the room's echoes change it little.
DECAY_DB_PER_SECOND = 30
FLOOR_DB = -100


def separate_channels(reader: Reader) -> tuple[int, ...]:
    """Return `Mixer.separate_channels` for a whole recording.

    A part of it cannot tell: while one party of a call speaks, the other's channel is merely empty.
    """
    if reader.encoding.channels == 1:
        return ()
    mixer = Mixer(reader.encoding.rate, reader.encoding.channels)
    for block in read_blocks(reader):
        mixer.add(np.ascontiguousarray(block.T))
    return mixer.separate_channels()


class Mixer:
    """Takes the successive blocks of one recording, and judges its channels by all that it has been given."""

    def __init__(self, rate: int, n_channels: int) -> None:
        self.rate = rate
        self.waveform_products = np.zeros((n_channels, n_channels))
        # Sums over the frames, for each band: of each channel's envelope, and of the product of each two.
        self.n_frames = 0
        self.sums = np.zeros((len(BAND_EDGES_HZ) - 1, n_channels))
        self.products = np.zeros((len(BAND_EDGES_HZ) - 1, n_channels, n_channels))

    def mix(self, block: FloatArray) -> FloatArray:
        """Return the mean of the channels that are not empty. `block` is shaped (samples, channels)."""
        channels = np.ascontiguousarray(block.T)
        self.add(channels)
        used = np.flatnonzero(~self._are_empty())
        products = self.waveform_products[np.ix_(used, used)]
        powers = products.diagonal()
        loudest = powers.argmax()
        opposed = products[loudest] < OPPOSED * np.sqrt(powers * powers[loudest])
        total = channels[used[0]]
        for channel, is_opposed in zip(used[1:], opposed[1:], strict=True):
            total = total + channels[channel] if is_opposed == opposed[0] else total - channels[channel]
        return total / np.float32(len(used))

    def separate_channels(self) -> tuple[int, ...]:
        """Return the first channel, counted from 1, of each different sound. With only one sound there are none."""
        if not self.n_frames:
            return ()
        firsts: list[int] = []
        for channel in np.flatnonzero(~self._are_empty()).tolist():
            if all(self._likeness(channel, first) < ALIKE for first in firsts):
                firsts.append(channel)
        return tuple(first + 1 for first in firsts) if len(firsts) > 1 else ()

    def add(self, channels: FloatArray) -> None:
        """Take a block that is shaped (channels, samples) into account."""
        centred = channels - channels.mean(axis=1, keepdims=True)
        self.waveform_products += np.vecdot(centred[:, None], centred)  # quicker than @ for so few rows
        envelopes = _envelopes(centred, self.rate)
        self.n_frames += envelopes.shape[2]
        self.sums += envelopes.sum(axis=2)
        self.products += envelopes @ envelopes.transpose(0, 2, 1)

    def _are_empty(self) -> BoolArray:
        if not self.n_frames:
            powers = self.waveform_products.diagonal()
            return powers < FAINT * powers.max()
        powers = self.products.diagonal(axis1=1, axis2=2)
        totals = powers.sum(axis=0)
        loudest = totals.argmax()
        # What is left of each envelope after a regression on the loudest channel's and on a constant.
        covariances = self.products - self.sums[:, :, None] * self.sums[:, None, :] / self.n_frames
        variances = covariances.diagonal(axis1=1, axis2=2)
        residuals = variances - covariances[:, loudest] ** 2 / (variances + 1e-9 * powers)[:, [loudest]]
        return (totals < FAINT * totals[loudest]) & ((residuals / powers).mean(axis=0) < UNEXPLAINED)

    def _likeness(self, one: int, other: int) -> float:
        """Return the mean cosine between two channels' envelopes, less a cost for the difference in their timbre."""
        powers, other_powers = self.products[:, one, one], self.products[:, other, other]
        cosines = self.products[:, one, other] / np.sqrt(powers * other_powers)
        return cosines.mean() - LIKENESS_PER_DB * np.std(10 * np.log10(powers / other_powers))


def _envelopes(channels: FloatArray, rate: int) -> FloatArray:
    """Return amplitudes shaped (bands, channels, frames)."""
    from scipy.fft import rfft  # six times as fast as numpy's, but slow to import

    # Means of a few samples lower the rate cheaply. What they let through from above does no harm here.
    step = rate // ENVELOPE_RATE
    size = round(FRAME_SECONDS * ENVELOPE_RATE)
    n_frames = channels.shape[1] // (step * size)
    samples = channels[:, : n_frames * size * step].reshape(len(channels), -1, step)
    frames = (samples @ np.full(step, 1 / step, np.float32)).reshape(len(channels), n_frames, size)
    window = np.hanning(size).astype(np.float32) / np.float32(size / 4)
    edges = BAND_EDGES_HZ * size * step // rate
    powers = np.add.reduceat(np.abs(rfft(frames * window)) ** 2, edges, axis=2)[:, :, :-1].transpose(2, 0, 1)
    decibels = 10 * np.log10(powers.astype(float) + 10 ** (FLOOR_DB / 10))
    decay = DECAY_DB_PER_SECOND * FRAME_SECONDS * np.arange(n_frames)
    return 10 ** ((np.maximum.accumulate(decibels + decay, axis=2) - decay) / 20)
