"""The compiled passes against torch's functions and autograd, at each width of vector."""

import random

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from regexp.networks import compiled
from regexp.networks.activations import ACTIVATIONS
from regexp.networks.batch import DRAWS_OVERRUN, Batch, Table, UnitDropout
from regexp.networks.cnn import small_cnn
from regexp.networks.compiled import CompiledNetworks
from regexp.networks.dense import AutogradDense, Dense
from regexp.networks.kernels import compiler
from regexp.networks.kernels.elementwise import Memory, fused
from regexp.networks.losses import LOSSES
from regexp.networks.modules import Module, ModuleNetworks

PROCESSORS = {"4 lanes": (16, 32), "8 lanes": (32, 16), "16 lanes": (64, 32)}
TOLERANCES = {torch.float32: 2e-5, torch.float64: 1e-12}


@pytest.fixture(params=PROCESSORS)
def lanes(request, monkeypatch):
    """LLVM splits a vector that is wider than this processor's."""
    monkeypatch.setattr(
        compiler, "processor", lambda: compiler.Processor(*PROCESSORS[request.param])
    )
    for name in ("loss_kernel", "outputs_kernel"):
        monkeypatch.setattr(compiled, name, getattr(compiled, name).__wrapped__)


def random_case(seed):
    """Six seeds in a row cover every depth, activation, loss and type, and dropout."""
    rng = np.random.default_rng(seed)
    dtype = [torch.float32, torch.float64][seed % 2]
    hidden = tuple(rng.choice([1, 3, 8, 17, 40], [2, 1, 1, 2, 1, 0][seed % 6]).tolist())
    loss = list(LOSSES)[seed % 4]
    n_outputs = 1 if loss == "binary" else int(rng.choice([2, 3, 19]))
    dense = Dense(int(rng.choice([1, 5, 16, 35])), hidden, n_outputs, list(ACTIVATIONS)[seed % 5])
    width = int(rng.choice([1, 7, 64, 150]))

    def tensor(values):
        return torch.tensor(values, dtype=dtype)

    x = tensor(rng.normal(size=(30, dense.n_inputs)))
    y = tensor(rng.dirichlet(np.ones(max(n_outputs, 2)), 30)[:, :n_outputs]).contiguous()
    table = Table(x, y, tensor(rng.random(30)), loss)
    batch = Batch(table, torch.tensor(rng.integers(30, size=(2, width))), torch.tensor([3, 90]))
    draws = tensor(rng.random(100 + sum(hidden) * width + DRAWS_OVERRUN))
    dropout = UnitDropout(draws, tensor(rng.random((6, 1)) / 2)) if hidden and seed % 3 else None
    return dense, tensor(rng.normal(0, 0.4, (6, dense.n_parameters))), batch, dropout


def assert_close(found, expected, dtype):
    assert_allclose(found, expected, rtol=0, atol=TOLERANCES[dtype] * max(1, expected.abs().max()))


@pytest.mark.parametrize("seed", range(6))
def test_losses_gradients_and_outputs_are_autograds(lanes, seed):
    dense, theta, batch, dropout = random_case(seed + compiler.processor().vector_bytes)
    kernels, plain = CompiledNetworks(dense, theta, 2), AutogradDense(dense, theta, 2, theta.dtype)
    kernels.dropout = plain.dropout = dropout
    kernels.grad.fill_(torch.nan)
    assert_close(kernels.gradient_(batch), plain.gradient_(batch), theta.dtype)
    assert_close(kernels.grad, plain.grad, theta.dtype)
    module = dense.module().to(theta.dtype).requires_grad_(False)
    torch.nn.utils.vector_to_parameters(theta[-1], module.parameters())
    found = CompiledNetworks(dense, theta, 1).outputs(batch.table.x)[-1]
    assert_close(found, module(batch.table.x), theta.dtype)


def odd_chain():
    return nn.Sequential(
        nn.Unflatten(1, (2, 5, 4)),
        nn.Sequential(nn.Conv2d(2, 9, (3, 2), stride=(2, 1), padding=(2, 0)), nn.SiLU()),
        nn.Conv2d(9, 17, 2, dilation=2, padding=1),
        nn.Flatten(),
        nn.Tanh(),
        nn.Linear(17 * 4 * 3, 4),
        nn.Linear(4, 3),
    )


class Skipping(nn.Module):
    """Its layers are declared in another order than they run."""

    def __init__(self):
        super().__init__()
        self.last, self.line, self.unread = nn.Linear(9, 3), nn.Linear(40, 3), nn.Linear(9, 2)
        self.block = nn.Sequential(nn.Linear(9, 20), nn.GELU(), nn.Linear(20, 9))
        self.first, self.back = nn.Linear(40, 9), nn.Linear(9, 40)
        self.again = nn.Linear(40, 9)

    def forward(self, x):
        h = torch.tanh(self.first(x))
        self.unread(h)
        h = nn.functional.relu(h + self.block(h))
        return self.line(x) + self.last(self.again((self.back(h) + x).sigmoid()) + h)


