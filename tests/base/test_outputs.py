import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocalsift import Refusal
from vocalsift.base.outputs import Outputs, claim

TABLE = Path("tables/a.csv")


@given(st.lists(st.tuples(st.sampled_from(["write", "edit", "fail", "forget"]), st.binary(max_size=1)), max_size=8))
def test_whatever_happens_no_text_of_the_users_is_lost_and_none_of_ours_is_hoarded(tmp_path_factory, events):
    folder = tmp_path_factory.mktemp("outputs")
    outputs, path, owed, pending = Outputs(folder, lambda message: None), folder / "a.csv", [], None
    for event, content in events:
        if event == "edit":
            path.write_bytes(pending := b"user" + content)
        elif event == "write":
            outputs.write(path, content)
            owed += [pending] if pending else []
            pending = None
        elif event == "fail":
            before = path.exists() and path.read_bytes()
            with contextlib.suppress(OSError), outputs.writing(path) as temporary:
                temporary.write_bytes(b"half")
                raise OSError
            assert (path.exists() and path.read_bytes()) == before
    assert sorted(file.read_bytes() for file in folder.glob("a.csv.bak*")) == sorted(owed)


def test_a_file_is_current_only_under_its_key_and_unedited():
    notices = []
    outputs = Outputs(Path(), notices.append)
    outputs.write(TABLE, b"1", "first")
    assert (outputs.is_current(TABLE, "first"), outputs.is_current(TABLE, "second")) == (True, False)
    TABLE.write_bytes(b"2")
    assert not outputs.is_current(TABLE, "first")
    outputs.write(TABLE, b"3", "first")
    assert notices == ["tables/a.csv was your own or edited, so it is kept as tables/a.csv.bak."]


def test_a_kill_between_the_receipt_and_the_file_leaves_the_old_file_ours_but_not_current(monkeypatch):
    outputs, replace = Outputs(Path(), print), Path.replace
    outputs.write(TABLE, b"old", "first")
    monkeypatch.setattr(Path, "replace", lambda own, target: 1 / 0 if target == TABLE else replace(own, target))
    with pytest.raises(ZeroDivisionError):
        outputs.write(TABLE, b"new", "second")
    assert outputs.is_ours(TABLE)
    assert not outputs.is_current(TABLE, "second")


def test_a_link_is_set_aside_and_what_it_leads_to_is_untouched():
    Path("thesis.csv").write_text("mine")
    Path("out.csv").symlink_to("thesis.csv")
    with pytest.raises(Refusal, match="is an input"):
        claim(Path("out.csv"), [Path("thesis.csv")], force=False, announce=print)
    claim(Path("out.csv"), [], force=True, announce=print).write(Path("out.csv"), b"new")
    assert [Path(name).read_text() for name in ("thesis.csv", "out.csv.bak", "out.csv")] == ["mine", "mine", "new"]
