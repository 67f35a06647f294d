"""regexp from Python: frames in, and a run out."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import QUICK, houses, saved

import regexp
from regexp import UserError

CV = f"cv {QUICK} alpha=[1e-3,1e-1] resample=none workers=1"


def test_frames_and_their_csv_files_give_the_same_results(run):
    train, test = houses(), houses(40, seed=1)
    files = run(CV, f"dataset={saved(train)}", f"dataset.test={saved(test, 'test.csv')}")
    frames = run(CV, data=train, test=test)
    assert_frame_equal(
        frames.results.drop(columns="dataset"),
        files.results.drop(columns=["dataset", "dataset.test"]),
    )
    assert_frame_equal(frames.predict(test), files.predict(test))
    assert not frames.jobs[0]["data"]["shared_holdouts"]


def test_a_dict_means_what_its_words_do(run):
    table = houses().rename(columns={"price": "Price, k€", "age": "it's 1.50"})
    settings = {
        "dataset": {"target": ["Price, k€"], "drop": table.columns[[1]]},
        "model.hidden": (np.int64(8),),
        "alpha": np.array([1e-3, 0.1]),
        "seed": range(2),
        "steps": 30,
        "resample": "none",
        "report": False,
        "baselines": [],
        "out": Path("a dict's run"),
    }
    done = regexp.run("train", settings, data=table, multirun=True)
    assert done.path.name == "a dict's run"
    assert done.results[["seed", "alpha"]].to_numpy().tolist() == [
        [seed, alpha] for seed in (0, 1) for alpha in (1e-3, 0.1)
    ]
    roles = done.table("columns").query("job == 0").set_index("column")["role"]
    assert (roles["Price, k€"], roles["it's 1.50"]) == ("target", "ignored")


def test_a_fresh_run_shows_itself_without_its_files_and_equals_the_stored_one(run):
    fresh = run(CV, "dataset=penguins")
    stored = regexp.load(fresh.path)
    tables, text = {name: stored.table(name) for name in stored.tables}, repr(stored)
    for path in [*fresh.path.glob("*.csv"), fresh.path / "run.json"]:
        path.unlink()
    assert fresh.tables == list(tables) and fresh.manifest == stored.manifest
    for name, table in tables.items():
        assert_frame_equal(fresh.table(name), table)
    assert repr(fresh) == text and "penguins" in text
    assert "<table" in fresh._repr_html_()
    assert "is damaged" in repr(stored) and stored._repr_html_() is None


@pytest.mark.parametrize(
    ("overrides", "frames", "message"),
    [
        ({"alpha": -1}, {}, "alpha=-1 must be a number that is 0 or more"),
        ({"alpha": object()}, {}, "alpha must be a number, a string or a list"),
        ([0.1], {}, "must be a dict, or a list of key=value strings"),
        (houses(), {}, "A DataFrame goes in data="),
        ([], {"data": np.zeros((9, 2))}, "DataFrame"),
        (["dataset=concrete"], {"data": houses()}, "both give the data"),
        (["dataset=file"], {}, "needs dataset.path"),
        ([], {"test": houses()}, "test= needs a table of your own"),
        ({"holdout.fraction": 0.3}, {"data": houses(), "test": houses()}, "no effect with test="),
        ({"dataset.target": "prise"}, {"data": houses()}, 'Did you mean "price"'),
    ],
)
def test_a_mistake_is_a_user_error_and_leaves_nothing(overrides, frames, message):
    with pytest.raises(UserError, match=message):
        regexp.run("train", overrides, **frames)
    assert not list(Path().iterdir())


def test_a_threshold_moves_only_the_predicted_class(run, cli):
    table = houses().assign(price=lambda t: np.where(t["price"] > 500, "très cher", "cheap"))
    done = run(f"train {QUICK} resample=none", data=table)
    usual, eager = done.predict(table), done.predict(table, threshold=0.1)
    assert_frame_equal(done.predict(table, threshold=0.5), usual)
    assert list(eager["prediction"] == "très cher") == list(usual["p_très cher"] >= 0.1)
    assert (eager["prediction"] != usual["prediction"]).any()
    status, _, err = cli("predict latest", saved(table), "--threshold", "0.1", "-o", "out.csv")
    assert status == 0 and 'Predicting "très cher" where' in err
    assert list(pd.read_csv("out.csv")["prediction"]) == list(eager["prediction"])
    assert "from 0 to 1" in cli("predict latest houses.csv --threshold 50")[2]
    with pytest.raises(UserError, match="needs two classes, and this model predicts numbers"):
        run(f"train {QUICK} resample=none", data=houses()).predict(table, threshold=0.5)


def test_a_notebook_can_read_the_signature_of_every_method_of_a_run():
    methods = inspect.getmembers(regexp.Run, inspect.isfunction)
    signatures = {name: inspect.signature(method) for name, method in methods}
    assert list(signatures["to_module"].parameters) == ["self", "model"]
