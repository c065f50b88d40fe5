"""Long recordings, each with a TextGrid, an ELAN file or Audacity's labels beside it.

The intervals of one tier are the utterances. The other tiers become columns.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from vocalsift.base.errors import Refusal, counted
from vocalsift.corpus.listing import ROW, Listing, Skip, title
from vocalsift.corpus.matching import namesakes
from vocalsift.corpus.problems import Choice, Problem, Unsure, examples
from vocalsift.corpus.recordings import bare, is_lossless, printable
from vocalsift.corpus.request import Request
from vocalsift.corpus.tables.columns import PHASES, key, role_of
from vocalsift.corpus.turns.tiers import is_annotation, matching_tiers, read_tiers
from vocalsift.corpus.turns.turn import Interval, Tier
from vocalsift.corpus.vocabulary import FEELINGS, mostly

_ANNOTATION = re.compile(r".*\.(textgrid|eaf|txt)", re.IGNORECASE | re.DOTALL)


def annotated(request: Request) -> dict[str, list[str]]:
    """Return each annotation file with the recordings of its name: those beside it, or else those anywhere."""
    files = request.matching(_ANNOTATION)
    stems = {file: file.rpartition(".")[0] for file in files if is_annotation(request.folder / file)}
    plain = {stem: re.sub(r"[-_. ]labels?$", "", stem, flags=re.IGNORECASE) for stem in stems.values()}
    found = namesakes([*plain, *plain.values()], request.media.all_recordings, loose=True)
    return {file: found[stem] or found[plain[stem]] for file, stem in stems.items()}


def read(request: Request) -> Listing:
    if not (files := annotated(request)):
        raise Refusal(f"{request.path} holds no TextGrid, ELAN file or Audacity labels.")
    media = request.media.folder
    recordings = {file: max(found, key=is_lossless) for file, found in files.items() if len(set(map(bare, found))) == 1}
    remedy = "Keep it beside its recording and of the same name, or leave it out with corpus.exclude."
    cause = "this file's name matches no recording, or several"
    problems = [Problem(cause, printable(file), remedy) for file in files if file not in recordings]
    tiers = {
        file: read_tiers(request.folder / file, media / recordings[file] if file in recordings else None)
        for file in files
    }
    every_tier = [tier for own in tiers.values() for tier in own]
    chosen = _chosen_tiers(request, [tier for tier in every_tier if tier.intervals])
    rows, cells, skipped = [], [], []
    for file, recording in recordings.items():
        name, path = printable(recording), f"{media}/{recording}"
        utterances = list(_utterances(tiers[file], chosen, request.target))
        if not utterances:
            skipped.append(Skip(name, f"{printable(file)} has no interval in {examples(chosen)}", path=path))
        for (start, end, label), columns in utterances:
            if not label:
                skipped.append(Skip(title(name, start, end), "its region has no label", path=path))
                continue
            rows.append({"file": name, "path": path, "start": start, "end": end, ROW: printable(file)})
            cells.append({"recording": Path(name).stem, **columns})
    sources = [f"{request.folder}/{file}" for file in files]
    listing = Listing.of("annotations", rows, sources=sources, skipped=skipped, problems=problems)
    listing.add_cells(cells, request.chosen)
    if points := sum(tier.points for tier in every_tier if tier.name in chosen):
        listing.note(f"{counted(points, 'label')} without a length went unused.")
    return listing


def _chosen_tiers(request: Request, tiers: list[Tier]) -> list[str]:
    texts = defaultdict(set)
    for tier in tiers:
        if labels := {interval.text for interval in tier.intervals} - {""}:
            texts[tier.name].update(labels)
    if not texts:
        raise Refusal(f"The annotations of {request.path} hold no labelled interval.")
    if glob := request.source.table:
        return sorted({tier.name for tier in matching_tiers(f"corpus.table: {request.path}", tiers, glob)})
    emotional = [name for name in texts if mostly(texts[name], FEELINGS)]
    chosen = (
        [name for name in texts if key(name) == key(request.target)]
        or [name for name in texts if role_of(name) == "label"]
        or emotional
        or [name for name in texts if key(name) in PHASES]
    )
    if len(chosen) == 1 or _are_one_for_each_participant(chosen, tiers):
        return chosen
    ordered = sorted(texts, key=lambda name: (name not in emotional, len(texts[name])))
    choices = [Choice({"table": name}, examples(sorted(texts[name]))) for name in ordered]
    raise Unsure("It is not clear which tier holds the labels. A * in its name stands for several.", choices)


def _are_one_for_each_participant(names: list[str], tiers: list[Tier]) -> bool:
    participants = [person for _, person in {(tier.name, tier.participant) for tier in tiers if tier.name in names}]
    return bool(names) and all(participants) and len(set(participants)) == len(participants)


def _utterances(tiers: list[Tier], chosen: list[str], target: str) -> Iterator[tuple[Interval, dict[str, str]]]:
    """Yield each interval of the chosen tiers, and what all of its participant's tiers say of it."""
    others = [tier for tier in tiers if tier.name not in chosen and tier.intervals]
    for tier in (tier for tier in tiers if tier.name in chosen):
        column = target if key(tier.name) == key(target) else "label"
        whole = {"tier": tier.name} | ({"speaker": tier.participant} if tier.participant else {})
        beside = {
            _column_name(other): _values_during(other, tier.intervals)
            for other in others
            if other.participant in ("", tier.participant)
        }
        for index, interval in enumerate(tier.intervals):
            yield interval, whole | {name: values[index] for name, values in beside.items()} | {column: interval.text}


def _column_name(tier: Tier) -> str:
    """ELAN's users write `words@Ann` for one participant's tier of words."""
    return tier.name.partition("@")[0] if tier.participant else tier.name


def _values_during(tier: Tier, utterances: list[Interval]) -> list[str]:
    """Return for each utterance the text that covers most of it, or all the words within it for a tier of words."""
    starts = [interval.start for interval in tier.intervals]
    reached = list(accumulate((interval.end for interval in tier.intervals), max))
    holds_words = role_of(_column_name(tier).removesuffix("s")) == "text"
    values = []
    for start, end, _ in utterances:
        shared: dict[str, float] = defaultdict(float)
        words = []
        for interval in tier.intervals[bisect_right(reached, start) : bisect_left(starts, end)]:
            if not interval.text:
                continue
            overlap = max(0, min(end, interval.end) - max(start, interval.start))
            shared[interval.text] += overlap
            if 2 * overlap > min(end - start, interval.end - interval.start):
                words.append(interval.text)
        covering = [text for text, seconds in shared.items() if 2 * seconds > end - start]
        only_text = covering[0] if len(covering) == 1 else ""
        values.append(" ".join(words) if holds_words else only_text)
    return values
