import numpy as np
import pandas as pd
from support import QUICK, houses, saved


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
