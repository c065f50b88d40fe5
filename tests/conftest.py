import atexit
import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from vocalsift.base.threads import use_one_blas_thread

use_one_blas_thread()
# A command that runs in this process freezes its objects, and soxr would report those of earlier tests as leaks.
atexit.register(gc.unfreeze)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# Hypothesis also draws constants that it finds in whichever of our modules are imported, so its examples would change
# with unrelated edits and with the order of the tests. It has no setting for that. test_seeding.py checks this patch.
providers._get_local_constants = Constants


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture(scope="session")
def corpora():
    """The folder that holds emodb4, ravdess12 and susas-actual-paths.txt."""
    folder = os.environ.get("VOCALSIFT_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("VOCALSIFT_CORPORA does not name a folder of real speech")
    return Path(folder)