@pytest.mark.parametrize(
    "make", [Skipping, odd_chain, lambda: small_cnn(40, 3, (1, 8, 5), (8, 16))]
)
def test_a_module_of_affine_layers_is_compiled_and_gives_autograds_gradient(make):
    shape, rng = Module(make, 40, 3), np.random.default_rng(0)
    theta = torch.stack([shape.initial(rng) for _ in range(4)])
    x, y = torch.tensor(rng.normal(size=(30, 40))), torch.tensor(rng.dirichlet(np.ones(3), 30))
    rows = torch.tensor(rng.integers(30, size=(2, 70)))
    batch = Batch(Table(x, y, torch.tensor(rng.random(30)), "multiclass"), rows, rows[:, 0])
    kernels, plain = (
        shape.stack(theta, 2, theta.dtype),
        ModuleNetworks(shape, theta, 2, theta.dtype),
    )
    assert kernels.compiled
    assert_close(kernels.gradient_(batch), plain.gradient_(batch), theta.dtype)
    assert_close(kernels.grad, plain.grad, theta.dtype)


class Doubling(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


class Written(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.a, self.b, self.written, self.n_calls = nn.Linear(3, 3), nn.Linear(3, 3), forward, 0

    def forward(self, x):
        return self.written(self, x)


def counting(module, x):
    module.n_calls += 1
    return module.b(module.a(x).relu() if module.n_calls > 99 else module.a(x))


def test_a_written_forward_is_read_as_layers():
    shape = Module(lambda: Written(lambda m, x: m.b(m.a(x).relu()) + x), 3, 3)
    assert [(each.activation, each.addend) for each in shape.layers] == [("relu", None), (None, 0)]


def hooked(layer):
    layer.register_forward_hook(lambda layer, x, z: 2 * z)
    return layer


@pytest.mark.parametrize(
    "parts",
    [
        lambda: [Doubling(3, 3)],
        lambda: [Written(counting)],
        lambda: [Written(lambda m, x: m.b(m.a(x).relu() if m.training else m.a(x)))],
        lambda: [Written(lambda m, x: m.b(m.a(x) if random.random() < 0.999 else x))],
        lambda: [Written(lambda m, x: m.b((z := m.a(x)).relu()) + z)],
        lambda: [Written(lambda m, x: m.b(m.a(x).relu() + x))],
        lambda: [Written(lambda m, x: m.b(m.a(x) + 1))],
        lambda: [Written(lambda m, x: m.a(m.a(x)))],
        lambda: [hooked(nn.Linear(3, 3))],
        lambda: [nn.Linear(3, 3)] * 2,
        lambda: [nn.Linear(3, 3, bias=False)],
        lambda: [nn.Linear(3, 3).requires_grad_(False), nn.Linear(3, 3)],
        lambda: [nn.Linear(3, 3), nn.Tanh()],
        lambda: [nn.Tanh(), nn.Linear(3, 3)],
        lambda: [nn.Linear(3, 3), nn.GELU("tanh"), nn.Linear(3, 3)],
        lambda: [nn.Unflatten(1, (3, 1)), nn.Linear(1, 1), nn.Flatten()],
    ],
)
def test_a_module_that_is_anything_more_than_affine_layers_goes_through_autograd(parts):
    assert not Module(lambda: nn.Sequential(*parts()), 3, 3).layers


def applied(formula, values):
    out = torch.empty_like(values)
    fused(lambda memory: memory.write_(out, formula(memory.read(values))), values)()
    return out


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", ["exp", "sigmoid", "tanh", "erf", "log"])
def test_functions_are_torchs_to_a_few_roundings(name, dtype):
    x = torch.linspace(-20, 20, 40_001, dtype=dtype)[None]
    x = 1 + x.abs() ** 3 if name == "log" else x
    found, expected = applied(lambda v: getattr(v, name)(), x), getattr(x.double(), name)()
    epsilon = torch.finfo(dtype).eps
    assert_allclose(found, expected, rtol=10 * epsilon, atol=0 if name == "exp" else 20 * epsilon)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_saturate_and_pass_on_nan(name):
    z = torch.tensor([[-1e30, -200, 0, 200, 1e30, torch.nan]])
    found, expected = applied(ACTIVATIONS[name].value, z), ACTIVATIONS[name].module()(z)
    assert_allclose(found[:, 1:], expected[:, 1:], atol=1e-6, rtol=1e-6)
    assert abs(found[0, 0] - expected[0, 0]) < 1e-6


def test_a_formula_gives_the_same_compiled_as_in_torch(lanes):
    generator = torch.Generator().manual_seed(0)
    given = [torch.randn(shape, generator=generator) for shape in ((3, 37), (3, 1), (37,), ())]
    out = torch.empty(3, 37)

    def formula(memory):
        each, by_net, by_weight, one = map(memory.read, given)
        memory.write_(out, (each.sign() * by_net - 2 / by_weight).clamp(-one.abs(), one.abs() * 9))

    formula(Memory())
    expected = out.clone()
    out.zero_()
    fused(formula, out)()
    assert_allclose(out, expected, atol=1e-6)


def test_a_kernel_refuses_tensors_that_it_would_misread():
    dense, theta, batch, _ = random_case(0)
    networks, x = CompiledNetworks(dense, theta, 2), batch.table.x
    for wrong in (x.double(), x.repeat(1, 2), x.repeat_interleave(2, 0)[::2]):
        with pytest.raises((TypeError, ValueError)):
            networks.gradient_(batch._replace(table=batch.table._replace(x=wrong)))
