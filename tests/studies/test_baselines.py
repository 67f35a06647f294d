"""The models that a network is set against."""

import numpy as np
import pandas as pd
import pytest
from support import QUICK, houses, saved

from regexp.studies.shared import trees

TRAIN = f"train {QUICK} resample=none"


def scores(done):
    return done.table("baselines").set_index("baseline")


def noise(n=150, n_inputs=30, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, n_inputs + 1))).add_prefix("c")


def test_on_pure_noise_the_ridge_shrinks_until_it_is_the_constant(run):
    found = scores(run(f"{TRAIN} baselines=[constant,linear] dataset={saved(noise())}"))
    assert found.loc["linear", "alpha"] > 10
    assert found.loc["linear", "cv_loss"] <= 1.001 * found.loc["constant", "cv_loss"]


def test_trees_are_a_default_for_real_data_only(run):
    assert list(scores(run(f"{TRAIN} dataset=penguins baselines=auto")).index) == [
        *("constant", "linear", "trees")
    ]
    assert list(scores(run(f"{TRAIN} baselines=auto")).index) == ["constant", "linear"]
    assert "baselines" not in run(f"{TRAIN} baselines=[]").tables


@pytest.mark.parametrize("words", ["", "dataset.target_transform=log"])
def test_trees_find_a_step_that_a_line_cannot(run, words):
    table = noise(300, 2).assign(y=lambda t: 5 + 4 * (t["c0"] * t["c1"] > 0) + 0.1 * t["c2"])
    name = saved(table.drop(columns="c2"))
    done = run(f"{TRAIN} baselines=[linear,trees] dataset={name} {words}")
    found = scores(done)
    assert (found.loc["trees", ["cv_loss", "holdout_loss"]] < 0.8).all()
    assert found.loc["linear", "holdout_loss"] > 3
    gap = done.results["holdout_loss"][0] - found.loc["trees", "holdout_loss"]
    assert found.loc["trees", "diff"] == pytest.approx(gap)


@pytest.mark.parametrize(
    "words",
    [
        "dataset.target=town",
        "dataset.target=area,price",
        "holdout.fraction=0",
        "dataset.target=big",
    ],
)
def test_trees_take_lone_classes_several_outputs_gaps_and_no_holdout(run, words):
    table = houses().assign(rare=[1.5, 2.5] + [np.nan] * 118)
    table.insert(0, "big", ["yes"] + ["no"] * 119)
    table.loc[1, "town"] = "lone"
    table["price"] = table.pop("price")
    found = scores(run(f"{TRAIN} baselines=[trees] dataset={saved(table)} {words}"))
    assert np.isfinite(found.loc["trees", "cv_loss"])


def test_jobs_that_share_a_split_fit_their_trees_once(run, monkeypatch):
    calls, fit = [], trees._one_target
    monkeypatch.setattr(trees, "_one_target", lambda *given: calls.append(1) or fit(*given))
    run(f"{TRAIN} -m workers=1 baselines=[trees] dataset={saved(houses())} seed=0,1 alpha=0.1,1")
    assert len(calls) == 1
