"""regexp's engine and its peers. Each takes a workload and a device, and returns a function that
trains every network and gives their validation losses. Compiling happens at the first call.

A stacked peer comes in two forms, with its library's threads and with one stack a core, because
either can be the faster.
"""

import math
import os
import warnings
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed
from workloads import BETAS


def _engine_parts():
    """The modules of fits, of the runner and of machines. Version 0.1 has them in one package."""
    old = (Path(import_module("regexp").__file__).parent / "engine" / "fit.py").exists()
    names = ("training.fit", "runtime.runner", "runtime.work")
    return [import_module(f"regexp.{'engine.' + n.split('.')[1] if old else n}") for n in names]


def _finish(study, device):
    _, runner, work = _engine_parts()
    return runner.Runner(work.Machine(cpu_count() if device == "cpu" else 1, device)).finish(study)


def engine(work, device, dtype="float32", **noise):
    from regexp.data.rows import Data, Rows
    from regexp.settings import Model, Optimizer, Penalty
    from regexp.statistics.losses import row_losses

    parts, (x, y) = _engine_parts()[0], (values.astype(float) for values in work.data())
    adam = Optimizer(name="adam", lr=work.rate, momentum=BETAS[0])
    model = Model(name="mlp", hidden=work.sizes[1:-1], activation=work.activation)
    penalty, noise = Penalty(name=work.penalty), {"dropout": work.dropout} | noise
    recipe = parts.Recipe(model, penalty, adam, work.steps, work.batch, dtype=dtype)
    if n_classes := work.sizes[-1] if work.sizes[-1] > 1 else 0:
        y = y[:, 0].argsort().argsort() * n_classes // len(y)
    data = Data(x, y, np.ones(x.shape[1], dtype=bool), n_classes)

    def study():
        folds = [[Rows(data, rows) for rows in fold] for fold in zip(*work.folds(), strict=True)]
        fits = [
            parts.Fit(recipe, parts.Strengths(alpha, **noise), *rows, (fold,))
            for alpha in work.alphas.tolist()
            for fold, rows in enumerate(folds)
        ]
        pairs = zip(fits, (yield fits), strict=True)
        return [row_losses(result["outputs"], fit.predict.y).mean() for fit, result in pairs]

    return lambda: _finish(study(), device)


def chains(size, device):
    """Four chains of `regexp bayes`'s network on so many rows, for so many draws: each one's σ²."""
    from regexp.data.rows import Data
    from regexp.posterior.chains import Chain
    from regexp.settings import Model, Optimizer, Penalty, Posterior, Prior

    parts, (n_rows, n_draws), rng = _engine_parts()[0], size, np.random.default_rng(0)
    x = rng.standard_normal((n_rows, 10))
    y = np.sin(x[:, :1]) + x[:, 1:2] / 2 + rng.standard_normal((n_rows, 1))
    rows = Data(x, y, np.ones(10, dtype=bool)).all_rows()
    settings = Posterior(name="hmc", warmup=n_draws // 2, draws=n_draws // 2, moves=100)
    model = Model(name="mlp", hidden=(64,), activation="tanh")
    recipe = parts.Recipe(model, Penalty(name="l2"), Optimizer(name="adam"), 100 * n_draws)
    prior = Prior(eta="auto", groups="layer", bias="wide", bias_eta=2, sigma="inverse_gamma")

    def study():
        fits = [parts.Fit(recipe, parts.Strengths(), rows, rows, (seed,)) for seed in range(4)]
        return [each["noise"][-1] for each in (yield [Chain(fit, prior, settings) for fit in fits])]

    return lambda: _finish(study(), device)


def _sample(work):
    """Peers that train one network at a time are timed on a fifth of a long grid."""
    return work.alphas[2::5] if len(work.alphas) >= cpu_count() * 5 else work.alphas


def perceptron(hidden, batch, n_epochs, rate, alpha=0):
    """scikit-learn's network, never stopping early, with regexp's α on its own scale."""
    from sklearn.neural_network import MLPRegressor

    return MLPRegressor(
        hidden_layer_sizes=hidden,
        alpha=batch * alpha / 2,
        batch_size=batch,
        learning_rate_init=rate,
        max_iter=n_epochs,
        n_iter_no_change=n_epochs,
        beta_2=BETAS[1],
        random_state=0,
    )


def _scikit_fit(work, alpha, x, y, train, scored):
    warnings.simplefilter("ignore")
    n_epochs = work.steps * work.batch // len(train)
    model = perceptron(work.sizes[1:-1], work.batch, n_epochs, work.rate, alpha)
    return np.square(model.fit(x[train], y[train, 0]).predict(x[scored]) - y[scored, 0]).mean()


def scikit_learn(work, device):
    data, folds = work.data(), list(zip(*work.folds(), strict=True))
    calls = [delayed(_scikit_fit)(work, a, *data, *fold) for a in _sample(work) for fold in folds]
    return lambda: Parallel(-1)(calls)


def _torch_fit(work, alpha, x, y, batches, scored):
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    x, y = torch.tensor(x), torch.tensor(y)
    layers = [nn.Linear(*size) for size in pairwise(work.sizes)]
    network = nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])
    groups = [
        {"params": [layer.weight for layer in layers], "weight_decay": alpha},
        {"params": [layer.bias for layer in layers]},
    ]
    adam = torch.optim.Adam(groups, work.rate, BETAS, fused=True)
    for rows in torch.tensor(batches):
        adam.zero_grad()
        nn.functional.mse_loss(network(x[rows]), y[rows]).backward()
        adam.step()
    return (network(x[scored]) - y[scored]).square().mean().item()


