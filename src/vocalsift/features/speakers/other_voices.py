"""Find the phrases of a study that somebody other than the participant speaks.

Nothing here knows a phrase's phase. The package's thresholds were chosen on studies put together from speakers of
the training corpora, with a network that was trained without those speakers.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import softmax

from vocalsift.base.arrays import BoolArray, FloatArray, IntArray
from vocalsift.features.speakers.geometry import Cloud, directions, gaps, sample
from vocalsift.features.speakers.recurrence import grown, recurrence, recurring_groups

# Examples whose mean cosine distance is more than this are taken for different people.
SAME_PERSON = 0.75
# A distance of one variance changes a phrase's log odds by this much, times its weight.
SHARPNESS = 25
# Before any of its phrases is found with a participant, a voice has the weight of a word there.
UNHEARD_WEIGHT = 0.3
REFINEMENTS = 3
# A phrase is removed if it is another's with at least this probability.
REMOVED = 0.6
# One that is kept is in doubt above this probability.
DOUBTED = 0.2
# The evidence is weak if the speech in doubt is more than this share of the speech removed.
MOST_DOUBT = 0.1
# Two means that lie closer than this, in variances of a phrase, are probably of one voice.
SAME_VOICE = 0.5
# The likeness of two phrases is exp(CONCENTRATION · cosine).
CONCENTRATION = 12
MOST_COMPARED = 300
# A phrase is local if the log ratio of its likeness in its own recordings to that elsewhere tops the median by this.
MOST_LOCAL = 0.7


class OtherVoices(NamedTuple):
    """With "weak" evidence there may be another voice, of which nothing or perhaps not all is marked."""

    is_other: BoolArray
    evidence: Literal["none", "weak", "clear"]


class Voice(NamedTuple):
    phrases: BoolArray
    examples: FloatArray


def find_other_voices(
    embeddings: FloatArray, seconds: FloatArray, participants: IntArray, examples: FloatArray | None = None
) -> OtherVoices:
    """Mark the phrases of the voices that recur across participants, and of those that the `examples` have.

    `participants` says whose recording each phrase is in. `examples` are embeddings of one or more other people.
    """
    free = np.ones(len(embeddings), bool)
    if not len(embeddings):
        return OtherVoices(~free, "none")
    cloud = Cloud(embeddings, seconds, participants)

    voices = []
    for person in [] if examples is None else _by_person(examples):
        group = grown(cloud, np.zeros_like(free), free, person - cloud.centre)
        if not recurrence(cloud, group, free).is_own_speech:
            voices.append(Voice(group, person - cloud.centre))
            free &= ~group
    while True:
        next_voice, is_suspected = _recurring_voice(cloud, free)
        if next_voice is None:
            break
        voices.append(Voice(next_voice, cloud.points[:0]))
        free &= ~next_voice

    probabilities = _probabilities(cloud, voices) if voices else np.zeros(len(free))
    is_other = probabilities >= REMOVED
    in_doubt = seconds[~is_other & (probabilities > DOUBTED)].sum()
    is_suspected |= any(_is_kept_somewhere(cloud, voice, ~is_other) for voice in voices)
    if is_suspected or (is_other.any() and in_doubt > MOST_DOUBT * seconds[is_other].sum()):
        return OtherVoices(is_other, "weak")
    return OtherVoices(is_other, "clear" if is_other.any() else "none")


def _by_person(examples: FloatArray) -> list[FloatArray]:
    if len(examples) < 2:
        return [examples] * len(examples)
    from scipy.cluster import hierarchy  # slow to import, and most studies give no examples

    people = hierarchy.fcluster(hierarchy.linkage(examples, "average", "cosine"), SAME_PERSON, "distance")
    return sorted((examples[people == person] for person in np.unique(people)), key=len, reverse=True)


def _recurring_voice(cloud: Cloud, free: BoolArray) -> tuple[BoolArray | None, bool]:
    """Return the phrases of one more voice. If none is clear, also tell whether there may be one."""
    is_suspected = False
    for group in recurring_groups(cloud, free):
        found = recurrence(cloud, group, free)
        if found.is_clear:
            return group, False
        is_suspected |= found.is_suspect
    return None, is_suspected


def _probabilities(cloud: Cloud, voices: list[Voice]) -> FloatArray:
    """Return how likely each phrase is to be of one of the `voices`, by a Gaussian mixture for each participant."""
    groups = [voice.phrases for voice in voices]
    for _ in range(REFINEMENTS):
        # Local phrases are left out of the voices' means, but are then classified like any other.
        groups = [group & ~_is_local(cloud, group) for group in groups]
        own = ~np.any(groups, axis=0)
        (own_sums, *voice_sums), variance = cloud.fit(own, *groups)
        distances, shares = [cloud.distances(own_sums, variance, own)], [own_sums.weights + 1]
        for group, sums, voice in zip(groups, voice_sums, voices, strict=True):
            distances.append(cloud.distances(sums.with_examples(voice.examples, leave_out_own=False), variance, group))
            shares.append(sums.weights + UNHEARD_WEIGHT)
        log_densities = -SHARPNESS * cloud.weights * np.array(distances) / variance
        posteriors = softmax(np.log(shares)[:, cloud.owners] + log_densities, axis=0)
        groups = [posteriors.argmax(axis=0) == number + 1 for number in range(len(voices))]
    return 1 - posteriors[0]


def _is_kept_somewhere(cloud: Cloud, voice: Voice, kept: BoolArray) -> bool:
    """Tell whether some participant sounds just like the voice. Perhaps only the interviewer speaks there."""
    (own, other), variance = cloud.fit(kept, voice.phrases)
    is_alike = gaps(own, other.with_examples(voice.examples, leave_out_own=False), variance) < SAME_VOICE * variance
    return any(is_alike & (own.weights > 1))


def _is_local(cloud: Cloud, group: BoolArray) -> BoolArray:
    """Tell which phrases of a group are much more like those in their own recordings than like those elsewhere.

    They are probably the participant's, whose agitated voice can lie nearer to an agitated interviewer than to
    their own calm one.
    """
    points, excess = directions(cloud.points), np.zeros(len(group))
    owners = np.unique(cloud.owners[group])
    if len(owners) < 2:
        return excess > 0

    def likeness(phrases: BoolArray, others: BoolArray) -> FloatArray:
        compared = np.flatnonzero(others)[sample(others.sum(), MOST_COMPARED)]
        kernel = np.exp(CONCENTRATION * points[phrases] @ points[compared].T)
        return np.where(np.flatnonzero(phrases)[:, None] == compared, np.nan, kernel)

    for owner in owners:
        here = group & (cloud.owners == owner)
        ratios = likeness(here, here) / likeness(here, group & ~here).mean(axis=1, keepdims=True)
        excess[here] = np.log(np.nan_to_num(ratios, nan=1).mean(axis=1))
    return group & (excess - np.median(excess[group]) > MOST_LOCAL)
