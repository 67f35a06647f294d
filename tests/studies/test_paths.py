"""Automatic grids look where it matters, and `steps` is one of their axes."""

import numpy as np
import pandas as pd
import pytest
from support import QUICK, saved

from regexp.statistics import paths
from regexp.studies.shared import defaults

EXACT = "model=linear optimizer=lbfgs dtype=float64 resample=none"


def linear_table(n, n_inputs, noise, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, n_inputs))
    y = x.sum(1) / n_inputs**0.5 + noise * rng.normal(size=n)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("noise", [0.3, 1.5])
def test_the_path_finds_the_minimum_of_a_fine_grid_and_wastes_few_points(run, noise):
    command = f"cv {EXACT} cv.repeats=1 dataset={saved(linear_table(80, 20, noise))}"
    done = run(command)
    path, fine = done.results, np.geomspace(1e-3, 30, 60).round(5).tolist()
    reference = run(command, f"alpha={fine}").results
    assert len(path) == 20 and path["alpha"].is_monotonic_increasing
    assert path["cv_loss"].min() == pytest.approx(reference["cv_loss"].min(), rel=1e-3)
    best = path["cv_loss"].idxmin()
    assert path["alpha"][best + 1] / path["alpha"][best - 1] < 2.2
    constant = done.table("baselines")["cv_loss"][0]
    assert 1 <= np.isclose(path["cv_loss"][best:], constant, rtol=0.015).sum() <= 2


@pytest.mark.parametrize("seed", range(10))
def test_refining_gives_as_many_new_values_as_asked_between_the_old(seed):
    rng = np.random.default_rng(seed)
    values, losses = np.sort(rng.lognormal(size=6)), rng.lognormal(size=6)
    losses[rng.integers(6)] = np.nan
    new = paths.refined(values, losses, rng.choice([0, 0.1]), n_new := rng.integers(1, 15))
    assert len(set(new) - set(values)) == n_new and values[0] < new.min() <= new.max() < values[-1]


def test_new_values_go_to_the_bottom_of_a_valley_and_not_to_its_luckiest_point():
    values = np.exp(np.linspace(-2, 2, 17))
    losses = np.exp(0.05 * np.log(values) ** 2)
    losses[10] *= 0.98
    assert losses.argmin() == 10
    assert abs(np.log(paths.around_bottom(values, losses, 5)).mean()) < np.log(values[10]) / 2


@pytest.mark.parametrize("losses", [[1, 1, 1, 1], [1, 2, 4, 8], [np.nan, 1, 0, np.nan]])
def test_a_path_without_a_valley_has_no_bottom(losses):
    assert not len(paths.around_bottom(np.array([1.0, 2, 4, 8]), np.array(losses), 5))


@pytest.mark.parametrize("command", ["cv penalty=none", "compare methods=[input_dropout]"])
def test_a_grid_of_noise_grows_while_the_loss_falls_at_its_edge(run, command):
    name = saved(linear_table(50, 30, noise=20))
    words = f"model=linear steps=150 resample=none cv.repeats=1 dataset={name}"
    results = run(f"{command} {words} input_dropout=auto").results
    assert max(defaults.GRIDS["input_dropout"]) < results["input_dropout"].max() < 1
    given = run(f"{command} {words} input_dropout=[0.1,0.3]").results
    assert given["input_dropout"].max() == 0.3


def test_a_list_of_steps_is_a_grid_on_which_fewer_are_stronger(run):
    words = "model.hidden=[8] penalty=none resample=none dtype=float64"
    results = run(f"cv {words} steps=[40,400,399]").results
    assert list(results["max_steps"]) == list(results["steps"]) == [400, 399, 40]
    assert results.query("is_1se")["max_steps"].item() == 399
    alone = run(f"train {words} steps=40").results
    assert results["holdout_loss"][2] == pytest.approx(alone["holdout_loss"][0])


def test_early_stopping_is_a_shorter_run_on_all_rows_and_beats_none(run):
    done = run("compare model.hidden=[50] methods=[early_stopping] resample=none cv.repeats=1")
    early, none = done.table("leaderboard").itertuples()
    assert (early.method, early.stopping, none.max_steps) == ("early_stopping", "fixed", 2000)
    assert early.max_steps < 1000 and early.diff_high < 0


def test_in_compare_a_list_of_steps_is_the_grid_of_early_stopping(run):
    results = run(f"compare {QUICK} methods=[early_stopping] resample=none steps=[5,20]").results
    assert list(results["max_steps"]) == [2000, 20, 5]


@pytest.mark.parametrize(("noise", "steps"), [(0, 8000), (1, 2000)])
def test_automatic_steps_are_longer_only_where_there_is_almost_no_noise(run, noise, steps):
    words = f"dataset.noise={noise} dataset.n=1000 dataset.n_inputs=5 model.hidden=[32]"
    results = run(f"train {words} alpha=1e-6 resample=none baselines=[]").results
    assert results["max_steps"][0] == steps


def test_a_lower_bound_on_the_norm_is_stronger_and_none_is_the_weakest(run):
    results = run(f"cv {QUICK} penalty=none resample=none max_norm=[0.1,0,50]").results
    assert list(results["max_norm"]) == [0, 50, 0.1]


@pytest.mark.parametrize(("n_rows", "n_folds"), [(100, 15), (700, 10), (800, 5)])
def test_small_tables_repeat_their_folds(run, n_rows, n_folds):
    done = run(f"cv {EXACT} alpha=[0.1] baselines=[] dataset.n={n_rows}")
    assert len(done.table("folds")) == n_folds
