"""A listing is changed in place, so a copy of it must share nothing."""

from support.listings import listed, put


def test_changing_a_copy_leaves_the_listing_as_it_was():
    put("angry/a.wav", "angry/b.wav", "sad/c.wav")
    found = listed()
    before = found.digest
    copy = found.keeping([True, True, True])
    copy.change("label", str.upper)
    copy.add_cells({"Age": ["20", "30", "40"]}, {})
    copy.skip([True, False, False], "it is the first")
    copy.fault([True, False], "it is the second")
    copy.drop_faulty()
    copy.note("Only one is left.")
    assert list(copy["label"]) == ["SAD"]
    assert [skip.file for skip in copy.skipped] == ["angry/a.wav"]
    assert [problem.place for problem in copy.problems] == ["angry/b.wav"]
    assert found.digest == before != copy.digest
