import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import QUICK, houses, saved

import regexp


def as_table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    "command",
    [
        "cv dataset=digits cv.points=4",
        "compare dataset=penguins cv.points=2 cv.folds=2 "
        "methods=[l1,early_stopping,label_smoothing,mix]",
        "train -m penalty=l1,l2 alpha=1e-4,1e-2",
        "cv dataset=penguins cv.points=3 penalty=l1 dropout=[0,0.1] input_noise=[0,0.1]",
    ],
)
def test_show_repeats_the_summary_which_fits_100_columns(cli, command):
    status, out, err = cli(
        f"{command} {QUICK} resample.replicates=2 report=false baselines=[constant]"
    )
    assert status == 0 and "\x1b" not in out + err
    assert cli("show")[1] == out
    assert max(len(line) for line in out.splitlines() if "regexp train" not in line) <= 100
    assert "variance" in out and "for a constant" in " ".join(out.split())


def test_by_widens_the_error_for_holdouts_that_overlap(run, cli):
    done = run(
        f"cv -m {QUICK} dataset=concrete resample=none cv.points=3 penalty=l1,l2 holdout.seed=0,1,2"
    )
    found = as_table(cli("show --by penalty --format csv")[1]).set_index("penalty").loc["l2"]
    rows = done.results.query("is_min and penalty == 'l2'")
    ratio = (rows["n_holdout"] / rows["n_train"]).mean()
    assert found["n"] == 3
    assert found["holdout_loss"] == pytest.approx(rows["holdout_loss"].mean())
    assert found["holdout_loss_se"] == pytest.approx(
        rows["holdout_loss"].std() * np.sqrt(1 / 3 + ratio)
    )


def test_show_merges_sorts_picks_and_formats(run, cli):
    paths = [
        run(f"train {QUICK} alpha=[0.1,0.2] seed={seed} out=run_{seed}").path for seed in (0, 1)
    ]
    table = as_table(cli("show --format csv --sort=-alpha,seed --columns run,alpha", *paths)[1])
    assert table.to_numpy().tolist() == [
        ["run_0", 0.2],
        ["run_1", 0.2],
        ["run_0", 0.1],
        ["run_1", 0.1],
    ]
    by_alpha = as_table(cli("show --format csv --by alpha", *paths)[1])
    both = [regexp.load(path).results["holdout_loss"][0] for path in paths]
    assert by_alpha["holdout_loss_se"][0] == pytest.approx(pd.Series(both).sem())
    assert r"run\_0 & 0.1 \\" in cli("show --format latex --columns run,alpha", *paths)[1]
    assert "| constant |" in cli("show --format markdown --table baselines")[1]
    assert cli("show --sort alpah")[::2] == (
        2,
        '--sort alpah is not a column of this table. Did you mean "alpha"?\n',
    )


def test_users_text_stays_text_everywhere(cli):
    labels = {"north": "=1+1", "south": "<b>$x$[/red]", "east": "-a"}
    table = (
        houses().replace(labels).rename(columns={"area": "@cmd\x1b[31m", "age": "$\\bad{$<script>"})
    )
    status, out, err = cli(
        f"cv {QUICK} cv.points=3 dataset={saved(table)} dataset.target=town dataset.drop=price "
        "penalty=group_lasso baselines=[constant] cv.repeats=1"
    )
    done = regexp.load()
    assert status == 0 and "\x1b" not in out + err
    assert set(done.table("predictions")["observed"]) == set(labels.values())
    assert "'=1+1" in set(pd.read_csv(done.path / "predictions.csv")["observed"])
    assert "\n'@cmd" in (done.path / "columns.csv").read_text()
    assert "<script>" not in (done.path / "report.html").read_text()
    assert r"$\bad{$&lt;script&gt;" in Path(done.path / "figures" / "weights.svg").read_text()
    assert "\n=" not in cli("predict latest houses.csv")[1]


def test_by_refuses_to_average_different_targets_and_counts_a_diverged_job_once(run, cli):
    run(f"train -m {QUICK} resample=none dataset=sine,friedman1")
    status, _, err = cli("show --by penalty")
    assert status == 2 and "different units" in err
    assert len(as_table(cli("show --table baselines --by dataset,baseline --format csv")[1])) == 4
    run(f"cv -m {QUICK} resample=none cv.points=3 optimizer=sgd optimizer.lr=0.01,1e6")
    assert list(as_table(cli("show --by optimizer.lr --format csv")[1])["n"]) == [1, 1]


def test_rows_are_told_apart_by_a_null_or_by_a_key_that_one_run_left_alone(run, cli):
    words = f"train {QUICK} resample=none baselines=[constant] dataset={saved(houses())}"
    assert "dataset.clip" in cli(f"{words} report=false -m dataset.clip=0.5,null")[1]
    paths = run(words).path, run(words, "dataset.clip=0.5").path
    assert list(as_table(cli("show --format csv", *paths)[1])["dataset.clip"]) == ["auto", "0.5"]


def test_a_job_that_is_in_two_runs_counts_once(run, shown):
    words = f"train -m {QUICK} resample=none"
    first, second = run(words, "seed=0,1"), run(words, "seed=1,2")
    losses = pd.concat([first.results, second.results]).groupby("seed")["holdout_loss"].mean()
    found = shown("--by penalty", first.path, second.path).iloc[0]
    assert (found["n"], found["holdout_loss_se"]) == (3, pytest.approx(losses.sem()))
    assert set(shown("--table history --by step", first.path, second.path)["n"]) == {3}
    assert set(shown("--table baselines --by baseline", first.path, second.path)["n"]) == {3}


@pytest.mark.parametrize(
    ("sweep", "touched"),
    [
        ("ensemble=2,3", "ensemble"),
        ("schedule=constant,linear", "l2"),
        ("mc_samples=0,2", "dropout"),
    ],
)
def test_a_method_that_a_swept_key_does_not_touch_counts_once(run, cli, shown, sweep, touched):
    methods = "methods=[l2,dropout,ensemble] alpha=0.1 dropout=0.1"
    run(f"compare -m {QUICK} resample=none cv.folds=2 cv.repeats=1 {methods} {sweep}")
    counts = shown("--by method").set_index("method")["n"].to_dict()
    assert counts == {"none": 1, "l2": 1, "dropout": 1, "ensemble": 1} | {touched: 2}
    assert sweep.partition("=")[0] in cli("show")[1].splitlines()[1]


def test_where_keeps_the_rows_that_meet_every_condition(run, cli, shown):
    run("train -m steps=5 resample=none alpha=[0.001,0.1] model.hidden=[2],[2,3] penalty=l1,l2")
    for conditions, n_rows in (
        (["alpha=1e-3"], 4),
        (["alpha>0.01", "penalty!=l1"], 2),
        (["model.hidden=[2,3]"], 4),
        (["model.hidden=[2],[2,3]", "cv_loss=null"], 8),
    ):
        assert len(shown("", *(f"--where={each}" for each in conditions))) == n_rows
    assert set(shown("--table history --where model.hidden=[2] --where step=0")["job"]) == {0, 1}
    for condition, message in (
        ("penalty=l3", "The values are l1 and l2"),
        ("penalty<3", "needs numbers"),
        ("penlty=l1", 'Did you mean "penalty"'),
        ("l1", "is not a condition"),
    ):
        status, _, err = cli("show --where", condition)
        assert status == 2 and message in err
