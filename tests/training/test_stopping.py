from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import ADAM, DESCENT, LBFGS, MLP, compute, make_fit, make_rows, ridge, trained

from regexp.data.rows import Data
from regexp.settings import Optimizer, Schedule, Stopping
from regexp.training.loop import HISTORY, Training
from regexp.training.schedules import alpha_factors

ALL = make_rows(80, 8)
ROWS, STOP = ALL.take(slice(30)), ALL.take(slice(30, None))


def column(result, name):
    return result["history"][:, HISTORY.index(name)]


def stopping_losses(rule, steps=19):
    """With 19 steps, every step is checked and logged."""
    fit = make_fit(
        ROWS,
        "none",
        Optimizer(name="adam", lr=0.1, momentum=0.9),
        MLP,
        steps,
        stop=STOP,
        stopping=rule,
    )
    (result,) = compute(fit)
    return fit, result, column(result, "stopping_loss")[1:]


@pytest.mark.parametrize("average", [0, 0.9])
@pytest.mark.parametrize("patience", [3, 1000])
def test_the_best_weights_come_back_however_training_ends(patience, average):
    from regexp.networks.predictor import Predictor

    fit, result, losses = stopping_losses(
        Stopping(name="patience", patience=patience, average=average)
    )
    assert result["steps"] == len(losses) == min(losses.argmin() + 1 + patience, 19)
    outputs = Predictor(MLP, "regression", 1, fit.scaler, result["theta"][None]).outputs(STOP.x)
    assert np.mean((outputs - STOP.y) ** 2) / ROWS.y.var() == pytest.approx(losses.min())
    assert losses.min() < losses[-1]
    assert result["restored_step"] == losses.argmin() + 1


def test_generalization_loss_stops_at_the_first_excess():
    _, _, losses = stopping_losses(Stopping(name="generalization_loss", threshold=0.07))
    excess = losses / np.minimum.accumulate(losses) - 1
    assert excess[-1] > 0.07 >= excess[:-1].max()


def test_converged_stops_at_the_optimum():
    rows, rule = make_rows(), Stopping(name="converged", tolerance=1e-10, patience=2)
    result = trained(rows, "l2", DESCENT, alpha=0.3, stopping=rule)
    assert result["steps"] < 500
    assert_allclose(result["theta"][:5], ridge(rows, 0.3), atol=1e-5)


@pytest.mark.parametrize("optimizer", [ADAM, LBFGS])
def test_networks_that_stop_leave_the_stack_and_change_nothing_for_the_rest(optimizer):
    rule = Stopping(name="patience", patience=3, average=0.5)
    groups = [
        [
            make_fit(ROWS, "l2", optimizer, MLP, 50, seed, STOP, stopping=rule, alpha=a)
            for a in (1e-4, 0.03, 0.3)
        ]
        for seed in range(3)
    ]
    training, sizes = Training(groups, "cpu"), []
    while training.live.any():
        sizes.append(training.nets.size)
        training.advance_()
    assert sizes[0] == 9 > 3 >= sizes[-1]
    for fit, result in zip(training.fits, training.results(), strict=True):
        assert_allclose(compute(fit)[0]["theta"], result["theta"], atol=1e-9)


def test_a_diverged_network_gets_a_status_and_its_neighbour_carries_on():
    rows = make_rows()
    sound, wild = compute(*(make_fit(rows, "l2", DESCENT, alpha=alpha) for alpha in (0.3, 50)))
    assert wild["diverged"] and not sound["diverged"]
    assert_allclose(sound["theta"][:5], ridge(rows, 0.3), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "quarter"),
    [
        ("linear", 0.95),
        ("cosine", 0.2 + 3 * (1 - 0.5**0.5) / 2),
        ("exponential", 0.4),
        ("step", 0.2),
    ],
)
def test_schedules_run_from_start_to_end_either_way(name, quarter):
    for start, end in ((0.2, 3.2), (3.2, 0.2)):
        recipe = make_fit(
            ROWS, steps=101, schedule=Schedule(name=name, start=start, end=end, stages=3)
        ).recipe
        factors = alpha_factors(recipe, np.array([0, 25, 75, 100]))
        assert_allclose(factors[[0, 1 if start < end else 2, 3]], [start, quarter, end])


def test_the_alpha_in_force_is_logged_and_decides_the_optimum():
    rows, schedule = make_rows(), Schedule(name="step", start=5, end=0.5)
    result = trained(rows, "l2", DESCENT, alpha=0.4, schedule=schedule)
    assert set(column(result, "alpha")) == {2, 0.2}
    assert_allclose(result["theta"][:5], ridge(rows, 0.2), atol=1e-9)
    assert column(result, "penalty")[-1] == pytest.approx(0.1 * np.square(ridge(rows, 0.2)).sum())


@pytest.mark.parametrize("wild", [1e300, np.inf])
def test_a_wild_row_to_predict_does_not_make_a_fit_diverged(wild):
    x = ALL.x
    x[-1, 0] = wild
    rows = Data(x, ALL.y, ALL.data.numeric).all_rows()
    fit = make_fit(rows.take(slice(30)), steps=20, dtype="float32")
    (plain,), (exposed,) = compute(fit), compute(replace(fit, predict=rows.take(slice(30, None))))
    assert not exposed["diverged"]
    assert np.array_equal(plain["theta"], exposed["theta"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_history_is_the_same_beside_a_fit_with_no_holdout(order):
    fits = [replace(make_fit(ROWS, steps=20), predict=rows) for rows in (STOP, STOP.take(slice(0)))]
    for fit, result in zip(fits[::order], compute(*fits[::order]), strict=True):
        assert_allclose(result["history"], compute(fit)[0]["history"], atol=1e-12)
        assert np.isnan(column(result, "holdout_loss")).all() == (len(fit.predict) == 0)
