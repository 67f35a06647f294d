"""The CUDA path against the CPU's. Without a GPU, only the retreat from a full memory is tested."""

import pytest
import torch
from numpy.testing import assert_allclose
from support import ADAM, LBFGS, MLP, SGD, compute, make_fit, make_rows

from regexp.runtime import packing
from regexp.settings import Schedule, Stopping

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
ROWS = make_rows()
NOISY = {"dropout": 0.2, "weight_noise": 0.05, "input_noise": 0.1, "input_dropout": 0.1}


@needs_gpu
@pytest.mark.parametrize(
    "keys",
    [
        {"optimizer": ADAM, "batch_size": 16},
        {
            "optimizer": SGD,
            "batch_size": 16,
            "penalty": "l1",
            "schedule": Schedule(name="linear", start=0.1),
        },
        {"optimizer": ADAM, "batch_size": 16, "penalty": "group_lasso", **NOISY},
        {
            "optimizer": ADAM,
            "stop": ROWS.take(slice(9)),
            "stopping": Stopping(name="patience", patience=2, average=0.9),
        },
        {"optimizer": LBFGS},
    ],
)
def test_50_float64_steps_match_the_cpus(keys):
    fits = [
        make_fit(ROWS, model=MLP, steps=50, seed=seed, alpha=alpha, **keys)
        for seed in range(3)
        for alpha in (1e-3, 0.02)
    ]
    for cpu, gpu in zip(compute(*fits), compute(*fits, device="cuda"), strict=True):
        assert_allclose(gpu["theta"], cpu["theta"], atol=1e-6)  # CUDA's Adam takes a float32 rate.


@needs_gpu
def test_the_sampler_runs_on_the_gpu(run):
    command = (
        "bayes model=linear dtype=float64 posterior.draws=4 posterior.warmup=4 posterior.moves=5"
    )
    cpu, gpu = (run(command, f"device={device}").results for device in ("cpu", "cuda"))
    assert_allclose(gpu["holdout_loss"], cpu["holdout_loss"], rtol=1e-3)


def test_a_stack_that_runs_out_of_memory_is_cut_smaller(monkeypatch):
    fits = [make_fit(ROWS, model=MLP, steps=20, alpha=alpha) for alpha in (0.1, 0.2, 0.3, 0.4, 0.5)]
    expected, train = compute(*fits), packing.train

    def cramped(groups, device, tick):
        if len(groups[0]) > 2:
            raise torch.OutOfMemoryError
        return train(groups, device, tick)

    monkeypatch.setattr(packing, "train", cramped)
    for found, result in zip(compute(*fits), expected, strict=True):
        assert_allclose(found["theta"], result["theta"], atol=1e-9)
