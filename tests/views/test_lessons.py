"""Each shipped study, cut short, with its results then set to those of a known shape."""

from pathlib import Path

import numpy as np
import pytest

from regexp.results.merged import Merged
from regexp.settings import keys
from regexp.views import lessons
from regexp.views.report.canvas import render

FEW = "resample.replicates=2"
CHAINS = "posterior.chains=2 posterior.draws=4 posterior.warmup=2 posterior.moves=2"


def text_with(merged, **columns):
    """The lesson, had the results been these."""
    for name, values in columns.items():
        merged.results[name] = values
    vars(merged).pop("sound", None), vars(merged).pop("jobs", None)
    lesson = lessons.of(merged)
    assert render(lesson.plot, ["svg"])["svg"]
    return lesson.text


def test_every_shipped_study_has_a_lesson():
    assert set(keys.options("experiment")) - {"best_fit"} == set(lessons.NAMES)


def test_a_lesson_leads_the_summary_and_the_report_unless_its_rows_are_missing(cli):
    words = f"train experiment=bias_variance steps=5 {FEW}"
    _, out, _ = cli(f"{words} alpha=[0,0.1,1] out=whole")
    assert "expected loss is" in " ".join(out.split("\n\n")[1].split()[:20])
    page = Path("whole/report.html").read_text()
    assert page.split("<h2>")[1].startswith("Variance traded for bias")
    status, out, _ = cli(f"{words} alpha=0.1 report=false")
    assert status == 0 and "U-shaped" not in out and "textbook" not in out


def test_the_u_is_claimed_only_where_it_appears(run):
    merged = Merged([run(f"train experiment=bias_variance steps=5 {FEW} alpha=[0,0.1,1]")])
    assert "Up to alpha=0.1 it falls from 3 to 1" in text_with(merged, expected_loss=[3.0, 1, 2])
    assert "does not appear" in text_with(merged, expected_loss=[1.01, 1, 2])


def test_each_descent_is_claimed_only_where_it_appears(run):
    words = f"train -m experiment=double_descent steps=5 {FEW} alpha=0 model.hidden=1,2,4,8"
    merged = Merged([run(words)])
    for losses, expected in (
        ([5, 3, 9, 4], "from 5 at width 1 to 3 at width 2, up to 9 at width 4, and down to 4 at"),
        ([3, 4, 9, 4], "no first descent"),
        ([5, 3, 8, 9], "no second descent"),
        ([5, 4, 3, 3], "no double descent"),
    ):
        assert expected in text_with(merged, expected_loss=np.array(losses, dtype=float))
    assert "From width 4 on" in text_with(merged, train_loss=[1, 0.5, 0.001, 0.0001])


def test_the_lasso_is_credited_with_the_real_inputs_that_it_keeps(run):
    done = run("cv experiment=l1_vs_l2 steps=200 resample=none alpha=[0.1,0.2] cv.repeats=1")
    merged = Merged([done])
    kept = merged.about("inputs", merged.jobs[0].chosen)["kept"].sum()
    text = text_with(merged)
    assert f"L1 keeps {kept} of 200 inputs, with 5 of the 5 real ones, and L2 keeps 200" in text
    assert "Sparsity pays" in text and "does not pay" in text_with(merged, holdout_loss=1.0)


def test_two_strengths_are_explained_by_the_losses_at_each(run):
    words = f"cv experiment=cv_vs_bayes steps=5 alpha=[0.001,0.01] cv.repeats=1 {CHAINS}"
    merged = Merged([run(words)])
    rows = merged.results
    tuned = rows["id"] == merged.jobs[0].record["chosen"]
    sampled = rows["command"] == "bayes"
    far = {"lambda": np.select([tuned, sampled], [9, 1.0], 0.5), "cv_se": 0.0}
    text = text_with(merged, **far, holdout_loss=np.where(sampled, 1.0, 2.0))
    assert "9 times apart" in text and "averages many" in text
    assert "averages many" not in text_with(merged, holdout_loss=2.0)
    assert "they agree" in text_with(merged, **{"lambda": np.where(sampled, 8, rows["lambda"])})


def test_flatness_and_its_worth_are_told_apart(run):
    words = "spectrum experiment=flat_minima steps=5 model=linear"
    merged = Merged([run(words, "weight_noise=[0.01,0.03,0.1,0.2]")])
    text = text_with(merged, hessian_trace=[8.0, 6, 4, 2], holdout_loss=[4.0, 3, 2, 3])
    assert "trace falls by 75%" in text and "only up to a point" in text
    text = text_with(merged, hessian_trace=8.0, holdout_loss=[2.0, 3, 4, 5])
    assert "nothing flatter" in text and "does not help" in text


@pytest.mark.parametrize(("left", "answer"), [(0.5, "acts in part like"), (1.0, "does not act")])
def test_dropout_is_judged_by_the_seeds_variance_that_it_removes(run, left, answer):
    words = f"compare experiment=dropout_vs_ensemble steps=5 {FEW} dropout=0.1 ensemble=2"
    merged = Merged([run(f"{words} cv.folds=2 cv.repeats=1")])
    board = merged.table("leaderboard")
    board["variance_seed"] = board["method"].map({"none": 1, "dropout": left, "ensemble": 0.1})
    assert answer in text_with(merged)


def test_early_stopping_marks_the_step_that_it_restored(run):
    done = run("train experiment=early_stopping steps=300 optimizer.lr=0.03 resample=none")
    lesson = lessons.of(Merged([done]))
    assert "overfits" in lesson.text
    assert f"restores step {done.results['restored_step'][1]:.0f}," in lesson.text
    assert b"restored step" in render(lesson.plot, ["svg"])["svg"]


def test_confidence_is_judged_against_the_shares_observed(run):
    merged = Merged([run("train experiment=label_smoothing steps=50 label_smoothing=[0,0.1,0.8]")])
    table = merged.table("calibration")
    table["predicted"] = 0.8
    table["observed"] = table["id"].map({"j0-0": 0.6, "j0-1": 0.79, "j0-2": 0.9})
    text = text_with(merged)
    assert "overconfident: its probabilities miss the observed shares by 0.2 " in text
    assert "by 0.1 cuts that to 0.01," in text and "At 0.8 it is underconfident" in text
    table["observed"] = table["id"].map({"j0-0": 0.8, "j0-1": 0.85, "j0-2": 0.9})
    assert "does not improve" in text_with(merged)
