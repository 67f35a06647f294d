"""A table of counts gives what the rows that it counts would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import saved

EXACT = "train model=linear optimizer=lbfgs dtype=float64 penalty=none baselines=[constant]"


def answers(n_rows, n_questions=3):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(list("pqrs"), (n_rows, n_questions))).add_prefix("q")
    chance = 0.2 + 0.3 * (table["q0"] == "p") + 0.2 * (table["q1"] == "q")
    return table.assign(y=np.where(rng.random(n_rows) < chance, "yes", "no"))


def tally(table):
    return table.groupby(list(table)).size().rename("n").reset_index()


def test_a_tally_gives_the_results_of_its_rows(run):
    counted = tally(answers(3000))
    rows = counted.loc[counted.index.repeat(counted["n"])].drop(columns="n")
    long = run(f"{EXACT} dataset={saved(rows)}")
    short = run(f"{EXACT} dataset={saved(counted)} dataset.target=y dataset.weights=n")
    columns = ["n_train", "holdout_loss", "holdout_se", "variance", "bias2_plus_noise"]
    assert_allclose(short.results[columns], long.results[columns], rtol=1e-6)
    stored = short.table("predictions")
    assert stored["observed"].tolist() == counted.loc[stored["row"], "y"].tolist()


def test_the_variance_of_a_large_tally_is_that_of_all_its_cases(run):
    """With p parameters and N rows, it is p/2N. One run's estimate is some 30% off."""
    name = saved(tally(answers(200_000)))
    words = f"-m dataset={name} dataset.target=y dataset.weights=n seed=range(8)"
    results = run(f"{EXACT} {words}").results
    assert results["n_train"].max() <= 20_000
    assert results["variance"].mean() == pytest.approx(10 / 2 / 160_000, rel=0.2)


@pytest.mark.parametrize(
    ("n_questions", "weights"), [(2, (500, 3000)), (7, (500, 3000)), (12, (1, 3))]
)
def test_the_people_of_a_survey_stay_whole(run, n_questions, weights):
    table = answers(600, n_questions).assign(n=np.random.default_rng(1).integers(*weights, 600))
    words = f"dataset={saved(table)} dataset.target=y dataset.weights=n resample=none"
    row = run(f"{EXACT} {words}").results.iloc[0]
    assert row["n_train"] + row["n_holdout"] == 600
