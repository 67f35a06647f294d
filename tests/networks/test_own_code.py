from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from support import MLP, make_rows, trained

import regexp
from regexp.errors import UserError
from regexp.networks.building import build
from regexp.networks.user_code import forget_edited_code, source
from regexp.settings import Model, Penalty
from regexp.training.penalties import block_factors

MODULE = "train steps=30 resample=none model=module model._target_=user_code."


@pytest.mark.parametrize("function", ["half_square", "branching"])
def test_a_custom_half_square_is_l2(function):
    custom, l2 = (
        trained(make_rows(), p, model=MLP, steps=50, alpha=0.03)
        for p in (Penalty(name="custom", target=f"user_code.{function}"), "l2")
    )
    assert_allclose(custom["theta"], l2["theta"], atol=1e-10)
    assert_allclose(custom["history"], l2["history"], atol=1e-10)


def test_penalties_reach_a_modules_weights_and_not_its_biases_or_gains():
    shape = build(Model(name="module", target="user_code.Normalized"), 3, 1)
    factors = zip(shape.blocks, block_factors(Penalty(name="l2"), shape), strict=True)
    assert [block.name for block, factor in factors if factor] == ["first.weight", "last.weight"]


def test_each_network_keeps_its_own_running_statistics(run):
    (network,) = run(MODULE + "Normalized").to_module().networks
    assert not torch.equal(network.batch_norm.running_var, torch.ones(6))


def test_a_module_with_its_own_dropout_repeats_and_leaves_torchs_generator_alone(run):
    before = torch.get_rng_state()
    first, second = (
        run(MODULE + "dropping", f"workers={n}").results["holdout_loss"][0] for n in (1, 2)
    )
    assert first == second
    assert torch.equal(before, torch.get_rng_state())


def test_opening_a_run_executes_no_code_that_it_names_unless_trusted(run):
    done = run(MODULE + "plain", "model.args.width=3")
    frame = pd.DataFrame(np.full((2, 10), 0.5), columns=[f"x{n}" for n in range(1, 11)])
    with pytest.raises(UserError, match="--trust-code"):
        regexp.load(done.path).predict(frame)
    assert regexp.load(done.path, trust_code=True).predict(frame).equals(done.predict(frame))
    assert done.results["n_weights"][0] == 33


@pytest.mark.parametrize("fate", ["raises", "dies"])
def test_one_failed_job_does_not_cost_the_other(run, fate):
    done = run(MODULE + "Fragile", "-m", f"model.args.fate={fate},lives", "workers=2")
    assert list(done.results["status"]) == ["failed", "ok"]
    assert {"raises": "a fault in the module", "dies": "died"}[fate] in done.results["error"][0]
    assert done.chosen_id() == "j1-0"


@pytest.mark.parametrize("layout", [(40, 6, 5), (40, 2, 6, 5), (40, 6, 5, 2)])
def test_a_cnn_trains_on_an_npz_and_predicts_one(run, layout):
    labels = np.array(["dark", "light"] * 20)
    images = np.random.default_rng(0).normal(size=layout)
    images[1::2] += 2
    np.savez("images.npz", x=images, y=labels)
    done = run("train model=cnn dataset=images.npz steps=40 resample=none")
    assert list(done.predict("images.npz")["prediction"]) == list(labels)


EDITED = """
from torch import nn
from edited_width import WIDTH

def network(n_inputs, n_outputs):
    return nn.Sequential(nn.Linear(n_inputs, WIDTH() + {}), nn.Linear(WIDTH() + {}, n_outputs))
"""


def write_network(width, more):
    Path("edited_width.py").write_text(f"def WIDTH(): return {width}")
    Path("edited.py").write_text(EDITED.format(more, more))


def test_an_edit_to_a_module_or_to_one_that_it_imports_is_seen_by_the_next_run():
    sources = set()
    for width, more in ((2, 0), (2, 1), (5, 1)):
        write_network(width, more)
        forget_edited_code()
        shape = build(Model(name="module", target="edited.network"), 3, 1)
        assert shape.blocks[0].shape == (width + more, 3)
        sources.add(source("edited.network"))
    assert len(sources) == 3
