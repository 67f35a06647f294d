import shlex

import numpy as np
import pytest
from support import QUICK, houses, saved

import regexp
from regexp.statistics.selection import Folding
from regexp.studies.compare import study as compare
from regexp.studies.shared.problem import Setting
from regexp.studies.shared.trial import Trial

SMALL = f"compare {QUICK} cv.points=3 cv.folds=3 resample.replicates=2 dtype=float64"


def test_every_method_is_ranked_and_its_command_reproduces_it(run):
    grids = "dropout=[0.1] weight_noise=[0.05] input_noise=[0.1] label_smoothing=[0.1] ensemble=2"
    grids += " mixup=[0.2] max_norm=[0.5] weight_average=[0.3]"
    done = run(
        f"{SMALL} {grids} dataset=penguins schedule=linear stopping.patience=3 "
        "penalty.update=subgradient"
    )
    board = done.table("leaderboard")
    assert set(board["method"]) == set(done.jobs[0]["config"]["methods"]) and len(board) == 14
    assert board[board["method"] != "mix"]["cv_loss"].is_monotonic_increasing
    assert done.chosen_id() == board["id"][0]
    reference = board.loc[board["method"] == "none", "holdout_loss"].item()
    assert np.allclose(board["diff"], board["holdout_loss"] - reference)
    assert ((board["diff_low"] <= board["diff"]) & (board["diff"] <= board["diff_high"])).all()
    for row in board.itertuples():
        again = regexp.run("train", [*shlex.split(row.reproduce)[2:], "report=false"]).results.iloc[
            0
        ]
        assert [again["holdout_loss"], again["variance"]] == pytest.approx(
            [row.holdout_loss, row.variance]
        )


def test_a_custom_penalty_is_ranked_beside_the_rest_against_any_reference(run):
    words = "methods=[l2,custom] reference=l2 penalty._target_=user_code.half_square"
    board = run(f"{SMALL} {words} dataset={saved(houses())}").table("leaderboard")
    assert sorted(board["method"]) == ["custom", "l2"]
    assert np.allclose(board["diff"], 0, atol=1e-6)


def test_what_cannot_apply_to_a_module_is_skipped_with_a_note(cli):
    status, out, _ = cli(
        "compare steps=10 report=false resample=none model=module model._target_=user_code.plain "
        "methods=[none,dropout,group_lasso]"
    )
    assert status == 0
    assert "Skipped dropout" in out and "Skipped group_lasso" in out


@pytest.mark.parametrize(("mix", "winner"), [([0.5, 2.4, 2.9], "l2"), ([0.9, 1.9, 2.85], "mix")])
def test_mix_wins_only_by_more_than_one_paired_standard_error(mix, winner):
    class ThreeFolds:
        folding = Folding(np.ones(3), 3)

    losses = {"l2": [1.0, 2.0, 3.0], "mix": mix}
    trials = {
        name: Trial(Setting(None, None, name), fold_losses=np.array(own), cv_loss=np.mean(own))
        for name, own in losses.items()
    }
    assert trials["mix"].cv_loss < trials["l2"].cv_loss
    assert compare._ranking(ThreeFolds, trials)[0].setting.method == winner


def test_a_command_reproduces_its_method_under_an_experiment_that_sets_others(run):
    board = run(f"{SMALL} experiment=dropout_vs_ensemble dropout=[0.1] resample.seeds=1")
    for row in board.table("leaderboard").itertuples():
        again = regexp.run("train", [*shlex.split(row.reproduce)[2:], "report=false"])
        assert again.results["holdout_loss"].item() == pytest.approx(row.holdout_loss)


def test_with_dataframes_the_command_is_a_python_call():
    frames = {"data": houses()[:80], "test": houses()[80:]}
    words = f"{QUICK} methods=[none,l2] cv.points=2 dataset.target=price report=false"
    row = regexp.run("compare", words, **frames).table("leaderboard").iloc[0]
    call = row["reproduce"].replace("data=...", "data=data").replace("test=...", "test=test")
    again = eval(call, {"regexp": regexp, **frames})
    assert again.results["holdout_loss"][0] == pytest.approx(row["holdout_loss"])