def torch_loop(work, device):
    data, folds = (
        work.data(),
        list(zip(work.batches().swapaxes(0, 1), work.folds()[1], strict=True)),
    )
    calls = [delayed(_torch_fit)(work, a, *data, *fold) for a in _sample(work) for fold in folds]
    return lambda: Parallel(-1)(calls)


def _network(relu, layers, x):
    """One network, in torch or in JAX."""
    for weight, bias in layers[:-1]:
        x = x @ weight + bias
        x = relu(x)
    return x @ layers[-1][0] + layers[-1][1]


def _loss(relu, layers, x, y):
    return ((_network(relu, layers, x) - y) ** 2).mean()


def _torch_stack(work, device, strengths, data, initial, batches):
    import torch

    torch.set_flush_denormal(True)
    put = partial(torch.tensor, device=device)
    (x, y), alphas = map(put, data), put(work.alphas[strengths]).float().view(-1, 1, 1, 1)
    layers = [[put(part[strengths]).requires_grad_() for part in layer] for layer in initial]
    losses = torch.vmap(torch.vmap(partial(_loss, torch.relu)), in_dims=(0, None, None))
    adam = torch.optim.Adam([p for layer in layers for p in layer], work.rate, BETAS, fused=True)
    for rows in put(batches):
        adam.zero_grad()
        losses(layers, x[rows], y[rows]).sum().backward()
        for weight, _ in layers:
            weight.grad.addcmul_(alphas, weight.detach())
        adam.step()
    scored = put(work.folds()[1])
    return losses(layers, x[scored], y[scored]).flatten().tolist()


def torch_vmap(work, device, n_stacks=1):
    shared = work.data(), work.initial(), work.batches()
    parts = np.array_split(np.arange(len(work.alphas)), min(n_stacks, len(work.alphas)))
    calls = [delayed(_torch_stack)(work, device, part, *shared) for part in parts]
    return lambda: np.concatenate(Parallel(n_stacks)(calls))


def jax_scan(work, device, n_stacks=1):
    os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={n_stacks}"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", device)
    x, y = map(jnp.asarray, work.data())
    tree, loss = jax.tree.map, partial(_loss, jax.nn.relu)

    def fit(layers, alpha, batches, scored):
        def step(state, rows):
            layers, mean, square, t = state
            grad = jax.grad(loss)(layers, x[rows], y[rows])
            grad = [(dw + alpha * w, db) for (dw, db), (w, _) in zip(grad, layers, strict=True)]
            mean = tree(lambda m, g: m + (1 - BETAS[0]) * (g - m), mean, grad)
            square = tree(lambda v, g: v + (1 - BETAS[1]) * (g * g - v), square, grad)
            rate = work.rate * jnp.sqrt(1 - BETAS[1] ** t) / (1 - BETAS[0] ** t)
            layers = tree(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, mean, square)
            return (layers, mean, square, t + 1), None

        zeros = tree(jnp.zeros_like, layers)
        (layers, *_), _ = jax.lax.scan(step, (layers, zeros, zeros, 1.0), batches)
        return loss(layers, x[scored], y[scored])

    stack = jax.vmap(jax.vmap(fit, (0, None, 1, 0)), (0, 0, None, None))
    own = work.initial(), work.alphas.astype(np.float32)
    if (n_stacks := math.gcd(n_stacks, len(work.alphas))) > 1:
        own = tree(lambda part: part.reshape(n_stacks, -1, *part.shape[1:]), own)
        compiled = jax.pmap(stack, in_axes=(0, 0, None, None))
    else:
        compiled = jax.jit(stack)
    arguments = *own, work.batches(), work.folds()[1]
    return lambda: np.asarray(compiled(*arguments)).ravel()


def large_product_rate(device):
    """The machine's FLOP/s, with a large float32 product on every core."""
    n_workers = cpu_count() if device == "cpu" else 1
    return sum(Parallel(n_workers)([delayed(_product_rate)(device)] * n_workers))


def _product_rate(device):
    import timeit

    import torch

    side = 1536 if device == "cpu" else 8192
    a = torch.randn(1, side, side, device=device)
    return 2 * side**3 / min(timeit.repeat(lambda: (a @ a)[0, 0, 0].item(), number=1, repeat=8))


PEERS = {
    "scikit-learn": scikit_learn,
    "torch loop": torch_loop,
    "torch vmap": torch_vmap,
    "torch vmap, a stack a core": partial(torch_vmap, n_stacks=cpu_count()),
    "JAX": jax_scan,
    "JAX, a stack a core": partial(jax_scan, n_stacks=cpu_count()),
}
