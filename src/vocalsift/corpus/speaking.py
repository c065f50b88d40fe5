"""Which of a recording's sound is a row's speaker: a channel, and turns."""

import json
import math
from collections import Counter
from functools import partial
from glob import glob
from pathlib import Path

import pandas as pd

from vocalsift.audio.decoding.blocks import END_SLACK
from vocalsift.audio.signals import SHORTEST_MS
from vocalsift.base.errors import Refusal
from vocalsift.corpus.listing import Listing
from vocalsift.corpus.matching import namesakes
from vocalsift.corpus.problems import Problem, examples
from vocalsift.corpus.recordings import all_files, is_recording, printable, suffix_of
from vocalsift.corpus.request import Request
from vocalsift.corpus.table import TURNS
from vocalsift.corpus.turns import choosing
from vocalsift.corpus.turns.matching import SHORTEST_REST_SECONDS, MatchedTurns, match_turns
from vocalsift.corpus.turns.roles import is_interviewer
from vocalsift.corpus.turns.turn import Turn
from vocalsift.corpus.vocabulary import channel_of, normalised


def number_channels(listing: Listing) -> None:
    """Write the column `channel` as numbers from 1. It is empty where all channels are meant."""
    typed = listing["channel"].str.strip()
    listing.change("channel", lambda text: channel_of(text) or "")
    remedy = "If that column means something else, set `columns: {channel: null}`."
    is_wrong = (typed != "") & listing["channel"].isin(["", "0"])
    listing.fault(is_wrong, "the channel is not a number counted from 1", remedy, typed)


def choose_channels(listing: Listing, request: Request) -> None:
    number_channels(listing)
    if request.source.channel:
        listing["channel"] = listing["channel"].replace("", str(request.source.channel))
    if len(channels := set(listing["channel"])) == 1 and all(channels):
        listing.note(f"Only channel {channels.pop()} is read.")


def keep_turns(listing: Listing, request: Request) -> None:
    """Give each row the turns of its speaker, or else all of it but the turns of those in `exclude_turns`."""
    entries = request.source.exclude_turns
    if not request.turns:
        if entries:
            raise Refusal("corpus.exclude_turns needs corpus.turns, which names the files of turns.")
        return
    matched = _read_turns(listing, request)
    table = listing.table.assign(channel=listing["channel"], recording=listing["path"].factorize()[0])
    table = table.fillna({"start": 0, "end": math.inf})
    is_matched = table["path"].isin(matched.turns.keys())
    kept, channels = dict.fromkeys(table.index, "[]"), table["channel"].copy()
    unclear, crowded = {}, []
    used: set[str] = set()
    for _, of_recording in table[is_matched].groupby("recording"):
        file, path = of_recording[["file", "path"]].iloc[0]
        speakers = set(of_recording["speaker"])
        turns = choosing.with_speakers(matched.turns[path], [*speakers, *entries])
        excluded = choosing.excluding(entries, turns, file)
        used.update(excluded)
        for (speaker, channel), rows in of_recording.groupby(["speaker", "channel"]):
            heard = [turn for turn in turns if not channel or turn.channel in (None, int(str(channel)))]
            if entries and (not heard or any(turn.speaker for turn in heard)):
                cut = [turn for turn in heard if normalised(turn.speaker) in excluded.values()]
                own = [turn for turn in heard if normalised(turn.speaker) not in excluded.values()]
                left = sorted({turn.speaker or "turns without a name" for turn in own})
                if len(left) > 1 or any(map(is_interviewer, left)):
                    crowded.append(f"{file} ({examples(left)})")
                spans_in = partial(_between, cut, matched.lengths[path])
            elif (name := choosing.name_of(str(speaker), speakers, turns, heard)) is not None:
                own = [turn for turn in heard if normalised(turn.speaker) == normalised(name)]
                spans_in = partial(_within, own)
            else:
                unclear[file] = heard
                continue
            if len(sides := {turn.channel for turn in own}) == 1 and None not in sides:
                channels[rows.index] = str(sides.pop())
            for row, start, end in zip(rows.index, rows["start"], rows["end"], strict=True):
                kept[row] = json.dumps(spans_in(start, end))
    if unclear:
        raise choosing.unclear(unclear)
    if channels.any():
        listing["channel"] = channels
    listing[TURNS] = pd.Series(kept)
    is_mute = is_matched & (listing[TURNS] == "[]")
    if entries:
        _report_exclusions(listing, matched, entries, used, crowded)
        listing.skip(is_mute, "corpus.exclude_turns leaves nothing of it")
    else:
        listing.note("Each row keeps only its speaker's turns.")
        listing.skip(is_mute, "its speaker has no turn in it")


