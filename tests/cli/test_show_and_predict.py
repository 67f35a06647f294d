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
    status, out, err = cli(f"{command} {QUICK} report=false")
    assert status == 0 and "\x1b" not in out + err
    assert cli("show")[1] == out
    assert max(len(line) for line in out.splitlines() if "regexp train" not in line) <= 100
    assert "variance" in out and "Baselines" in out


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


def test_predict_keeps_order_and_identifiers_and_never_overwrites_its_input(run, cli):
    done = run(f"train {QUICK} alpha=[0.1,0.2] dataset={saved(houses())}")
    new = houses(3, seed=1).drop(columns="price").assign(code=["007", "010", "003"]).iloc[:, ::-1]
    saved(new, "new.csv")
    assert cli("predict latest new.csv --model j0-1 --keep code -o out.csv")[:2] == (0, "")
    found = pd.read_csv("out.csv", dtype={"code": str})
    assert list(found["code"]) == ["007", "010", "003"]
    assert np.allclose(found["prediction"], done.predict(new, "j0-1")["prediction"])
    saved(new.drop(columns="area"), "short.csv")
    for words, message in (
        ("new.csv", "--model"),
        ("new.csv --model j0-1 -o new.csv", "overwrite"),
        (f"new.csv --model j0-1 -o {done.path}/models/j0.json", "overwrite"),
        ("new.csv --model j0-1 -o out.xlsx", ".csv"),
        ("short.csv --model j0-1", '"area"'),
    ):
        status, _, err = cli(f"predict latest {words}")
        assert status == 2 and message in err


def test_users_text_stays_text_everywhere(cli):
    labels = {"north": "=1+1", "south": "<b>$x$[/red]", "east": "-a"}
    table = (
        houses().replace(labels).rename(columns={"area": "@cmd\x1b[31m", "age": "$\\bad{$<script>"})
    )
    status, out, err = cli(
        f"cv {QUICK} cv.points=3 dataset={saved(table)} dataset.target=town dataset.drop=price "
        "penalty=group_lasso"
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
    words = f"cv {QUICK} resample=none alpha=0.1 dataset={saved(houses())}"
    assert "dataset.clip" in cli(f"{words} report=false -m dataset.clip=0.5,null")[1]
    paths = run(words).path, run(words, "dataset.clip=0.5").path
    assert list(as_table(cli("show --format csv", *paths)[1])["dataset.clip"]) == [4, 0.5]


def test_a_sweep_over_inputs_is_on_the_same_folds(run):
    done = run(
        f"cv -m {QUICK} resample=none alpha=0.01 dataset={saved(houses())} dataset.drop=area,age"
    )
    assert done.chosen_id() == "j1-0"


def test_a_test_file_that_overlaps_training_is_noted(cli):
    table = houses().assign(street=np.arange(120) // 10, day=np.arange(120))
    files = f"dataset={saved(table[:100])} dataset.test={saved(table[95:], 'test.csv')}"
    words = f"train {QUICK} report=false resample=none dataset.target=price {files}"
    assert ": 5 of its 25 rows have the same inputs" in cli(words)[2]
    assert ": 5 of its 25 rows are of a group" in cli(f"{words} split=group split.column=street")[2]
    assert ": 5 of its 25 rows are no later" in cli(f"{words} split=time split.column=day")[2]


def test_images_of_another_size_are_refused(run, cli):
    rng = np.random.default_rng(0)
    np.savez("small.npz", x=rng.random((30, 4, 4)), y=np.arange(30) % 2)
    np.savez("large.npz", x=rng.random((3, 5, 5)))
    assert (
        len(run("train steps=2 resample=none model=cnn dataset=small.npz").predict("small.npz"))
        == 30
    )
    status, _, err = cli("predict latest large.npz")
    assert status == 2 and "(1, 5, 5)" in err
