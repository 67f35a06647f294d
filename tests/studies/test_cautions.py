import numpy as np
import pytest
from support import QUICK, houses, saved

TRAIN = f"train {QUICK} resample=none baselines=[]"


def notes(run, table):
    return " ".join(run(f"{TRAIN} dataset={saved(table)}").jobs[0]["notes"])


@pytest.mark.parametrize("rows", [[7], [7, 90]])
def test_targets_that_hold_nearly_all_the_variance_are_named(run, rows):
    table = houses()
    table.loc[rows, "price"] = 1e6
    squares = (table["price"] - table["price"].mean()) ** 2
    said = notes(run, table)
    assert f"{squares[rows].sum() / squares.sum():.1%} of the variance" in said
    assert all(f"in row {row + 1} " in said for row in rows)


def test_an_ordinary_table_needs_no_caution(run):
    assert notes(run, houses()) == ""


def test_a_class_that_the_holdout_lacks_is_named(run):
    table = houses().assign(ill=np.where(np.arange(120) < 2, "yes", "no"))
    assert 'no row of the class "yes", so it cannot score' in notes(run, table)
