"""One suite over every option in configs/ and every strength."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from options import BESIDES_ALPHA, EVERYTHING, OPTIONS, PENALTIES, VARIANTS, fits
from support import compute

from regexp.settings import keys


def outputs(members, **machine):
    return [result["outputs"] for result in compute(*members, **machine)]


def with_strengths(fit, **strengths):
    return replace(fit, strengths=replace(fit.strengths, **strengths))


@pytest.mark.parametrize("option", [*OPTIONS, *BESIDES_ALPHA, *VARIANTS, EVERYTHING])
def test_a_seed_repeats_and_a_network_trains_the_same_alone_as_in_a_stack(option):
    own = fits(option)
    stronger = {name: 1.5 * value for name, value in vars(own[0].strengths).items()}
    stack = [*(with_strengths(fit, **stronger) for fit in own), *own]
    together = outputs(stack)
    assert all(np.isfinite(values).all() for values in together)
    assert all(map(np.array_equal, together, outputs(stack), strict=True))
    for at in (0, -1, len(own) + 1):
        assert_allclose(outputs([stack[at]])[0], together[at], rtol=0, atol=1e-9)
    assert not np.array_equal(outputs([replace(own[0], seed=(99,))])[0], together[len(own)])


@pytest.mark.parametrize("option", [*PENALTIES, *BESIDES_ALPHA])
def test_zero_strength_changes_nothing_and_some_strength_changes_something(option):
    name = "alpha" if option in PENALTIES else option.partition("=")[0]
    fit = fits(option if option in PENALTIES else f"penalty=none {option}")[0]
    zero, some = outputs([with_strengths(fit, **{name: value}) for value in (0, 0.2)])
    (plain,) = outputs(fits("penalty=none")[:1])
    assert_allclose(zero, plain, rtol=0, atol=1e-9)
    assert np.abs(some - plain).max() > 0.01


@pytest.mark.parametrize("group", ["schedule", "stopping", "optimizer", "penalty"])
def test_each_option_of_a_group_trains_another_network(group):
    found = [
        outputs(fits(f"{group}={name}")[:1])[0].round(7).tobytes() for name in keys.options(group)
    ]
    assert len(set(found)) == len(found)


def test_the_number_of_workers_changes_nothing(monkeypatch):
    own = fits(EVERYTHING)
    monkeypatch.setattr("regexp.runtime.workers.FORK_SECONDS", 0)
    alone, forked = outputs(own), outputs(own, n_workers=2)
    monkeypatch.setattr("regexp.runtime.workers.FORKS", False)
    for others in (forked, outputs(own, n_workers=2)):
        assert_allclose(np.concatenate(others), np.concatenate(alone), rtol=0, atol=1e-9)
