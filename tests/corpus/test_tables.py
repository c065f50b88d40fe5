"""Tables as people and their tools save them."""

import io
import json
import unicodedata
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from support.listings import cells, complaints, listed, notes, put, skipped
from vocalsift.base.errors import Refusal
from vocalsift.base.spreadsheets import inert
from vocalsift.corpus.table import COLUMNS
from vocalsift.corpus.tables.cells import read_sheet
from vocalsift.corpus.tables.columns import RESERVED

CLEAN = "file,label,speaker,start,end\nsub/a b.wav,angry,007,0.5,1.25\nsub/ü.wav,sad,NA,,\n"
EXPECTED = [("sub/a b.wav", "angry", "007", 0.5, 1.25), ("sub/ü.wav", "sad", "NA", None, None)]
HEADER = CLEAN.partition("\n")[0].split(",")


@pytest.fixture(autouse=True)
def recordings(in_a_new_folder):
    put("sub/a b.wav", "sub/ü.wav")


def read(content, name="t.csv", **settings):
    put(files={name: content})
    return listed(f"c/{name}", **settings)


def rows(found):
    return cells(found, *HEADER)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "\ufeff" + CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25").replace("\n", "\r\n"),
        CLEAN.replace("/", "\\"),
        "My corpus,,,,\nSpeaker,various\n\n" + CLEAN.replace("\nsub/ü", "\n,,,,\nsub/ü") + "\n\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("file,label,speaker,start", "File, Label ,Speaker ID,Start (s)"),
        CLEAN.replace("label", "emotion").replace("angry", "Angry "),
        CLEAN.replace("file", "Datei"),
        CLEAN.replace("0.5,1.25", "0 days 00:00:00.500000,00:01.25"),
        CLEAN.replace("start,end", "tmin,tmax"),
        CLEAN.replace("start,end", "onset,offset"),
        CLEAN.replace("start,end", "offset,duration").replace("1.25", "0.75"),
        CLEAN.replace("start,end", "start,duration").replace("1.25", "0.75"),
        CLEAN.replace("start,end", "start_ms,end_ms").replace("0.5,1.25", "500,1250"),
        CLEAN.replace("start,end", "Begin Time - msec,Duration (s)").replace("0.5,1.25", "500,0.75"),
        *(CLEAN.replace("speaker", name) for name in ("participant", "talker", "subject_id", "spk_id")),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(content):
    assert rows(read(content)) == EXPECTED
    assert rows(listed("c")) == EXPECTED


def test_workbooks_json_lines_and_parquet_read_as_the_clean_table():
    lines = "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in EXPECTED)
    assert rows(read(lines, "t.jsonl")) == EXPECTED
    assert rows(read(pd.DataFrame(EXPECTED, columns=HEADER).to_parquet(), "t.parquet")) == EXPECTED
    assert rows(read(workbook(About=[["Read me"]], Takes=[["Title"], [], HEADER, *EXPECTED]), "t.xlsx")) == EXPECTED


def test_a_workbook_has_sheets_to_choose_and_to_join():
    book = workbook(
        Pilot=[["file", "label"], ["sub/ü.wav", "calm"]],
        Main=[["file", "label", "speaker"], ["sub/ü.wav", "sad", 3]],
        People=[["speaker", "age"], [3.0, 41]],
    )
    with pytest.raises(Refusal, match=r"table: Pilot\n  table: Main$"):
        read(book, "t.xlsx")
    assert cells(listed(table="Main", join=["People"]), "label", "speaker", "age") == [("sad", "3", "41")]


def test_a_cell_merged_over_rows_holds_for_each():
    book = openpyxl.Workbook()
    for row in [["file", "label"], ["sub/a b.wav", "sad"], ["sub/ü.wav"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("c/t.xlsx")
    assert cells(listed(), "label") == [("sad",), ("sad",)]


def test_tables_without_labels_do_not_disturb_a_folder_of_emotions():
    strays = {
        "notes.xlsx": workbook(A=[["x"]], B=[["y"]]),
        "metadata.csv": "file_name,words\nsad/1.wav,hi\n",
        "x.csv": "",
    }
    put("sad/1.wav", "angry/2.wav", files=strays, folder="f")
    assert listed("f").labels == ["angry", "sad"]


def test_a_nemo_manifest_starts_at_its_offset_and_a_lone_duration_cuts_nothing():
    line = {"audio_filepath": "sub/ü.wav", "label": "sad", "duration": 2.5}
    assert cells(read(json.dumps(line | {"offset": 4}), "m.json"), "start", "end") == [(4, 6.5)]
    assert cells(read(json.dumps(line), "m.json"), "start", "end", "duration") == [(None, None, "2.5")]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("offset,x", "'offset' gives a start, but no column"),
        ("Beginn,end", "'end' gives an end"),
        ("speech_start,speech_end", "'speech_start' and 'speech_end' may be meant to cut"),
        ("start_sample,end_sample", "'start_sample'"),
        ("begin,onset", "'begin' and 'onset' could each be the start"),
    ],
)
def test_doubtful_times_are_refused_by_column_and_can_be_ignored(columns, cause):
    with pytest.raises(Refusal, match=cause):
        read(CLEAN.replace("start,end", columns))
    assert set(cells(listed(columns={"start": None}), "start", "end")) == {(None, None)}


