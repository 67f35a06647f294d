import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import QUICK, houses, saved

from regexp.results.merged import Merged
from regexp.views import notebook
from regexp.views.standing import Standing, failure_to_learn, standing
from regexp.views.terminal import summary_text

BRIEF = f"{QUICK} resample=none cv.folds=3 cv.repeats=1"


def noise():
    return saved(pd.DataFrame(np.random.default_rng(0).normal(size=(150, 4)), columns=[*"abcy"]))


def test_nothing_stronger_is_spoken_of_only_if_something_stronger_was_tried(said):
    assert "nothing stronger is within" in said(f"cv {BRIEF} alpha=[0,10]")
    strongest = said(f"cv {BRIEF} dataset={noise()} alpha=[0,10]")
    assert "alpha=10 is the strongest tried" in strongest and "nothing stronger" not in strongest
    assert "alpha=0.1 is the weakest tried" in said(f"cv {BRIEF} alpha=[0.1,10]")
    assert "edge" not in said(f"cv {BRIEF} alpha=[0,10]")
    assert "nothing else was tried" in said(f"cv {BRIEF} alpha=0.1")
    compared = said(f"compare {BRIEF} methods=[dropout] dropout=[0.1,0.9]")
    assert "dropout=0.1 is the weakest tried" in compared


def test_a_model_that_learned_nothing_is_called_so_and_beats_nobody(said):
    words = f"{BRIEF} dataset={noise()}"
    constant = said(f"cv {words} alpha=100 steps=200")
    assert "in effect the constant" in constant and "beats" not in constant
    assert "worse than the constant" in said(f"train {words} alpha=0 steps=500 model.hidden=[64]")
    assert "nothing was learned" in said(f"train {words} alpha=[10,100]")
    assert "nothing was learned" in said(f"cv {words} alpha=100 holdout.fraction=0")
    assert "learned in the job with alpha=100" in said(f"train -m {BRIEF} alpha=0.001,100")
    assert "learned" not in said(f"train {BRIEF}")


def test_the_folds_are_a_second_witness_of_what_was_learned(run):
    merged = Merged([run(f"cv {BRIEF} alpha=0.001")])
    table, row = merged.table("baselines"), merged.jobs[0].chosen.copy()
    table[["holdout_loss", "cv_loss"]], row[["holdout_loss", "cv_se"]] = 1.0, (0.97, 0.01)
    for cv_loss, high, learned in ((1, -0.01, False), (0.9, -0.01, True), (0.9, 0.01, True)):
        row["cv_loss"], table[["diff_low", "diff_high"]] = cv_loss, (-0.06, high)
        assert (failure_to_learn(merged, row) is None) == learned


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-0.3, -0.1, Standing.BETTER),
        (0.1, 0.3, Standing.WORSE),
        (-0.1, 0.1, Standing.UNCLEAR),
        (-2e-4, -1e-4, Standing.SAME),
        (-0.3, -1e-6, Standing.BETTER),
    ],
)
def test_only_an_interval_around_zero_is_within_noise(low, high, expected):
    baseline = pd.Series({"holdout_loss": 1.0, "diff_low": low, "diff_high": high})
    assert standing(pd.Series({"n_holdout": 100}), baseline) is expected


def test_errors_are_in_the_targets_units(run):
    table = houses()
    done = run(f"train {BRIEF} dataset={saved(table.assign(price=table['price'] * 1e4))}")
    text = summary_text(Merged([done]))
    typical = float(re.search(r"holdout: ([\d,]+),", text)[1].replace(",", ""))
    assert typical == pytest.approx(done.results["holdout_rmse"][0], rel=0.005)
    assert "illions" in text and not re.search(r"\de\d", text)


def test_a_sweep_prints_each_note_once_and_says_whose_it_is(run):
    done = run(f"train -m {BRIEF} seed=0,1")
    done.jobs[0]["notes"], done.jobs[1]["notes"] = ["Shared."], ["Shared.", "Own."]
    lines = summary_text(Merged([done])).splitlines()
    assert lines.count("Shared.") == 1 and "In the job with seed=1: Own." in lines


def test_equal_bias_and_variance_get_equal_bars(run):
    merged = Merged([run(f"train {QUICK} alpha=[0.1,0.2] resample.replicates=2")])
    merged.results["bias2"], merged.results["variance"] = [1.0, 3.0], [0.5, 1.0]
    assert re.findall("█+", summary_text(merged)) == ["██", "█", "██████", "██"]


def test_a_notebook_gets_the_table_and_the_figures_and_no_file(run):
    merged = Merged([run(f"cv {BRIEF} cv.points=3")])
    before = set(Path().rglob("*"))
    page = notebook.html(merged)
    assert "<td>j0-1</td>" in page and "The folds choose" in page and "data:image/svg" in page
    assert set(Path().rglob("*")) == before
