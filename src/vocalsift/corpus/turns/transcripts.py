"""The turns that diarisers, speech recognisers and video calls write: RTTM, SRT, VTT, and Whisper's TSV and JSON.

Each reader returns the turns under their places in the file, with None for one whose times cannot be read.
"""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

from vocalsift.base.errors import Refusal
from vocalsift.base.spreadsheets import NUMBER
from vocalsift.corpus.tables.cells import read_lines, read_text
from vocalsift.corpus.tables.times import meaning_of
from vocalsift.corpus.turns.turn import Turn
from vocalsift.corpus.vocabulary import channel_of
from vocalsift.settings.section import tidy_name

Placed = dict[str, Turn | None]

# Both names may hold spaces, so the times are the last two numbers before the two fields that are not in use.
_RTTM_LINE = re.compile(
    rf"SPEAKER (?P<file>.+) (?P<channel>\S+) (?P<start>{NUMBER}) (?P<length>{NUMBER}) (?:[^\d ]\S* ){{2}}"
    # A confidence and a look-ahead time may follow the name, but the number in `Speaker 1` is neither.
    rf"(?P<speaker>speaker \d+|.+?)(?: (?:<NA>|[01]|\d*\.\d+)(?: <NA>.*| {NUMBER})?)?",
    re.IGNORECASE,
)
_CLOCK = r"(?:(\d+):)?(\d+):(\d+)(?:[.,](\d+))?"
_CUE_TIMES = re.compile(rf"\s*{_CLOCK}\s*-->\s*{_CLOCK}(?:\s.*)?", re.ASCII)
# Teams writes WebVTT's tag for the voice, WhisperX writes "[name]: " before the words, and Zoom "name: ".
_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]+)>")
_BRACKETED = re.compile(r"\[([^\]]+)\]:")
_BEFORE_COLON = re.compile(r"([^:：?!]{1,80})(?:：|:(?: |$))")
_MARKUP = re.compile(r"</?[a-z][^<>]*>|<[\d:.]+>")
_TSV_LINE = re.compile(r"(\d+)\t(\d+)(?:\t(.*))?")


def _rttm(path: Path) -> Placed:
    lines = {place: tidy_name(line) for place, line in read_lines(path).items()}
    matches = {at: _RTTM_LINE.fullmatch(line) for at, line in lines.items() if line.upper().startswith("SPEAKER")}
    fields = {place: match for place, match in matches.items() if match}
    channels = _channel_numbers({match["channel"] for match in fields.values()})
    turns: Placed = dict.fromkeys(matches)
    for place, match in fields.items():
        start, length = (float(match[name].replace(",", ".")) for name in ("start", "length"))
        channel = channels.get(match["channel"])
        file = "" if match["file"] == "<NA>" else match["file"]  # as pyannote writes a recording without a name
        turns[place] = Turn(start, round(start + length, 9), match["speaker"], file=file, channel=channel)
    return turns


def _channel_numbers(names: set[str]) -> dict[str, int]:
    """Channels are named A and B, or counted from 1 or 0. Diarisers write 1 or 0 throughout, whatever the audio."""
    if names in ({"0"}, {"1"}):
        return {}
    shift = int("0" in names)
    return {name: int(number) + shift for name in names if (number := channel_of(name))}


def _subtitles(path: Path) -> Placed:
    lines = read_text(path).split("\n")
    cues = {number: _CUE_TIMES.fullmatch(line) for number, line in enumerate(lines, 1) if "-->" in line}
    clocks = {number: (match.groups("")[:4], match.groups("")[4:]) for number, match in cues.items() if match}
    counts_ms = _count_milliseconds([clock for pair in clocks.values() for clock in pair])

    def seconds(clock: tuple[str, ...]) -> float:
        hours, minutes, whole, fraction = clock
        decimals = fraction.zfill(3) if counts_ms else fraction
        return round(3600 * float(hours or 0) + 60 * float(minutes) + float(f"{whole}.{decimals}"), 9)

    turns: Placed = {f"line {number}": None for number in cues}
    for number, (start, end) in clocks.items():
        turns[f"line {number}"] = _spoken(seconds(start), seconds(end), " ".join(_cue_lines(lines, number)))
    return _named(turns)


