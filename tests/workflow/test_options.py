"""What `vocalsift run` passes to Snakemake, and what it leaves to the user and to a cluster's plugin."""

from importlib.util import find_spec
from pathlib import Path

import pytest
import yte

from support.running import ROOT, vocalsift
from vocalsift.base import parallel
from vocalsift.cli import run


def defaults_for(*words):
    return run._defaults(run._options(list(words)), list(words))


def test_a_local_run_takes_as_many_cores_as_the_quota_allows(monkeypatch):
    monkeypatch.setattr(parallel, "cpu_quotas", lambda root: [1])
    assert "--cores=1" in defaults_for("report.html")


@pytest.mark.parametrize("words", ["--profile slurm", "--profile=mine", "--executor slurm", "-e slurm -j 4"])
@pytest.mark.parametrize("in_a_clone", [False, True])
def test_the_submitting_machines_cores_do_not_limit_a_clusters_jobs(monkeypatch, words, in_a_clone):
    if in_a_clone:
        monkeypatch.chdir(ROOT)
    defaults = defaults_for(*words.split())
    assert "--workflow-profile=none" in defaults
    assert not [word for word in defaults if "cores" in word]


@pytest.mark.parametrize(("sacct_status", "expected"), [(0, {}), (1, {"slurm-status-command": "squeue"})])
def test_the_slurm_profile_leaves_the_polling_to_the_plugin_where_there_is_accounting(
    monkeypatch, sacct_status, expected
):
    Path("sacct").write_text(f"#!/bin/sh\nexit {sacct_status}\n")
    Path("sacct").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    profile = yte.process_yaml((ROOT / "profiles/slurm/config.yaml").read_text())
    assert {key: value for key, value in profile.items() if "status" in key or "cores" in key} == expected


def test_a_users_own_profile_is_left_to_decide():
    Path("profiles/default").mkdir(parents=True)
    assert not set(run.DEFAULTS) & set(defaults_for())


def test_a_wrong_option_is_one_line():
    [line] = vocalsift("run", "--cors", "2", ok=False).stderr.splitlines()
    assert "--cors" in line


def test_the_modules_that_the_server_loads_ahead_exist():
    assert [name for name in run.FIRST_NEEDED if not find_spec(name)] == []


def test_the_server_starts_early_only_where_there_is_certainly_work_and_a_spare_core(monkeypatch):
    started = []
    monkeypatch.setattr("vocalsift.pipeline.server.start_server", lambda *modules: started.append(modules))

    def starts_early(cores, *words):
        started.clear()
        monkeypatch.setattr(run, "available_cores", lambda: cores)
        run._prepare_for_a_first_run(run._options(list(words)))
        return bool(started)

    assert [starts_early(2), starts_early(1), starts_early(2, "-s", "own.smk")] == [True, False, False]
    Path("results").mkdir()
    assert [starts_early(2), starts_early(2, "-d", "other")] == [False, True]
