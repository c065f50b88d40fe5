"""TEO-CB-Auto-Env: how steady the Teager energy of each critical band is within a frame."""

import math
from functools import cache

import numpy as np

from vocalsift.base.arrays import FloatArray, IntArray
from vocalsift.dsp.framing import HOPS_PER_FRAME, hop_length
from vocalsift.dsp.runs import widen
from vocalsift.kernels.lanes import HAS_WIDE_REGISTERS, WIDTH, broadcast, gather, in_blocks, kernel, rows, stack, where

EDGES = np.array([100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700, 3150, 3700])
CENTRES = np.array([150, 250, 350, 450, 570, 700, 840, 1000, 1170, 1370, 1600, 1850, 2150, 2500, 2900, 3400])
WIDTHS = np.diff(EDGES)
# A band's Teager profile varies no faster than the band is wide, so it is computed at 1 or 2 kHz.
MOST_POINTS = 20
POINTS_PER_HOP = np.where(WIDTHS <= 160, 10, MOST_POINTS)
# A Gabor filter ends where its envelope has fallen to exp(-2.7²), which is -63 dB.
GABOR_EXTENT = 2.7


@cache
def _filters(rate: int) -> tuple[FloatArray, IntArray]:
    """Return taps 0, 1, … of three filters per band, and how many of them each band needs.

    For the band signal x they give x[n], d = (x[n+1] − x[n−1])/2 and c = (x[n+1] − 2x[n] + x[n−1])/2.
    Then x[n]² − x[n−1]·x[n+1] = d² − 2xc − c², with no neighbours to compute and no cancellation.
    """
    decay = WIDTHS * math.sqrt(2 * math.pi)
    lengths = np.ceil(GABOR_EXTENT * rate / decay).astype(np.int64) + 1
    time = np.arange(-1, lengths.max() + 1) / rate
    gabor = np.exp(-(np.outer(decay, time) ** 2)) * np.cos(2 * np.pi * np.outer(CENTRES, time))
    earlier, here, later = gabor[:, :-2], gabor[:, 1:-1], gabor[:, 2:]
    taps = np.stack([here, (later - earlier) / 2, (later + earlier) / 2 - here], axis=-1)
    taps[:, 0] /= 2  # the kernel adds the samples on both sides, and so counts the centre twice
    return taps.astype(np.float32), lengths


def filter_reach(rate: int) -> int:
    """Return how many samples beyond a frame `envelope_areas` reads. The first band's filter is the longest."""
    return int(_filters(rate)[1][0])


def envelope_areas(samples: FloatArray, rate: int, starts: IntArray) -> FloatArray:
    """Return the area under each band's autocorrelation envelope, shaped (16, frames).

    It is about 1 for one or two steady tones in the band, and about 0.7 for noise. `starts` lie on
    the frame grid, at least `filter_reach` samples inside `samples`.
    """
    hop = hop_length(rate)
    frames = (starts - starts[0]) // hop
    hops = widen(frames, 0, HOPS_PER_FRAME - 1)  # frames overlap, so each hop is filtered once
    profiles = _teager_profiles(samples, in_blocks(hops * hop + starts[0] - filter_reach(rate)), *_filters(rate), hop)
    return _areas(profiles).take(hops.searchsorted(frames), axis=1)


@kernel
def _teager_profiles(
    samples: FloatArray, blocks: IntArray, taps: FloatArray, lengths: IntArray, hop: int
) -> FloatArray:
    """Return the Teager energy shaped (bands, points, hops), with a block of zeros after the last hop."""
    profiles = np.zeros((len(CENTRES), MOST_POINTS, blocks.size + WIDTH), np.float32)
    reach = lengths[0]
    x = stack(hop + 2 * reach, np.float32)
    for block, starts in enumerate(blocks):
        gather(samples, starts, x, hop + 2 * reach)
        for band, points in enumerate(POINTS_PER_HOP):
            profile = rows(profiles[band], block * WIDTH)
            spacing = hop // points
            for point in range(points):
                centre = reach + point * spacing + spacing // 2
                value = slope = bend = 0.0
                for k in range(lengths[band]):
                    both = x[centre - k] + x[centre + k]
                    value += taps[band, k, 0] * both
                    bend += taps[band, k, 2] * both
                    if HAS_WIDE_REGISTERS:
                        slope += taps[band, k, 1] * (x[centre - k] - x[centre + k])
                if not HAS_WIDE_REGISTERS:  # a third sum in that loop would spill to memory
                    for k in range(lengths[band]):
                        slope += taps[band, k, 1] * (x[centre - k] - x[centre + k])
                profile[point] = slope * slope - (2.0 * value + bend) * bend
    return profiles


@kernel
def _areas(profiles: FloatArray) -> FloatArray:
    areas = np.empty((len(CENTRES), profiles.shape[2] - WIDTH), np.float32)
    x = stack(HOPS_PER_FRAME * MOST_POINTS + 1, np.float32)
    r = stack(HOPS_PER_FRAME * MOST_POINTS, np.float32)
    for band, points in enumerate(POINTS_PER_HOP):
        length = HOPS_PER_FRAME * points
        for start in range(0, areas.shape[1], WIDTH):
            scale = 1e-30
            for hop in range(HOPS_PER_FRAME):
                profile = rows(profiles[band], start + hop)
                for point in range(points):
                    x[hop * points + point] = profile[point]
                    scale += abs(profile[point])
            for i in range(length):  # keeps the products within float32, whatever the level
                x[i] = x[i] * (1.0 / scale) + 1e-15
            x[length] = 0.0
            for lag in range(0, length, 2):
                even = odd = 0.0
                for i in range(length - lag):
                    even += x[i] * x[i + lag]
                    odd += x[i] * x[i + lag + 1]
                r[lag], r[lag + 1] = even, odd

            # Straight lines through lag 0, the local maxima and the last lag.
            area = 0.0
            corner = broadcast(np.float32(0))
            height = r[0]
            for lag in range(1, length - 1):
                is_peak = (r[lag] > r[lag - 1]) & (r[lag] >= r[lag + 1])
                area += where(is_peak, (lag - corner) * (r[lag] + height), 0.0)
                corner = where(is_peak, lag, corner)
                height = where(is_peak, r[lag], height)
            area += (length - 1 - corner) * (r[length - 1] + height)
            rows(areas, start)[band] = area / (r[0] * length)
    return areas