def test_all_faulty_rows_are_listed_with_their_numbers():
    put(*(f"{letter}.wav" for letter in "abcdef"))
    text = "Title\nfile,label,speaker,start,end\na.wav,,x,,\n\nb.wav,sad,x,2,1\nc.wav,sad,x,soon,\n"
    text += "d.wav,sad,x,0,5,1,5\ne.wav,sad,,,\nf.wav,sad,x,,\ng.wav,sad,x,,\nf.wav,sa"
    problems = complaints(read(text))
    for part in (
        "row 3: a.wav: the label is empty",
        "row 5: b.wav (2 to 1 s): the end is not after",
        "row 6: c.wav ('soon'): start is not a time",
        "row 7: the row has more cells",
        "row 8: e.wav: the speaker is empty",
        "row 10: g.wav: the file does not exist",
        "row 11: the table ends within this row",
    ):
        assert part in problems


def test_300_rows_with_one_cause_are_one_line():
    [line] = complaints(read("file,label\n" + "".join(f"{n}.wav,sad\n" for n in range(300)))).split("\n")
    assert "300 times: t.csv, row 2: 0.wav; " in line
    assert "295 more" in line
    assert "corpus.audio" in line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "needs a header with a column named file"),
        ("sub/ü.wav,sad\nsub/a b.wav,angry\n", "needs a header"),
        ("file,label\n", "no rows"),
        ("file,emotion,class\nsub/ü.wav,sad,a\n", "'emotion' and 'class'"),
        ("file,label,label\nsub/ü.wav,sad,calm\n", "could each be the label"),
        ("file,label,actor,subject\nsub/ü.wav,sad,a,x\nsub/a b.wav,sad,b,x\n", "could each be the speaker"),
        ("file,Gefühl\nsub/ü.wav,sad\nsub/a b.wav,angry\n", r"columns: \{label: Gefühl\}"),
        ('file,label\na.wav,"sad\nb.wav,sad\n', "row 2: a quotation mark is left open"),
        (b"PK\3\4\0\0", "not a text file"),
    ],
)
def test_an_unreadable_or_ambiguous_table_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("sub/ü.wav,sad,S1,,\nsub/a b.wav,sad,s1,,", "only in case"),
        ("sub/ü.wav,sad,03,0,1\nsub/ü.wav,sad,3,1,2\nsub/ü.wav,sad,3.0,2,3", "'03' and '3' and '3.0'"),
        ('sub/ü.wav,sad,",,\nsub/a b.wav,sad,",,', "left open"),
        ('sub/ü.wav,sad,x,"1,250",', "thousands"),
        ("sub/ü.wav,sad,x,NaN,2", "an end but no start"),
    ],
)
def test_ambiguous_cells_are_named(body, cause):
    assert cause in complaints(read(f"file,label,speaker,start,end\n{body}\n"))


def test_a_text_or_a_fold_typed_in_two_ways_is_one():
    found = read("file,label,text,fold\nsub/ü.wav,sad,It's late.,1\nsub/a b.wav,sad,it’s  late,1.0\n")
    assert set(cells(found, "text", "fold")) == {("It's late.", "1")}
    found = read("file,label,text\nsub/ü.wav,sad,1-12\nsub/a b.wav,sad,11-2\n")
    assert cells(found, "text") == [("1-12",), ("11-2",)]


def test_a_line_break_within_a_cell_is_no_open_quotation():
    found = read('file,label,remark\nsub/ü.wav,sad,"first, second\nthird"\n')
    assert cells(found, "remark") == [("first, second\nthird",)]


def test_every_other_column_is_kept_clear_of_the_corpus_own():
    found = read("file,label,id,Sex,Set,EmoAct,Mic \nsub/ü.wav,sad,007,F,Validation,3,b 1\n")
    assert (
        found.table.iloc[0].to_dict().items()
        >= {
            "own_id": "007",
            "gender": "female",
            "split": "dev",
            "arousal": "3",
            "Mic": "b 1",
        }.items()
    )
    assert set(COLUMNS) <= {*RESERVED, "speaker", "text"}