def _report_exclusions(
    listing: Listing, matched: MatchedTurns, entries: list[str], used: set[str], crowded: list[str]
) -> None:
    if unused := [entry for entry in entries if entry not in used]:
        names = Counter(turn.speaker for turns in matched.turns.values() for turn in turns if turn.speaker)
        cause = f"turn has the name {examples(unused)} in corpus.exclude_turns"
        known = f"The turns name {examples(name for name, _ in names.most_common()) or 'nobody'}."
        if not used:
            listing.problems.append(Problem(f"no {cause}", remedy=known))
            return
        listing.warn(f"No {cause}. {known}")
    if crowded:
        places = examples(dict.fromkeys(crowded), "; ")
        listing.warn(f"After corpus.exclude_turns, another person's voice may be left in {places}.")
    listing.note(f"The turns of {examples(entry for entry in entries if entry in used)} are cut out of each row.")


def _between(turns: list[Turn], length: float, start: float, end: float) -> list[list[float]]:
    """Return the spans between `start` and `end` that `turns` leave free, in a recording of that `length`."""
    if end == math.inf or end <= length + END_SLACK:  # a later end stays, and is reported with the other such rows
        end = min(end, length)
    edges = [start, *(edge for span in _within(turns, start, end) for edge in span), end]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return [[first, last] for first, last in gaps if last - first >= SHORTEST_REST_SECONDS or len(edges) == 2]


def _within(turns: list[Turn], start: float, end: float) -> list[list[float]]:
    """Return the spans between `start` and `end` that `turns` cover, with those that touch made one."""
    spans: list[list[float]] = []
    for first, last in sorted((max(start, turn.start), min(end, turn.end)) for turn in turns):
        if last - first < SHORTEST_MS / 1000:
            continue
        if spans and first <= spans[-1][1]:
            spans[-1][1] = max(last, spans[-1][1])
        else:
            spans.append([first, last])
    return spans


def _read_turns(listing: Listing, request: Request) -> MatchedTurns:
    recordings = listing.paths
    files = [file for name in request.turns for file in _files(name, request, recordings)]
    files = [file for file in dict.fromkeys(files) if file not in listing.sources]
    matched = match_turns(files, recordings) if files else MatchedTurns()
    remedy = 'Choose, as in "*.rttm".'
    listing.fault(listing["path"].isin(matched.contested), "corpus.turns has several files for this recording", remedy)
    remedy = "Name one file of turns after each recording."
    listing.fault(~listing["path"].isin(matched.turns.keys()), "corpus.turns has no turns of this recording", remedy)
    listing.note(*matched.notes)
    listing.warn(*matched.warnings)
    listing.sources += files
    return matched


def _files(name: str, request: Request, recordings: list[str]) -> list[str]:
    """Return a file, those that fit a glob, or a folder's RTTM files and the others that are named as recordings."""
    if "*" in name:
        found = sorted(glob(name, root_dir=request.folder))  # noqa: PTH207 (it may be absolute)
        files = [str(request.folder / file) for file in found] or sorted(glob(str(Path(name).absolute())))  # noqa: PTH207
    elif (path := request.resolve("corpus.turns", name)[0]).is_dir():
        files = [f"{path}/{file}" for file in all_files(path) if not is_recording(file)]
        named_after = namesakes(map(_stem, files), recordings, loose=True)
        files = [file for file in files if suffix_of(file) == ".rttm" or named_after[_stem(file)]]
    else:
        files = [str(path)]
    if not files:
        raise Refusal(f"corpus.turns: {name} gives no file of turns in {printable(str(request.folder))}.")
    return files


def _stem(file: str) -> str:
    return file.rpartition(".")[0]
