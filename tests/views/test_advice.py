import re

import numpy as np
import pandas as pd
from support import QUICK, houses, saved

from regexp.results.merged import Merged
from regexp.views.sentences import sentences


def test_gains_are_shares_of_the_typical_error(run):
    done = run(f"cv {QUICK} alpha=[0.01,10] cv.repeats=1 dataset={saved(houses())}")
    merged = Merged([done])
    curve, n_train = merged.table("learning_curve"), done.results["n_train"][0]
    curve["expected_loss"] = np.where(curve["n_rows"] > n_train, 64.0, 100.0)
    curve["expected_loss_se"] = 10.0
    merged.results[["expected_loss", "variance_seed"]] = 100.0, 19.0
    merged.results["cv_loss"] = [25.0, 100.0]
    text = " ".join(sentences(merged, None))
    assert "twice the rows would cut the typical error by about 20%" in text
    assert "An ensemble would cut the typical error by at most 10%" in text
    assert "A weaker penalty may help: the grid's last step still gained 50%" in text
    curve["expected_loss_se"] = 80.0
    assert "too rough to say what twice the rows would do" in " ".join(sentences(merged, None))


def test_fewer_steps_and_a_tighter_bound_are_stronger(said):
    words = "cv penalty=none model.hidden=[8] resample=none cv.repeats=1"
    assert "steps=100 is the weakest tried" in said(f"{words} steps=[2,100]")
    assert "max_norm=2 is the weakest tried" in said(f"{words} steps=100 max_norm=[0.01,2]")


def test_cv_points_to_the_search_only_when_the_trees_are_ahead(cli):
    x = np.random.default_rng(0).random((300, 2))
    words = f"cv {QUICK} alpha=0.001 resample=none cv.repeats=1 report=false baselines=[trees]"
    stairs = saved(
        pd.DataFrame(
            {"a": x[:, 0], "b": x[:, 1], "y": (6 * x[:, 0]) // 1 % 2 * 1.5 + 0.01 * x[:, 1]}
        )
    )
    out = cli(f"{words} dataset={stairs} dataset.target=y")[1]
    command = re.search(r"^  regexp (.*)", out, re.MULTILINE)[1]
    assert command == f"compare experiment=best_fit dataset={stairs} dataset.target=y"
    assert "The trees are ahead" in out
    unscored = cli(f"{words} dataset={stairs} dataset.target=y holdout.fraction=0")[1]
    assert "The trees may be ahead" in unscored
    plane = saved(pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x.sum(1)}))
    assert "best_fit" not in cli(f"{words} dataset={plane} steps=500")[1]