@pytest.mark.parametrize(
    ("names", "audio"),
    [
        (("sub/a b", "sub/ü"), None),
        (("a b.wav", "ü.wav"), "sub"),
        (("a b", "ü"), "c/sub"),
        (("a b", unicodedata.normalize("NFD", "ü")), None),
        (("C:\\Users\\me\\sub\\a b.wav", "/home/me/sub/ü.wav"), None),
    ],
)
def test_files_are_found_without_their_suffix_or_folder(names, audio):
    put("sub/a b.mp3")
    found = read(f"file,label\n{names[0]},angry\n{names[1]},sad\n", audio=audio)
    assert [path.rpartition("/c/")[2] for (path,) in cells(found, "path")] == ["sub/a b.wav", "sub/ü.wav"]
    assert skipped(found) == [("sub/a b.mp3", "not in t.csv")]


def test_a_namesake_never_stands_in_for_a_missing_file():
    put("here.wav", "other/ü.wav")
    assert "ü.wav: the file does not exist" in complaints(read("file,label\nhere.wav,angry\nü.wav,sad\n"))
    assert "(other/ü.wav, sub/ü.wav): several files" in complaints(read("file,label\nü.wav,sad\n"))


def test_one_table_for_each_split_is_one_corpus_and_other_tables_are_a_choice():
    put(files={"x_train.csv": "file,label\nsub/ü.wav,sad\n", "x_test.csv": "file,label\nsub/a b.wav,angry\n"})
    found = listed()
    assert cells(found, "label", "split") == [("angry", "test"), ("sad", "train")]
    assert len(found.sources) == 2
    put(files={"all.csv": CLEAN})
    with pytest.raises(Refusal, match="several tables"):
        listed()
    assert rows(listed(table="all.csv")) == rows(listed(table="all")) == EXPECTED


def test_an_encoding_that_had_to_be_guessed_is_named():
    assert "windows-1252" in notes(read(CLEAN.encode("cp1252")))
    assert not notes(read(CLEAN))


def test_cells_are_text_as_typed_with_their_rows_numbers():
    put(files={"f.csv": ",file,f0,jitter\n0,a.wav,0120.50,NA\n\n1,b.wav,,1e-3\n"})
    table = read_sheet(Path("c/f.csv")).sound_cells()
    assert table.loc[:, "file":].to_dict("split") == {
        "index": [2, 4],
        "columns": ["file", "f0", "jitter"],
        "data": [["a.wav", "0120.50", "NA"], ["b.wav", "", "1e-3"]],
    }


def study(header, *columns):
    """Read a table with these columns, and a recording for each row."""
    files = [f"{number}.wav" for number in range(len(columns[0]))]
    put(
        *files,
        folder="s",
        files={
            "t.csv": pd.DataFrame(zip(files, *columns, strict=True)).to_csv(
                header=["file", *header.split(",")], index=False
            )
        },
    )
    return "s/t.csv"


@pytest.mark.parametrize("name", ["person", "Patient ID", "pid", "user", "child", "caller"])
def test_other_words_for_people_name_the_speaker(name):
    assert cells(listed(study(f"label,{name}", "xyxyxy", "aabbcc")), "speaker") == [(one,) for one in "aabbcc"]


def test_any_other_column_that_could_be_the_speaker_is_offered():
    found = listed(study("label,Sprecherin,patient", "xyxyxy", "aabbcc", "yyynnn"))
    assert set(cells(found, "speaker")) == {("",)}
    assert "`columns: {speaker: Sprecherin}`" in notes(found)


@pytest.mark.parametrize(
    ("ratings", "missing"),
    [
        ("1 7 4 -99", "-99"),
        ("1 7 4 -9.0", "-9.0"),
        ("1 7 4 99", "99"),
        ("-0.5 0.5 0 -999", "-999"),
        ("0 100 50 -99", "-99"),
        ("1 7 4 #DIV/0!", "#div/0!"),
        ("1 7 4 .", "."),
        ("5 60 40 99", None),
        ("20 24 30 66", None),
        ("-12 3 8 -9", None),
    ],
)
def test_a_code_for_a_missing_rating_is_left_out_and_named(ratings, missing):
    found = listed(study("stress", ratings.split()), target="stress")
    assert len(cells(found, "stress")) == (3 if missing else 4)
    assert [(skip.file, skip.detail) for skip in found.skipped] == ([("3.wav", missing)] if missing else [])


