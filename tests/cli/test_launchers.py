"""Hydra's launchers end in the same tables as the fused run."""

import os
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from numpy.testing import assert_allclose
from support import QUICK, ROOT

import regexp
from regexp import launchers, queues

SWEEP = f"cv -m {QUICK} cv.points=3 resample=none dtype=float64 penalty=l1,l2"
LOOPBACK_RAY = [
    f"+hydra.launcher.ray.init.{setting}"
    for setting in ("num_cpus=2", "include_dashboard=false", "_node_ip_address=127.0.0.1")
]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps Ray on the loopback.


@pytest.mark.parametrize(
    ("plugin", "words"),
    [
        ("joblib", ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]),
        ("ray", ["hydra/launcher=ray", *LOOPBACK_RAY]),
    ],
)
def test_a_launcher_gives_the_fused_runs_results(run, plugin, words):
    pytest.importorskip(f"hydra_plugins.hydra_{plugin}_launcher")
    fused, launched = run(SWEEP), run(SWEEP, *words)
    assert list(launched.results) == list(fused.results) and launched.tables == fused.tables
    assert_allclose(
        launched.results[["alpha", "cv_loss", "holdout_loss"]],
        fused.results[["alpha", "cv_loss", "holdout_loss"]],
    )
    assert launched.chosen_id() == fused.chosen_id()
    assert launched.to_module() is not None
    assert {job["workers"] for job in launched.jobs.values()} <= {max(1, os.cpu_count() // 2), 1}


FRAGILE = (
    "train -m steps=20 resample=none model=module model._target_=user_code.Fragile "
    "model.args.fate=dies,lives"
)


def test_a_job_that_dies_under_submitit_costs_no_other(run, monkeypatch):
    submitit = pytest.importorskip("submitit")
    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 0)
    done = run(FRAGILE, "hydra/launcher=submitit_local")
    assert list(done.results["status"]) == ["failed", "ok"]
    assert list(done.results["model.args.fate"]) == ["dies", "lives"]


@pytest.mark.skipif(sys.platform == "win32", reason="Slurm's scripts are for bash")
def test_jobs_that_slurm_has_queued_behind_a_dead_one_are_waited_for(run, monkeypatch):
    submitit = pytest.importorskip("submitit")
    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 0)
    monkeypatch.setattr(queues, "GRACE_SECONDS", 0)
    Path("bin").mkdir()
    for name in ("sbatch", "srun", "sacct"):
        words = [sys.executable, str(Path(__file__).with_name("one_slot_slurm.py")), name]
        Path("bin", name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    done = run(FRAGILE, "hydra/launcher=submitit_slurm")
    assert list(done.results["status"]) == ["failed", "ok"]


def test_a_launcher_is_given_only_the_missing_jobs_of_any_sweep(run):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    Path("mine.yaml").write_text("steps: 5\nresample: none\nsweep:\n  command: [train, spectrum]")
    first = run("train experiment=mine.yaml model=linear seed=0 out=grown")
    words = "hydra/launcher=joblib hydra.launcher.n_jobs=1"
    grown = run(f"train -m experiment=mine.yaml model=linear seed=0,1 out=grown {words}")
    assert sorted(path.name for path in Path("grown/jobs").glob("[0-9]")) == ["2", "3"]
    assert grown.manifest["status"] == "complete"
    assert list(grown.results["command"]) == 2 * list(first.results["command"])
    assert list(grown.results.drop_duplicates("job")["seed"]) == [0, 0, 1, 1]


SEARCH = (
    "cv -m steps=30 alpha=[1e-3,0.1] resample=none report=false baselines=[] workers=1 "
    "hydra/sweeper=optuna model.hidden=int(interval(2,30)) out=search"
)


def search_until(cli, monkeypatch, n_trials, stop_at=None, error=None):
    """The exit status, and the trials that were run."""
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    trained, execute = [], launchers.execution.execute

    def stopping(planned, *others):
        if [each.problem.number for each in planned] == [stop_at]:
            raise error
        trained.extend(each.problem.number for each in planned)
        execute(planned, *others)

    with monkeypatch.context() as patch:
        patch.setattr(launchers.execution, "execute", stopping)
        return cli(SEARCH, f"hydra.sweeper.n_trials={n_trials}")[0], trained


def test_optuna_minimizes_the_cv_loss_and_an_interrupted_search_finishes(cli, monkeypatch):
    assert search_until(cli, monkeypatch, 3, 2, KeyboardInterrupt) == (130, [0, 1])
    assert search_until(cli, monkeypatch, 3) == (0, [2])
    assert search_until(cli, monkeypatch, 4) == (0, [3])
    done = regexp.load()
    best = yaml.safe_load((done.path / "jobs" / "optimization_results.yaml").read_text())
    assert done.results["job"].nunique() == 4 and done.manifest["status"] == "complete"
    assert best["best_value"] == pytest.approx(done.results["cv_loss"].min(), rel=1e-14)


def test_a_search_that_ends_early_has_failed(cli, monkeypatch):
    assert search_until(cli, monkeypatch, 6, 1, RuntimeError("no more")) == (1, [0])
    assert regexp.load().manifest["error"] == "RuntimeError: no more"
