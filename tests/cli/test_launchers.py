"""Hydra's launchers end in the same tables as the fused run."""

import os

import pytest
from numpy.testing import assert_allclose
from support import QUICK, ROOT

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


def test_a_job_that_dies_under_submitit_costs_no_other(run):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    words = (
        "model=module model._target_=user_code.Fragile model.args.fate=dies,lives "
        "hydra/launcher=submitit_local"
    )
    done = run(f"train -m steps=20 resample=none {words}")
    assert list(done.results["status"]) == ["failed", "ok"]
    assert list(done.results["model.args.fate"]) == ["dies", "lives"]


def test_optuna_minimizes_the_cv_loss(run):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    import yaml

    search = "hydra/sweeper=optuna hydra.sweeper.n_trials=3 model.hidden=int(interval(2,30))"
    done = run(f"cv -m steps=30 cv.points=3 resample=none {search}")
    best = yaml.safe_load((done.path / "jobs" / "optimization_results.yaml").read_text())
    assert done.results["job"].nunique() == 3
    assert best["best_value"] == done.results["cv_loss"].min()
