"""L-BFGS for a stack: each network has its own history and its own line search."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from regexp.networks.architecture import Networks
from regexp.networks.kernels.code import Code, Whole
from regexp.networks.kernels.compiler import Call, Kernel
from regexp.networks.kernels.matrices import lane_sums
from regexp.networks.kernels.vectors import Pointer, Variable, Vector, constant, tensor
from regexp.settings import Optimizer
from regexp.training.optimizers import Descent, Update
from regexp.training.schedules import Clock

MEMORY = 10
DECREASE, CURVATURE = 1e-4, 0.9
MAX_TRIALS = 25
# The search's arrays are padded to a multiple of this, which holds whole vectors of any width.
PADDING = 16
# What it keeps for each network, with the starting values. The line search's step is `length`,
# between `low` and `high`, and `scale` is the first guess at the inverse Hessian.
NUMBERS = {
    "value": np.inf,
    "length": 1,
    "low": 0,
    "high": np.inf,
    "scale": 1,
    "trials": 0,
    "done": 0,
}
POINTS = ("theta", "grad", "direction", "trial", "new_grad")


class Search:
    """Minimizes one function for each row of `theta`: evaluate `trial`, then `tell_` the result.

    Every evaluation advances every network's search, for a step that meets the weak Wolfe
    conditions, by doubling and bisection. So none waits for another. `theta` is the best point.
    It runs on the CPU, whatever the device of the function.
    """

    def __init__(self, theta: Tensor) -> None:
        (n_nets, n_parameters), dtype = theta.shape, theta.dtype
        size = n_parameters + -n_parameters % PADDING
        arrays = {
            name: torch.full((n_nets,), start, dtype=dtype) for name, start in NUMBERS.items()
        }
        arrays |= {name: torch.zeros(n_nets, size, dtype=dtype) for name in POINTS}
        # The moves s, the gradient's changes y, and 1/(s·y), newest first; 0 in an empty place.
        arrays |= {name: torch.zeros(n_nets, MEMORY, size, dtype=dtype) for name in ("s", "y")}
        arrays |= {name: torch.zeros(n_nets, MEMORY, dtype=dtype) for name in ("rho", "a")}
        self.state, self.new_value = tuple(arrays.values()), torch.empty(n_nets, dtype=dtype)
        self.theta, self.trial, self.new_grad = (
            arrays[name][:, :n_parameters] for name in ("theta", "trial", "new_grad")
        )
        self.theta.copy_(theta)
        self.trial.copy_(theta)
        self.done = arrays["done"].numpy()
        self.advance_ = Call(
            _kernel(dtype), n_nets=n_nets, size=size, new_value=self.new_value, **arrays
        )

    def tell_(self, value: Tensor, grad: Tensor) -> None:
        """value: (nets,); grad: (nets, parameters), both at `trial`."""
        self.new_value.copy_(value)
        self.new_grad.copy_(grad)
        self.advance_()


class _OneSearch:
    """Writes the kernel's work for one network. Each of its numbers fills all lanes of a vector."""

    def __init__(self, code: Code, net: Whole) -> None:
        self.code, self.net, self.size = code, net, code.whole("size")
        self.epsilon = torch.finfo(code.dtype).eps
        self.theta, self.grad, self.direction, self.trial, self.new_grad = (
            tensor(code, name) + net * self.size for name in POINTS
        )
        self.s, self.y = (tensor(code, name) + net * self.size * MEMORY for name in ("s", "y"))
        self.rho, self.a = (tensor(code, name) + net * MEMORY for name in ("rho", "a"))

    def get(self, name: str) -> Vector:
        return (tensor(self.code, name) + self.net).spread()

    def set_(self, **values: Vector | float) -> None:
        for name, value in values.items():
            number = value if isinstance(value, Vector) else constant(self.code, value)
            (tensor(self.code, name) + self.net).store_(number, 1)

    def each(self, *points: Pointer) -> Iterator[tuple[Whole, list[Vector]]]:
        for at in self.code.loop(self.size, self.code.lanes):
            yield at, [(point + at).load() for point in points]

    def fill_(self, out: Pointer, formula: Callable[..., Vector], *points: Pointer) -> None:
        for at, values in self.each(*points):
            (out + at).store_(formula(*values))

    def total(self, formula: Callable[..., Vector], *points: Pointer) -> Vector:
        total = Variable(constant(self.code, 0))
        for _, values in self.each(*points):
            total.add_(formula(*values))
        return lane_sums([total.load()])

    def dot(self, first: Pointer, second: Pointer) -> Vector:
        return self.total(lambda a, b: a * b, first, second)

    def add_multiple_(self, out: Pointer, start: Pointer, factor: Vector, point: Pointer) -> None:
        self.fill_(out, lambda a, b: a + factor * b, start, point)

    def advance_(self) -> None:
        old, new, length = self.get("value"), self.get("new_value"), self.get("length")
        slope, new_slope = (self.dot(each, self.direction) for each in (self.grad, self.new_grad))
        # Near the optimum, values differ by less than their rounding, and slopes must decide.
        level = (new <= old + 4 * self.epsilon * old.abs()) & (new_slope <= -slope / 2)
        lower = (new < old + DECREASE * length * slope) | level
        far_enough = (new_slope >= CURVATURE * slope) | (self.get("trials") >= MAX_TRIALS // 2)
        for _ in (lower & far_enough).if_true():
            self._accept_()
        for _ in (~(lower & far_enough)).if_true():
            self._bracket_(lower)
        self.add_multiple_(self.trial, self.theta, self.get("length"), self.direction)

    def _bracket_(self, lower: Vector) -> None:
        length, trials = self.get("length"), self.get("trials") + 1
        low, high = length.where(lower, self.get("low")), self.get("high").where(lower, length)
        inside = ((low + high) / 2).where(low > 0, high / 4)
        self.set_(low=low, high=high, length=inside.where(high < np.inf, 2 * low), trials=trials)
        for _ in (trials >= MAX_TRIALS).if_true():
            self.set_(done=1, length=0)

    def _accept_(self) -> None:
        self._remember_()
        for _ in (self.get("value") >= np.inf).if_true():
            self.set_(scale=1 / self.dot(self.new_grad, self.new_grad).sqrt().clamp(min=1))
        self.fill_(self.theta, lambda trial: trial, self.trial)
        self.fill_(self.grad, lambda grad: grad, self.new_grad)
        self.set_(value=self.get("new_value"), length=1, low=0, high=np.inf, trials=0)
        self._find_direction_()
        steep = self.total(lambda g: g.abs().where(g.abs() > self.epsilon**0.8, 0), self.grad)
        for _ in (steep <= 0).if_true():
            self.set_(done=1, length=0)

    def _remember_(self) -> None:
        length, points = self.get("length"), (self.new_grad, self.grad)
        sy = length * self.total(lambda new, old, d: (new - old) * d, *points, self.direction)
        yy = self.total(lambda new, old: (new - old) * (new - old), *points)
        for _ in ((sy > 0) & (yy > 0)).if_true():
            for older in self._oldest_first(MEMORY - 1):
                (self.rho + (older + 1)).store_((self.rho + older).spread(), 1)
                for history in (self.s, self.y):
                    source = history + self.size * older
                    self.fill_(source + self.size, lambda values: values, source)
            self.fill_(self.s, lambda direction: length * direction, self.direction)
            self.fill_(self.y, lambda new, old: new - old, *points)
            self.rho.store_(1 / sy, 1)
            self.set_(scale=sy / yy)

    def _oldest_first(self, count: int) -> Iterator[Whole]:
        return (at * -1 + (count - 1) for at in self.code.loop(count))

    def _find_direction_(self) -> None:
        """−H·grad, by the two-loop recursion."""
        q, scale = self.direction, self.get("scale")
        self.fill_(q, lambda grad: -grad, self.grad)
        for at in self.code.loop(MEMORY):
            a = (self.rho + at).spread() * self.dot(self.s + self.size * at, q)
            (self.a + at).store_(a, 1)
            self.add_multiple_(q, q, -a, self.y + self.size * at)
        self.fill_(q, lambda values: scale * values, q)
        for at in self._oldest_first(MEMORY):
            b = (self.rho + at).spread() * self.dot(self.y + self.size * at, q)
            self.add_multiple_(q, q, (self.a + at).spread() - b, self.s + self.size * at)


@cache
def _kernel(dtype: torch.dtype) -> Kernel:
    code = Code(dtype)
    for net in code.loop(code.whole("n_nets")):
        search = _OneSearch(code, net)
        for _ in (search.get("done") <= 0).if_true():
            search.advance_()
    return code.compile()


class Lbfgs(Descent):
    """A step is one evaluation of the objective and its gradient."""

    searches = True

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        super().__init__(settings, networks, clock)
        self.search = Search(networks.weights)
        self.state = self.search.state

    def update_(self, update: Update) -> None:
        update.memory.write_(self.networks.grad, update.grad)

    def search_(self, objective: Tensor) -> None:
        self.search.tell_(objective, self.networks.grad)
        self.networks.weights.copy_(self.search.trial)

    def theta(self) -> Tensor:
        return self.search.theta.to(self.networks.weights.device)

    def finished(self) -> np.ndarray:
        return self.search.done > 0
