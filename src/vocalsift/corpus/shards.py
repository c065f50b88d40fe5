"""Group utterances into shards by amount of audio, keeping the shards of earlier runs where possible."""

from dataclasses import replace

from vocalsift.base.files import digest
from vocalsift.corpus.manifest import Utterance


def assign_shards(
    utterances: list[Utterance], earlier: list[list[str]], minutes: float
) -> tuple[list[Utterance], list[list[str]]]:
    """Return the utterances with their shards named, and each shard's digests for the next run.

    A shard is named by its members. So adding a speaker adds a shard, and leaves the others as they are.
    """
    seconds = {utterance.digest: utterance.seconds for utterance in utterances}
    shards = [kept for members in earlier if (kept := [member for member in members if member in seconds])]
    placed = {member for members in shards for member in members}
    filled = float("inf")
    for member in (member for member in seconds if member not in placed):
        if filled + seconds[member] > 60 * minutes:
            shards.append([])
            filled = 0
        shards[-1].append(member)
        filled += seconds[member]
    names = {member: name for members in shards for name in [digest(sorted(members))] for member in members}
    return [replace(utterance, shard=names[utterance.digest]) for utterance in utterances], shards
