"""The turns of a conversation, from every kind of file that holds them."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest
from pympi.Elan import Eaf

from support.encoding import textgrid
from vocalsift.base.errors import Refusal
from vocalsift.corpus.turns.matching import match_turns
from vocalsift.corpus.turns.reading import read_turn_file

PEOPLE = [(0.25, 2.5, "Ann"), (2.5, 5, "Bob")]
PRAAT_FORMS = ["Save as text file", "Save as short text file", "Save as chronological text file"]


def saved(name, text):
    Path(name).write_text(text)
    return Path(name)


def spoken(path, tier=None, recording=None):
    return [(turn.start, turn.end, turn.name) for turn in read_turn_file(path, tier, recording).turns]


def matched(path, seconds):
    """Return the turns in a recording of that length, and the notes."""
    with patch("vocalsift.corpus.turns.matching.seconds_of", return_value=seconds):
        found = match_turns([path], ["talk.wav"])
    return [turn[:4] for turn in found.turns["talk.wav"]], " ".join(found.notes)


def rttm(*lines):
    return saved("t.rttm", "".join(f"SPEAKER {line}\n" for line in lines))


SEGMENTS = [
    {"start": start, "end": end, "speaker": name, "text": " Go & see", "words": []} for start, end, name in PEOPLE
]
SAME_TURNS = {
    "t.csv": "Speaker;Start (ms);Duration (ms)\nAnn;250;2250\nBob;2500;2500\n",
    "t.tsv": "start\tend\tspeaker\n0.25\t2.5\tAnn\n2.5\t5\tBob\n",
    "t.rttm": ";; made\nSPEAKER talk 1 2.5 2.5 <NA> <NA> Bob <NA> <NA>\nSPEAKER\ttalk 1 0.25 2.25 <NA> <NA> Ann\n",
    "t.txt": "0,25\t2,5\tAnn\n2.5\t5\tBob\n",
    "t.srt": "1\n00:00:00,250 --> 00:00:02,500\n[Ann]: Go &\nsee\n\n2\n00:00:02,500 --> 00:00:05,000\n[Bob]: Go & see",
    "t.vtt": "WEBVTT\n\nNOTE made\n\n00:00.250 --> 00:02.500 line:0\n<v Ann>Go &amp; <u>see</u></v>\n\n"
    "second\n00:02.500 --> 00:00:05.000\n[Bob]: Go & see\n",
    "t.json": json.dumps({"segments": SEGMENTS, "language": "en"}, indent=2),
    "rows.json": json.dumps(SEGMENTS),
}


@pytest.mark.parametrize("name", SAME_TURNS)
def test_turns_are_the_same_from_every_kind_of_file(name):
    assert spoken(saved(name, SAME_TURNS[name])) == PEOPLE


@pytest.mark.parametrize("name", ["t.srt", "t.vtt", "t.json"])
def test_a_transcript_gives_the_words_without_their_markup(name):
    turn = read_turn_file(saved(name, SAME_TURNS[name])).turns[0]
    assert turn.columns == {"speaker": "Ann", "text": "Go & see"}


def test_whispers_table_is_in_milliseconds_and_one_in_whole_seconds_is_not():
    turns, notes = matched(saved("t.tsv", 'start\tend\ttext\n500\t2378\t"Go, he said\n2878\t4614\tNo\n'), 5)
    assert turns == [(0.5, 2.378, "", '"Go, he said'), (2.878, 4.614, "", "No")]
    assert "milliseconds" in notes
    assert matched(saved("edited.csv", "Who;Start;End;Text\nAnn;500;2378;Go\n"), 5)[0] == [(0.5, 2.378, "", "Go")]
    for table in (
        "start,end,phase\n0,300,rest\n",
        "start,end,text\n0,300,rest\n",
        "start (s),end (s),text\n0,300,a\n",
        "start,end,text\n0:00,5:00,a\n",
    ):
        assert matched(saved("t.csv", table), 600)[0][0][:2] == (0, 300)
    assert matched(saved("t.tsv", "start\tend\ttext\n500\t504\tGo\n"), 600) == ([(500, 504, "", "Go")], "")


def test_whisper_may_pass_the_end_of_a_short_recording_by_most_of_its_window():
    turns, notes = matched(saved("t.tsv", "start\tend\ttext\n0\t3000\tGo\n3000\t29980\tThanks\n"), 5)
    assert [turn[:2] for turn in turns] == [(0, 3), (3, 5)]
    assert "Cut 1 turn of t.tsv at the end of talk.wav at 5.00 s" in notes


@pytest.mark.parametrize(
    ("times", "meant"),
    [
        (["0:0:0.0 --> 0:0:3.250", "0:0:5.80 --> 0:0:5.640"], [(0, 3.25), (5.08, 5.64)]),
        (["0:1:10.5 --> 1:10:11.70"], [(70.005, 4211.07)]),
        (["00:00:05.80 --> 00:00:05.640"], [(5.08, 5.64)]),
        (["0:00:05.80 --> 0:00:06.25"], [(5.8, 6.25)]),
        (["00:05.5 --> 00:06.125"], [(5.5, 6.125)]),
        (["0:0:1.05 --> 0:0:5.80"], [(1.05, 5.8)]),
    ],
)
def test_fields_without_leading_zeros_count_milliseconds_and_short_decimals_do_not(times, meant):
    cues = "".join(f"{line}\n<v Ann Lee>Yes.</v>\n\n" for line in times)
    assert spoken(saved("t.vtt", f"WEBVTT\n\n{cues}")) == [(*pair, "Ann Lee") for pair in meant]


def cues(*texts):
    blocks = (f"{n + 1}\n00:00:0{n}.000 --> 00:00:0{n}.500\n{text}\n\n" for n, text in enumerate(texts))
    return [turn[2:4] for turn in read_turn_file(saved("t.vtt", "WEBVTT\n\n" + "".join(blocks))).turns]


def test_names_before_colons_are_speakers_unless_few_cues_have_one():
    assert cues("Dr. Lee, Ann (she/her): At 10:30: go", "Hm.", "p01: No", "李明：好") == [
        ("Dr. Lee, Ann (she/her)", "At 10:30: go"),
        ("", "Hm."),
        ("p01", "No"),
        ("李明", "好"),
    ]
    assert cues("He said: go", "At 10:30", "No") == [("", "He said: go"), ("", "At 10:30"), ("", "No")]


def test_a_voice_tag_may_be_escaped_and_a_cue_of_two_voices_is_neithers():
    assert cues("<v Ren&#233;e>So: go\non</v>", "<v Ann>Go</v>\n<v Bob>No</v>") == [
        ("Renée", "So: go on"),
        ("Ann + Bob", "Go No"),
    ]


def test_a_cue_may_begin_with_a_blank_line_or_be_empty():
    assert cues(" \nkids<00:00:01.500><c> talk</c>", "", "so\n ") == [("", "kids talk"), ("", ""), ("", "so")]
    bare = "1\n00:00:01,000 --> 00:00:02,000\n\n2\n00:00:03,000 --> 00:00:04,000\nGo\n"
    assert spoken(saved("t.srt", bare)) == [(1, 2, ""), (3, 4, "Go")]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("t.srt", "1\n00:00:01,000 --> soon\nOh\n\n2\n00:00:02,000 --> 00:00:03,000\nGo\n", "line 2"),
        ("t.srt", "1\n00:00:01,000 --> 00:00:00,500\nOh\n\n2\n00:00:02,000 --> 00:00:03,000\nGo\n", "line 2"),
        ("t.rttm", "SPEAKER talk 1 0.25\nSPEAKER talk 1 2 1 <NA> <NA> Go\n", "line 1"),
        ("t.rttm", "SPEAKER talk 1 2 -1 <NA> <NA> Oh\nSPEAKER talk 1 2 1 <NA> <NA> Go\n", "line 1"),
        ("t.json", '{"segments": [{"start": 1, "end": null}, {"start": 2, "end": 3, "text": "Go"}]}', "segment 1"),
        ("t.json", '{"segments": [{"start": 1, "end": NaN}, {"start": 2, "end": 3, "text": "Go"}]}', "segment 1"),
        ("t.tsv", "start\tend\ttext\n2\t1\tOh\n2\t3\tGo\n", "line 2"),
        ("t.csv", "start,end,text\n2,1,Oh\n2,3,Go\n", "row 2"),
    ],
)
def test_one_bad_cue_is_left_out_and_named(name, text, place):
    assert spoken(saved(name, text)) == [(2, 3, "Go")]
    (note,) = read_turn_file(name).notes
    assert note.startswith(f"Left out 1 turn of {name}")
    assert note.endswith(f"{place}.")


def test_a_table_keeps_its_channel_and_its_other_columns():
    (turn,) = read_turn_file(saved("t.csv", "File,Channel,start,end,Phase,id\na.wav,2,1,2,rest,007\n")).turns
    assert (turn.file, turn.channel, turn.columns) == ("a.wav", 2, {"Phase": "rest", "id": "007"})


@pytest.mark.parametrize("file", ["my talk", "talk 2", "take 1 2 3", "2024"])
@pytest.mark.parametrize("speaker", ["spk0", "Speaker 1", "7"])
@pytest.mark.parametrize("ending", ["", " <NA>", " <NA> <NA>", " 0.93 <NA>", " 1 <NA>", " 1", " 1 0"])
def test_names_in_an_rttm_may_hold_spaces_and_numbers(file, speaker, ending):
    (turn,) = read_turn_file(rttm(f"{file} 1 0.500 1.878 <NA> <NA> {speaker}{ending}")).turns
    assert (turn.file, turn.start, turn.end, turn.speaker) == (file, 0.5, 2.378, speaker)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("12", [1, 2]), ("01", [1, 2]), ("AB", [1, 2]), ("22", [2, 2]), ("11", [None, None]), ("00", [None, None])],
)
def test_an_rttm_gives_channels_unless_it_has_only_a_diarisers_default(written, meant):
    path = rttm(*(f"call {channel} {start} 1 <NA> <NA> x" for start, channel in enumerate(written)))
    assert [turn.channel for turn in read_turn_file(path).turns] == meant


def test_one_odd_turn_costs_the_others_nothing():
    found = read_turn_file(rttm(*(f"talk 1 {times} <NA> <NA> Ann" for times in ("-0.01 0.41", "1 0.000", "2 1"))))
    assert [turn[:2] for turn in found.turns] == [(0, 0.4), (2, 3)]
    assert [note.rpartition(": ")[2] for note in found.notes] == ["line 2.", "line 1."]


def test_nor_does_one_in_a_table():
    found = read_turn_file(saved("t.csv", "start,end\n-0.01,0.4\n1,1\n2,3\n"))
    assert ([turn[:2] for turn in found.turns], len(found.notes)) == ([(0, 0.4), (2, 3)], 2)


def test_turns_find_their_recording():
    table = "file,start,end\nday1/a.wav,0,1\nday2/a.wav,1,2\nb.take.1,2,3\n/elsewhere/c.flac,3,4\n"
    recordings = [Path(name) for name in ("day2/a.wav", "x/b.take.1.ogg", "c.wav", "day3/a.wav")]
    found = match_turns([saved("t.csv", table)], recordings)
    assert [[turn.start for turn in found.turns.get(path, [])] for path in recordings] == [[1], [2], [3], []]
    with pytest.raises(Refusal, match="does not say which file each turn is in"):
        match_turns([saved("t.csv", SAME_TURNS["t.csv"])], recordings)


def test_turns_are_not_lent_to_a_namesake_in_another_folder():
    found = match_turns([saved("t.csv", "file,start,end\nday1/a.wav,0,1\n")], ["day1/a.wav", "day2/a.wav"])
    assert list(found.turns) == ["day1/a.wav"]


def test_a_tier_named_participant_beside_another_persons_is_a_speaker():
    path = textgrid("t.TextGrid", Ellie=[(0.25, 2, "How was it?")], participant=[(2.5, 5, "Bad")])
    assert spoken(path) == [(0.25, 2, "Ellie"), (2.5, 5, "participant")]
    assert spoken(textgrid("t.TextGrid", participant=PEOPLE, emotion=[(1, 2, "sad")])) == PEOPLE


@pytest.mark.parametrize("command", PRAAT_FORMS)
def test_a_textgrid_gives_turns_from_a_tier_of_speakers_or_from_a_tier_for_each(command):
    moods = [(6.25e-05, 2, 'a "b" ! 3 c'), (3, 4.25, "colère")]
    one = textgrid("one.TextGrid", command, speaker=PEOPLE, emotion=moods)
    each = textgrid("each.TextGrid", command, Ann=[(0.25, 2.5, "hello")], Bob=[(2.5, 5, "bye")])
    assert spoken(one) == spoken(each) == PEOPLE
    assert spoken(one, "emotion") == moods


@pytest.mark.parametrize("command", PRAAT_FORMS)
def test_a_textgrid_that_starts_before_the_recording_is_read_from_0(command):
    assert spoken(textgrid("t.TextGrid", command, shift=-1.5, who=PEOPLE)) == [(0, 1, "Ann"), (1, 3.5, "Bob")]


def test_a_textgrid_may_have_comments_and_several_values_on_a_line():
    text = '"ooTextFile" "TextGrid"\n0 5 ! all 5 "s\n<exists> 1\n"IntervalTier" "x" 0 5\n1\n0.5 2.378 "angry" ! take 1'
    assert spoken(saved("t.TextGrid", text)) == [(0.5, 2.378, "angry")]


def test_a_binary_textgrid_is_refused_as_such():
    with pytest.raises(Refusal, match=r"binary TextGrid.*Save as text file"):
        spoken(textgrid("t.TextGrid", "Save as binary file", who=PEOPLE))


@pytest.mark.parametrize("command", PRAAT_FORMS[:2])
def test_a_textgrid_that_is_cut_after_any_line_is_refused(command):
    lines = textgrid("t.TextGrid", command, Ann=PEOPLE[:1], Bob=PEOPLE[1:]).read_text().splitlines()
    for count in range(len(lines)):
        with pytest.raises(Refusal, match=r"cut short|no turns"):
            matched(saved("t.TextGrid", "\n".join(lines[:count])), 6)


def test_words_and_phones_are_not_taken_for_speakers():
    tiers = {
        "A - words": [(0.5, 2, "go")],
        "A - phones": [(0.5, 0.75, "g"), (0.75, 2, "o")],
        "B - words": [(3, 4, "oh")],
        "B - phones": [(3, 4, "o")],
    }
    path = textgrid("t.TextGrid", **tiers)
    with pytest.raises(Refusal, match=r"'A - words', 'A - phones'.*--tier"):
        spoken(path)
    assert spoken(path, "* - words") == [(0.5, 2, "A"), (3, 4, "B")]


def test_elan_gives_the_offset_of_the_recording_that_is_meant():
    document = Eaf()
    document.add_linked_file("file:///study/my%20camera.mp4", mimetype="video/mp4", time_origin=2400)
    document.add_linked_file("file:///study/sound.wav", mimetype="audio/x-wav")
    document.add_annotation("default", 500, 2378, "angry")
    document.to_file("talk.eaf")
    assert spoken("talk.eaf") == spoken("talk.eaf", recording=Path("sound.flac")) == [(0.5, 2.378, "angry")]
    assert spoken("talk.eaf", recording=Path("my camera.mp4")) == [(2.9, 4.778, "angry")]


def test_elans_subdivisions_without_times_share_their_parents_evenly():
    document = Eaf()
    document.add_annotation("default", 1000, 4000, "all")
    document.add_linguistic_type("timed", "Time_Subdivision")
    document.add_linguistic_type("symbolic", "Symbolic_Subdivision", timealignable=False)
    document.add_tier("parts", "timed", parent="default")
    document.add_tier("halves", "symbolic", parent="default")
    for start, end, text in [(1000, 1500, "one"), (1500, 1600, "two"), (1600, 4000, "three")]:
        document.add_annotation("parts", start, end, text)
    for text in "ab":
        document.add_ref_annotation("halves", "default", 1001, text)
    document.timeslots = {slot: None if ms == 1600 else ms for slot, ms in document.timeslots.items()}
    document.to_file("t.eaf")
    assert spoken("t.eaf", "parts") == [(1, 1.5, "one"), (1.5, 2.75, "two"), (2.75, 4, "three")]
    assert spoken("t.eaf", "halves") == [(1, 2.5, "a"), (2.5, 4, "b")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "speaker,when\nAnn,1\n", "needs the columns start and end"),
        ("t.csv", "start,end\n1,\n3,soon\n", r"(?s)row 2: the turn lacks.*row 3"),
        ("t.csv", "start,end,channel\n1,2,0\n", "row 2.*the channel is not a number from 1"),
        ("t.rttm", "SPEAKER talk 1 0.25\n", "times of its turns cannot be read: line 1"),
        ("t.rttm", "SPEAKER talk 1 2 -1 <NA> <NA> Ann\n", "holds no turns.*not after the start: line 1"),
        ("t.rttm", "", "holds no turns"),
        ("t.srt", "1\n00:00:01,000 --> soon\nGo\n", "cannot be read: line 2"),
        ("t.srt", "1\n00:01:00,000 --> 00:01:02,000\nGo\n", "far past the end of talk.wav.*another recording"),
        ("t.csv", "start,end\n0,240\n240,480\n", "far past the end.*start_ms"),
        ("t.json", '{"text": "", "segments": [], "language": "en"}', "holds no turns"),
        ("t.tsv", "start\tend\ttext\n", "holds no turns"),
        ("t.json", '{\n"transcription": [{"offsets": {"from": 900, "to": 3000}}]\n}', "layout.*Whisper and WhisperX"),
        ("t.TextGrid", "hello", "damaged"),
        ("t.eaf", "<a>", "not an ELAN file"),
        ("t.eaf", "<a/>", "not an ELAN file"),
    ],
)
def test_faulty_turns_are_refused(name, text, cause):
    with pytest.raises(Refusal, match=cause):
        matched(saved(name, text), 12)
