"""The segments of a long recording: which hold speech, and features for which overlapping ones pay once."""

from collections.abc import Sequence

import numpy as np

from vocalsift.base.arrays import FloatArray
from vocalsift.features import acoustic
from vocalsift.features.acoustic_contours import frame_contours
from vocalsift.features.framing import count_frames, hop_length
from vocalsift.features.no_speech import why_not_speech
from vocalsift.features.speech import Speech, Survey, isolate
from vocalsift.features.voicing import Voicing

# A segment this far under the recording's speech is silence: a distant voice, or the room.
FAINT_DB = 50
# Without a voiced run, this far is enough: a breath or a rustle. A whisper lies nearer.
QUIET_DB = 30


def segment_speech(surveyed: Survey, start: int, stop: int) -> Speech | None:
    """Return the speech from sample `start` up to `stop`, or None if there is silence or no speech."""
    rate = surveyed.signal.rate
    first = -(-start // hop_length(rate))
    last = min(count_frames(stop, rate), len(surveyed.power))
    if last <= first or _depth(surveyed, surveyed.power[first:last]) >= FAINT_DB:
        return None
    speech = surveyed.speech(first, last)
    voicing = speech.voicing
    has_voice = np.count_nonzero(voicing.clear) >= surveyed.criteria.min_frames
    if _depth(surveyed, voicing.power[voicing.kept]) >= (FAINT_DB if has_voice else QUIET_DB):
        return None
    return None if why_not_speech(surveyed.signal.raw, rate, speech) else speech


def _depth(surveyed: Survey, power: FloatArray) -> float:
    return surveyed.level - 10 * float(np.log10(power.max()))


def acoustic_of_segments(
    surveyed: Survey, segments: Sequence[Speech], gains: Sequence[float], *, emphasis: float
) -> list[FloatArray]:
    """Return the `acoustic` set of each segment at its gain, with the contours of each frame computed once.

    The segments are in order and near each other, since all the frames between them are analysed. A segment's
    first and last frames see their neighbours here, and silence in `isolate`, so the values differ a little.
    """
    if not segments:
        return []
    whole = isolate(surveyed.signal.raw, surveyed.signal.rate, _union(surveyed, segments))
    frames = np.arange(len(whole.voicing.kept))
    contours = frame_contours(whole.signal, surveyed.signal.rate, whole.voicing, frames, emphasis=emphasis)
    place_among_kept = np.cumsum(whole.voicing.kept) - 1
    vectors = []
    for segment, gain in zip(segments, gains, strict=True):
        voicing = segment.voicing.amplified(gain)
        spoken = voicing.spoken
        shift = segment.first_frame - whole.first_frame
        own = contours.part(
            slice(shift + spoken[0], shift + spoken[-1] + 1), place_among_kept[shift + np.flatnonzero(voicing.kept)]
        )
        vectors.append(acoustic.statistics(own.amplified(gain), voicing, spoken))
    return vectors


def _union(surveyed: Survey, segments: Sequence[Speech]) -> Speech:
    """Return speech that keeps every frame which some segment keeps."""
    first = min(segment.first_frame for segment in segments)
    last = max(segment.first_frame + len(segment.voicing.kept) for segment in segments)
    f0, periodicity = np.zeros((2, last - first), dtype=np.float32)
    kept = np.zeros(last - first, dtype=bool)
    for segment in segments:
        own = segment.voicing.kept
        frames = segment.first_frame - first + np.flatnonzero(own)
        f0[frames] = segment.voicing.f0[own]
        periodicity[frames] = segment.voicing.periodicity[own]
        kept[frames] = True
    voicing = Voicing(surveyed.power[first:last], f0, periodicity, kept, kept)
    return segments[0]._replace(voicing=voicing, first_frame=first, offset=surveyed.signal.offset)
