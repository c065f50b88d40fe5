import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.running import COMMAND, build, configure

# A script that starts a one-node Slurm around the command that it is given.
WITH_SLURM = os.environ.get("VOCALSIFT_WITH_SLURM", "")


@pytest.mark.skipif(
    not Path(WITH_SLURM).is_file() or not find_spec("snakemake_executor_plugin_slurm"), reason="needs Slurm"
)
def test_table_6_through_slurm_equals_the_local_one(tmp_path, monkeypatch):
    build("tables/table6.json")
    expected = Path("tables/table6.csv").read_bytes()
    (tmp_path / "cluster").mkdir()
    monkeypatch.chdir(tmp_path / "cluster")
    configure()
    monkeypatch.delenv("OMP_NUM_THREADS")  # nproc obeys it, and the node would get one core
    command = [WITH_SLURM, *COMMAND, "run", "tables/table6.csv", "--profile", "slurm"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("has been submitted with SLURM jobid") == 6
    assert Path("tables/table6.csv").read_bytes() == expected
