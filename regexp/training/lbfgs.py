"""L-BFGS for a stack: each network has its own history and its own line search."""

import numpy as np
import torch
from torch import Tensor

from regexp.networks.architecture import Networks
from regexp.settings import Optimizer
from regexp.training.optimizers import Descent, Update
from regexp.training.schedules import Clock

MEMORY = 10
DECREASE, CURVATURE = 1e-4, 0.9
MAX_TRIALS = 25


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1)


class Search:
    """Minimizes one function for each row of `theta`: evaluate `trial()`, then `tell_` the result.

    Every evaluation advances every network's search, for a step that meets the weak Wolfe
    conditions, by doubling and bisection. So none waits for another. `theta` is the best point.
    """

    def __init__(self, theta: Tensor) -> None:
        n_nets, n_parameters = theta.shape
        self.theta = theta.clone()
        self.grad, self.direction = torch.zeros_like(theta), torch.zeros_like(theta)
        self.value = theta.new_full((n_nets,), torch.inf)
        self.length, self.low = theta.new_ones(n_nets), theta.new_zeros(n_nets)
        self.high, self.scale = torch.full_like(self.low, torch.inf), theta.new_ones(n_nets)
        self.trials = theta.new_zeros(n_nets)
        self.done = theta.new_zeros(n_nets, dtype=torch.bool)
        # A ring of moves s and gradient changes y; `age` is 0 for an empty slot, then counts up.
        self.s, self.y = (theta.new_zeros(n_nets, MEMORY, n_parameters) for _ in range(2))
        self.age = theta.new_zeros(n_nets, MEMORY)

    def trial(self) -> Tensor:
        return torch.addcmul(self.theta, self.length[:, None], self.direction)

    def tell_(self, value: Tensor, grad: Tensor) -> None:
        """value: (nets,); grad: (nets, parameters), both at `trial()`."""
        epsilon = torch.finfo(value.dtype).eps
        slope, new_slope = _dot(self.grad, self.direction), _dot(grad, self.direction)
        # Near the optimum, values differ by less than their rounding, and slopes must decide.
        level = (value <= self.value + 4 * epsilon * self.value.abs()) & (new_slope <= -slope / 2)
        lower = ((value < self.value + DECREASE * self.length * slope) | level) & ~self.done
        accepted = lower & ((new_slope >= CURVATURE * slope) | (self.trials >= MAX_TRIALS // 2))
        self._remember_(accepted, grad)
        self.theta = torch.where(accepted[:, None], self.trial(), self.theta)
        self.grad = torch.where(accepted[:, None], grad, self.grad)
        self.value = torch.where(accepted, value, self.value)
        self._bracket_(lower, accepted)
        flat = accepted & (self.grad.abs().amax(1) <= epsilon**0.8)
        self.done |= flat | (self.trials >= MAX_TRIALS)
        self.direction = torch.where(self.done[:, None], 0, self._newton_step())

    def _bracket_(self, lower: Tensor, accepted: Tensor) -> None:
        self.low = torch.where(lower, self.length, self.low).masked_fill_(accepted, 0)
        self.high = torch.where(lower, self.high, self.length).masked_fill_(accepted, torch.inf)
        inside = torch.where(self.low > 0, (self.low + self.high) / 2, self.high / 4)
        self.length = torch.where(self.high.isinf(), 2 * self.low, inside).masked_fill_(accepted, 1)
        self.trials = (self.trials + 1).masked_fill_(accepted, 0)

    def _remember_(self, accepted: Tensor, grad: Tensor) -> None:
        s, y = self.length[:, None] * self.direction, grad - self.grad
        sy, yy = _dot(s, y), _dot(y, y)
        (nets,) = (accepted & (sy > 0) & (yy > 0)).nonzero(as_tuple=True)
        oldest = self.age[nets].argmin(1)
        self.s[nets, oldest], self.y[nets, oldest] = s[nets], y[nets]
        self.age[nets, oldest] = self.age[nets].amax(1) + 1
        self.scale[nets] = (sy / yy)[nets]
        first = accepted & self.value.isinf()
        self.scale = torch.where(first, 1 / grad.norm(dim=1).clamp(min=1), self.scale)

    def _newton_step(self) -> Tensor:
        """−H·grad. Each loop of the two-loop recursion is one small triangular system."""
        order = self.age.argsort(dim=1, stable=True)[:, None]
        back = order.argsort(dim=2)
        gram = (self.s @ self.y.mT).take_along_dim(order, 2).take_along_dim(order.mT, 1)
        diagonal = gram.diagonal(dim1=1, dim2=2)
        diagonal.masked_fill_(diagonal <= 0, 1)
        grad = self.grad[:, None]
        solve = torch.linalg.solve_triangular
        a = solve(gram.mT, (grad @ self.s.mT).gather(2, order), upper=False, left=False)
        r = self.scale[:, None, None] * (grad - a.gather(2, back) @ self.y)
        rest = diagonal[:, None] * a - (r @ self.y.mT).gather(2, order)
        c = solve(gram, rest, upper=True, left=False)
        return -(r + c.gather(2, back) @ self.s)[:, 0]


class Lbfgs(Descent):
    """A step is one evaluation of the objective and its gradient."""

    searches = True

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        super().__init__(settings, networks, clock)
        self.search = Search(networks.weights)

    @property
    def state(self) -> tuple[Tensor, ...]:  # type: ignore[override]
        return tuple(vars(self.search).values())

    def update_(self, update: Update) -> None:
        update.memory.write_(self.networks.grad, update.grad)

    def search_(self, objective: Tensor) -> None:
        self.search.tell_(objective.to(self.networks.grad.dtype), self.networks.grad)
        self.networks.weights.copy_(self.search.trial())

    def theta(self) -> Tensor:
        return self.search.theta

    def finished(self) -> np.ndarray:
        return self.search.done.cpu().numpy()
