import numpy as np
import pandas as pd
from support import QUICK

from regexp.results.merged import Merged
from regexp.views.report.canvas import render
from regexp.views.report.page import plots
from regexp.views.sentences import sentences
from regexp.views.terminal import summary_text


def test_inputs_are_ranked_by_importance_and_never_by_their_weights(run):
    merged = Merged([run(f"cv {QUICK} alpha=[0.001,0.01] resample=none cv.repeats=1")])
    table, loss = merged.table("importance"), merged.jobs[0].chosen["holdout_loss"]
    rises = {"x10": 0.5, "x9": 19.0, "x8": 0.01}
    table["importance"], table["importance_se"] = loss * table["column"].map(rises), loss * 0.01
    table["importance"] = table["importance"].fillna(-1.0)
    assert "shuffled: x9 (20-fold) and x10 (+50%)." in " ".join(sentences(merged, None))
    svgs = {plot.name: render(plot, ["svg"])["svg"].decode() for plot in plots(merged, None)}
    for svg in (svgs["importance"], svgs["weights"]):
        assert 0 < svg.index("x9<") < svg.index("x10<") < svg.index("x8<")


def test_a_class_that_is_mostly_missed_is_named_with_its_counts(run):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 2))
    leaves = x[:, 0] + 1.5 * rng.normal(size=600) > 2
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.where(leaves, "left", "stayed")})
    done = run(f"train {QUICK} resample=none", data=table)
    leavers = done.table("predictions").query("observed == 'left'")
    n_missed = (leavers["prediction"] != "left").sum()
    text = " ".join(sentences(Merged([done]), None))
    assert f'It misses {n_missed} of the {len(leavers)} rows of "left".' in text
    assert "--threshold" in text


def test_a_blend_is_described_and_has_no_command_or_setting_of_its_own(run):
    words = "compare experiment=best_fit steps=3 resample=none cv.folds=2 cv.repeats=1 ensemble=2"
    done = run(f"{words} dataset.n=40")
    largest = done.table("blend").iloc[0]
    text = " ".join(summary_text(Merged([done])).split())
    assert f"It gives {largest['weight']:.0%} to {largest['description']}" in text
    assert "optimizer" not in text and "nan" not in text
