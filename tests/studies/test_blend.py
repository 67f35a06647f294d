"""`compare experiment=best_fit`: a search on the folds, and the blend of its finalists."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from support import houses, saved

import regexp
from regexp.statistics.blending import shares
from regexp.studies.compare import candidates, families

BEST_FIT = (
    "compare experiment=best_fit cv.folds=3 cv.repeats=1 cv.points=2 resample=none ensemble=3"
)


@pytest.fixture(autouse=True)
def four_families(monkeypatch):
    monkeypatch.setattr(families, "FAMILIES", families.FAMILIES[:4])
    monkeypatch.setattr(candidates, "SURVIVORS", (2,))


def test_the_shares_approach_the_inverse_variances_of_independent_errors():
    errors = np.random.default_rng(0).normal(size=(3, 20_000)) * np.array([[1], [2**0.5], [2]])
    found = shares(errors, lambda blends: np.square(blends).mean(1))
    assert_allclose(found, np.array([4, 2, 1]) / 7, atol=0.07)


@pytest.mark.parametrize("target", ["price", "town", "large"])
def test_the_blend_is_saved_and_predicts_and_exports_what_was_scored(run, target):
    table = houses().assign(large=lambda table: table["price"] > 450)
    done = regexp.load(
        run(f"{BEST_FIT} steps=40 dataset={saved(table)} dataset.target={target}").path
    )
    (blend,) = done.results.query("method == 'blend'")["id"]
    members, stored = done.table("blend"), done.table("predictions")
    assert members["weight"].sum() == pytest.approx(1) and set(members["id"]) == {blend}
    assert set(members["member"]) <= set(done.results.query("method == 'candidate'")["id"])
    rows = table.loc[stored["row"]]
    predicted = done.predict(rows, blend).filter(
        regex="^p_" if target != "price" else "^prediction"
    )
    outputs = done.to_module(blend)(torch.tensor(done.encode(rows, blend))).detach()
    if target == "price":
        loss = np.mean((predicted["prediction"] - rows["price"]) ** 2)
        assert {"lower", "upper"} <= set(done.predict(rows, blend))
    else:
        own = [predicted.at[at, f"p_{label}"] for at, label in rows[target].items()]
        loss = -np.log(own).mean()
        outputs = torch.nn.functional.pad(
            outputs, (predicted.shape[1] - outputs.shape[1], 0)
        ).softmax(1)
    assert loss == pytest.approx(done.results.set_index("id").loc[blend, "holdout_loss"], rel=1e-4)
    assert_allclose(outputs, predicted, rtol=1e-4, atol=1e-7)


def test_the_holdout_has_no_say_in_the_blend(run):
    table = houses()
    first = run(f"{BEST_FIT} steps=20 dataset={saved(table)}")
    table.loc[first.table("predictions")["row"], ["price", "area"]] *= -3
    second = run(f"{BEST_FIT} steps=20 dataset={saved(table)}")
    assert first.table("blend").equals(second.table("blend"))
    assert first.predict(table).equals(second.predict(table))


def test_the_search_finds_bins_for_steps_and_holds_what_the_user_set(run):
    rng = np.random.default_rng(0)
    x = rng.lognormal(sigma=2, size=(500, 3))
    y = (x > 1).sum(1) + 0.1 * rng.normal(size=500)
    name = saved(pd.DataFrame(x).add_prefix("x").assign(y=y))
    done = run(f"{BEST_FIT} steps=200 model.hidden=[8] dataset={name}")
    tried = done.results.query("method == 'candidate'").sort_values("cv_loss")
    assert set(tried["model.hidden"]) == {"[8]"} and tried["model.bins"].iloc[0] > 0
    blend, none = done.table("leaderboard").itertuples()
    assert blend.method == "blend" and blend.holdout_loss < none.holdout_loss / 1.5


def test_the_search_holds_the_network_of_an_experiment_in_hydras_form(run, tmp_path):
    lines = "# @package _global_", "methods: [blend]", "model: {hidden: [8], activation: gelu}"
    (tmp_path / "mine.yaml").write_text("\n".join(lines))
    done = run(f"compare experiment=mine.yaml steps=20 resample=none dataset={saved(houses())}")
    tried = done.results.query("method == 'candidate'")
    assert set(tried["model.hidden"]) == {"[8]"} and set(tried["model.activation"]) == {"gelu"}
    assert tried["model.bins"].nunique() > 1


def products(n_rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, size=(n_rows, 8))
    y = np.exp(x.sum(1) + 0.05 * rng.normal(size=n_rows))
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def test_a_product_of_effects_is_fitted_on_its_logarithm_and_saved_so(run):
    done = regexp.load(run(f"{BEST_FIT} steps=200 dataset={saved(products(1500, 0))}").path)
    assert "logarithm" in done.table("blend")["description"][0]
    stored = done.table("predictions")
    predicted = done.predict(products(1500, 0).loc[stored["row"]])
    columns = ["prediction", "lower", "upper"]
    assert_allclose(predicted[columns], stored[columns], rtol=1e-4, atol=1e-4)
    assert 0.9 < stored["observed"].between(stored["lower"], stored["upper"]).mean() < 0.99


def test_a_holdout_below_zero_stops_neither_the_logarithm_nor_the_refit(run):
    test = products(50, 1)
    test.loc[:1, "y"] = 0, -1
    files = f"dataset={saved(products(300, 0))} dataset.test={saved(test, 'test.csv')}"
    done = run(f"{BEST_FIT} steps=100 refit=true {files}")
    assert done.table("blend")["description"].str.contains("logarithm").any()
    assert set(done.results["status"]) == {"ok"}
    module, described = done.to_module(), done.table("blend")["description"]
    saved_logs = [part.log_target for part in getattr(module, "parts", [module])]
    assert saved_logs == described.str.contains("logarithm").tolist()
    assert np.isfinite(done.predict(test)["prediction"]).all()


def test_many_numeric_columns_get_fewer_bins(run):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 51))).add_prefix("x")
    done = run(f"{BEST_FIT} steps=20 dataset={saved(table)}")
    tried = done.results.query("method == 'candidate'")
    assert set(tried["model.bins"]) == {0, 400 // 50}
    assert tried["dataset.target_transform"].isna().all()


@pytest.mark.parametrize(("typed", "n_networks"), [("", 1), ("ensemble=6", 6)])
def test_without_a_budget_the_blend_has_one_network_unless_more_were_asked_for(
    run, monkeypatch, typed, n_networks
):
    monkeypatch.setattr(candidates, "BUDGET", 1e-9)
    done = run(f"compare experiment=best_fit steps=20 {typed} dataset={saved(houses())}")
    assert len(done.to_module(done.table("blend")["id"][0]).networks) == n_networks
