import os
from pathlib import Path

import pytest

from vocalsift.base.files import atomic, signature
from vocalsift.base.parallel import Workers
from vocalsift.base.spreadsheets import inert


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing():
    Path("table.csv").write_text("old")
    with pytest.raises(OSError, match="full"), atomic("table.csv") as temporary:
        temporary.write_text("half")
        raise OSError("full")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("table.csv", "old")]


def test_a_signature_sees_a_replacement_of_the_same_size_and_date():
    for name in "ab":
        Path(name).write_text(name)
        os.utime(name, (1, 1))
    before = signature("a")
    Path("b").replace("a")
    assert signature("a") != before


def test_threads_keep_the_order():
    assert list(Workers(2).map(lambda n: n * n, range(50), "squares")) == [n * n for n in range(50)]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\tx", " =1"])
def test_formulas_are_escaped(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5", "+2", "-", "007", "a=b", "<b>", "../x", "NA", ""])
def test_other_text_is_not(text):
    assert inert(text) == text
