"""The CUDA path against the CPU's. Without a GPU, only the retreat from a full memory is tested."""

import pytest
import torch
from numpy.testing import assert_allclose
from options import BESIDES_ALPHA, EVERYTHING, OPTIONS, VARIANTS, fits
from support import ADAM, LBFGS, MLP, QUICK, SGD, compute, houses, make_fit, make_rows

from regexp.runtime import packing
from regexp.settings import Schedule, Stopping

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
ROWS = make_rows()
BAYES = "bayes posterior.draws=4 posterior.warmup=4"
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
    stack = [
        make_fit(ROWS, model=MLP, steps=50, seed=seed, alpha=alpha, **keys)
        for seed in range(3)
        for alpha in (1e-3, 0.02)
    ]
    for cpu, gpu in zip(compute(*stack), compute(*stack, device="cuda"), strict=True):
        assert_allclose(gpu["theta"], cpu["theta"], atol=1e-6)  # CUDA's Adam takes a float32 rate.


@needs_gpu
@pytest.mark.parametrize("option", [*OPTIONS, *BESIDES_ALPHA, *VARIANTS, EVERYTHING])
def test_every_option_trains_the_same_networks_as_on_the_cpu(option):
    stack = fits(option)
    for cpu, gpu in zip(compute(*stack), compute(*stack, device="cuda"), strict=True):
        assert_allclose(gpu["outputs"], cpu["outputs"], atol=1e-6)


@needs_gpu
@pytest.mark.parametrize(
    "command",
    [
        f"train {QUICK} ensemble=3 dropout=0.1 mc_samples=3",
        f"cv {QUICK} dataset=penguins cv.points=4",
        f"cv {QUICK} dataset=concrete cv.points=4 model.bins=4 refit=true penalty=l1",
        f"compare {QUICK} dataset=mixture cv.points=3 resample=none",
        f"compare {QUICK} dataset=penguins experiment=best_fit",
        f"spectrum {QUICK}",
        f"{BAYES} model=linear posterior.moves=5",
        f"{BAYES} model.hidden=[4] posterior.moves=5 dataset=penguins",
        f"{BAYES} model.hidden=[4] posterior=metropolis",
        "bayes model.hidden=[4] posterior=laplace",
    ],
)
def test_a_command_gives_the_same_losses_as_on_the_cpu(run, command):
    cpu, gpu = (run(command, "dtype=float64", f"device={name}") for name in ("cpu", "cuda"))
    assert gpu.results["holdout_loss"].notna().any()
    assert_allclose(gpu.results["holdout_loss"], cpu.results["holdout_loss"], rtol=1e-3)


@needs_gpu
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_model_from_the_gpu_predicts_its_holdout_loss_on_the_cpu(run, dtype):
    train, test = houses(), houses(seed=1)
    done = run(f"train {QUICK} device=cuda dtype={dtype}", data=train, test=test)
    errors = done.predict(test)["prediction"] - test["price"]
    assert_allclose(done.results["holdout_loss"][0], errors.pow(2).mean(), rtol=1e-4)


def test_a_stack_that_runs_out_of_memory_is_cut_smaller(monkeypatch):
    stack = [
        make_fit(ROWS, model=MLP, steps=20, alpha=alpha) for alpha in (0.1, 0.2, 0.3, 0.4, 0.5)
    ]
    expected, train = compute(*stack), packing.train

    def cramped(groups, device, tick):
        if len(groups[0]) > 2:
            raise torch.OutOfMemoryError
        return train(groups, device, tick)

    monkeypatch.setattr(packing, "train", cramped)
    for found, result in zip(compute(*stack), expected, strict=True):
        assert_allclose(found["theta"], result["theta"], atol=1e-9)