def test_missing_values_are_no_labels_and_spreadsheet_errors_no_speakers():
    table = study(
        "label,speaker", ["none", "high", "#N/A", "NA", "-99", "high"], [*["NA", "-99", "a", "a", "a", "#NULL!"]]
    )
    found = listed(table)
    assert cells(found, "label", "speaker") == [("none", "NA"), ("high", "-99")]
    assert [file for file, _ in skipped(found)] == ["2.wav", "3.wav", "4.wav", "5.wav"]
    assert listed(table, labels=["na", "high"]).present == {"na", "high"}


@pytest.mark.parametrize("error", ["#NV", "#WERT!", "#¿NOMBRE?", "#Н/Д", "#SPILL!", "Err:502"])
def test_a_spreadsheets_error_is_missing_in_any_language(error):
    found = listed(study("label,speaker", ["#calm", "high", error, "high"], ["#1", "#2", "#1", error]))
    assert cells(found, "label", "speaker") == [("#calm", "#1"), ("high", "#2")]


def test_a_survey_export_has_further_rows_of_headings():
    lines = ["StartDate,EndDate,file,emotion", "Start Date,End Date,Your recording,How did you feel?"]
    ids = ",".join(['"{""ImportId"":""QID1""}"'] * 4)
    answers = ["2024-03-01 10:00,2024-03-01 10:03,sub/ü.wav,sad", ""]
    for rows_ in (lines + answers, [*lines, ids, *answers]):
        assert cells(read("\n".join(rows_)), "file", "label", "start") == [("sub/ü.wav", "sad", None)]


def test_one_table_for_each_participant_is_one_corpus():
    put(
        files={
            "p1.csv": "file,label\nC:\\sub\\ü.wav,sad\n",
            "p2.csv": "file,label\nC:\\sub\\a b.wav,angry\n",
        }
    )
    for settings in ({}, {"table": "p*.csv"}):
        found = listed(columns={"speaker": "table"}, **settings)
        assert cells(found, "label", "speaker") == [("sad", "p1"), ("angry", "p2")]
    put(files={"p2.csv": "file,label\nsub/ü.wav,angry\n", "p1.csv": "file,label\nsub/ü.wav,sad\n"})
    with pytest.raises(Refusal, match="several tables"):
        listed()


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_laid_out():
    book = openpyxl.Workbook()
    for row in [["file", "label"], ["sub/ü.wav", "sad"]]:
        book.active.append(row)
    book.active["Z1048576"].number_format = "0.0"
    book.save("c/t.xlsx")
    assert cells(listed(), "label") == [("sad",)]
    book.active["Z1048576"] = " "
    book.save("c/t.xlsx")
    with pytest.raises(Refusal, match="reaches row 1048576 and column 26"):
        listed("c/t.xlsx")


def test_an_open_document_with_one_far_cell_is_refused_too():
    def row(*texts, before=""):
        filled = (
            f'<table:table-cell office:value-type="string"><text:p>{t}</text:p></table:table-cell>' for t in texts
        )
        return f"<table:table-row>{before}{''.join(filled)}</table:table-row>"

    def save(last_row):
        with zipfile.ZipFile("c/t.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            rows_ = row("file", "label") + row("sub/ü.wav", "sad") + empty_rows + last_row
            archive.writestr("content.xml", f'<table:table table:name="A">{rows_}</table:table>')

    empty_cells = '<table:table-cell table:number-columns-repeated="25"/>'
    empty_rows = f'<table:table-row table:number-rows-repeated="1048573">{empty_cells}</table:table-row>'
    save("")
    assert cells(listed("c/t.ods"), "label") == [("sad",)]
    save(row(" ", before=empty_cells))
    with pytest.raises(Refusal, match="reaches row 1048576 and column 26"):
        listed("c/t.ods")


def test_a_column_of_channels_is_honoured_only_if_it_holds_channels():
    assert cells(listed(study("label,Channel", "xyx", ["2.0", "left", ""])), "channel") == [("2",), ("1",), ("",)]
    assert "channel" not in listed(study("label,channel", "xy", ["phone", "studio"])).table
    assert "row 2: 0.wav (0): the channel is not a number counted from 1" in complaints(
        listed(study("label,channel", "xy", "01"))
    )


@pytest.mark.parametrize("cell", ["-1,5", "+0,25", "-,5", "-1,5E-03", "-1.234,5", "-1 234,5", "-12,5 %"])
def test_a_number_with_a_decimal_comma_stays_a_number_in_a_csv_and_a_sum_does_not(cell):
    assert (inert(cell), inert(f"{cell}+A1")) == (cell, f"'{cell}+A1")