def _count_milliseconds(clocks: list[tuple[str, ...]]) -> bool:
    """Whether `5.80` means 5.080. Older Teams writes each field without leading zeros, the milliseconds too."""
    fractions = [fraction for *_, fraction in clocks]
    if any(re.match(r"0\d", fraction) for fraction in fractions):
        return False
    lacks_padding = any(len(whole) == 1 or (hours and len(minutes) == 1) for hours, minutes, whole, _ in clocks)
    # Decimals that were shortened would have lost the last zero of 5.640 too.
    return lacks_padding or any(re.fullmatch(r"\d\d0", fraction) for fraction in fractions)


def _cue_lines(lines: list[str], first: int) -> Iterator[str]:
    """Yield a cue's text. YouTube begins it with a blank line, which otherwise comes before the next cue's number."""
    following = "".join(lines[first + 1 : first + 3])
    if first < len(lines) and not lines[first].strip() and "-->" not in following and not following.startswith("NOTE"):
        first += 1
    for index in range(first, len(lines)):
        if not lines[index].strip() or "-->" in lines[index]:
            return
        yield lines[index]


def _whisper_tsv(path: Path) -> Placed | None:
    """Return None for any other table. Whisper quotes nothing in its own. The times are left in their unit."""
    header, *lines = read_text(path).split("\n")
    matches = {f"line {number}": _TSV_LINE.fullmatch(line) for number, line in enumerate(lines, 2) if line.strip()}
    if header != "start\tend\ttext" or not all(matches.values()):
        return None
    return _named({at: _spoken(float(row[1]), float(row[2]), row[3] or "") for at, row in matches.items() if row})


def _whisper_json(path: Path) -> Placed | None:
    """Return None for JSON that may be a table."""
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict):
        return None
    if not isinstance(document.get("segments"), list):
        if any(map(meaning_of, document)) and not any(isinstance(value, list) for value in document.values()):
            return None
        raise Refusal(
            f"{path}: this layout of JSON is not read. Those of Whisper and WhisperX are, as in "
            '{"segments": [{"start": 0.5, "end": 2.4}]}, and so are a list of such objects and one on each line. '
            "Or export SRT or VTT."
        )
    turns: Placed = {}
    for number, segment in enumerate(document["segments"], 1):
        try:
            start, end = float(segment["start"]), float(segment["end"])
            turns[f"segment {number}"] = _spoken(start, end, str(segment.get("text") or ""), segment.get("speaker"))
        except (ValueError, LookupError, TypeError, OverflowError):
            turns[f"segment {number}"] = None
    return _named(turns)


def _spoken(start: float, end: float, words: str, speaker: object = None) -> Turn:
    if voices := _VOICE.findall(words):
        speaker = html.unescape(" + ".join(dict.fromkeys(voices)))
    elif prefix := _BRACKETED.match(words := words.strip()):
        speaker, words = prefix[1], words[prefix.end() :]
    name = "" if speaker is None else tidy_name(str(speaker))
    return _said(start, end, name, tidy_name(html.unescape(_MARKUP.sub("", words))))


def _said(start: float, end: float, name: str, words: str) -> Turn:
    return Turn(start, end, name, words, columns={"speaker": name, "text": words})


def _named(turns: Placed) -> Placed:
    """A sentence can contain a colon too, so `Name:` marks a speaker only if at least half of the cues begin so."""
    unnamed = {place: turn for place, turn in turns.items() if turn and not turn.speaker}
    renamed: Placed = {
        place: _said(turn.start, turn.end, prefix[1].strip(), turn.text[prefix.end() :])
        for place, turn in unnamed.items()
        if (prefix := _BEFORE_COLON.match(turn.text))
    }
    return turns | renamed if 2 * len(renamed) >= len(turns) else turns


READERS = {".rttm": _rttm, ".srt": _subtitles, ".vtt": _subtitles, ".tsv": _whisper_tsv, ".json": _whisper_json}
