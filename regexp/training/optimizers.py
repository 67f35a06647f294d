"""First-order optimizers. Each is a formula for one weight, which is compiled or run by torch."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from regexp.networks.architecture import Networks
from regexp.networks.kernels.elementwise import Memory
from regexp.networks.kernels.vectors import Values
from regexp.settings import Optimizer
from regexp.training.schedules import BETA2, Clock

EPSILON = 1e-8


@dataclass
class Update:
    """Weights on their way through a step. A formula replaces these values, never in place.

    `reach` is set by the optimizer: how far a steady unit gradient moves each weight in one step.
    A proximal threshold of α times this keeps the penalized optimum a fixed point.
    """

    memory: Memory
    weight: Values
    grad: Values
    reach: Values = None


class Descent(ABC):
    """Moves `networks.weights` by `networks.grad`. No network affects another."""

    # Whether it makes a line search, for which it needs the objective.
    searches = False
    # What it remembers of each network: tensors of (nets, ...).
    state: tuple[Tensor, ...] = ()

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        self.settings, self.networks, self.clock = settings, networks, clock

    @abstractmethod
    def update_(self, update: Update) -> None:
        """The part of a step that treats each weight alone."""

    def search_(self, objective: Tensor) -> None:
        """The rest of a step, for an optimizer that `searches`. objective: (nets,)."""
        raise NotImplementedError(f"{self.settings.name} makes no line search")

    def theta(self) -> Tensor:
        return self.networks.weights

    def finished(self) -> np.ndarray:
        """(nets,): which networks can make no more progress."""
        return np.zeros(len(self.networks.weights), dtype=bool)


class Sgd(Descent):
    """v ← m·v + g; w ← w − ε·v."""

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        super().__init__(settings, networks, clock)
        self.state = (torch.zeros_like(networks.weights),)

    def update_(self, update: Update) -> None:
        memory, momentum, (velocities,) = update.memory, self.settings.momentum, self.state
        rate = memory.read(self.clock.rate)
        velocity = momentum * memory.read(velocities) + update.grad
        update.weight = update.weight - rate * velocity
        update.reach = rate / (1 - momentum)
        memory.write_(velocities, velocity)


class Adam(Descent):
    """w ← w − ε·m̂/(√v̂ + 1e-8), with β₁ the momentum and β₂ = 0.99."""

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        super().__init__(settings, networks, clock)
        self.state = (torch.zeros_like(networks.weights), torch.zeros_like(networks.weights))

    def update_(self, update: Update) -> None:
        read, grad, clock = update.memory.read, update.grad, self.clock
        means, squares = self.state
        mean = self.settings.momentum * read(means) + (1 - self.settings.momentum) * grad
        square = BETA2 * read(squares) + (1 - BETA2) * grad * grad
        update.reach = read(clock.rate) / (square.sqrt() * read(clock.root_correction) + EPSILON)
        update.weight = update.weight - update.reach * (mean * read(clock.mean_correction))
        update.memory.write_(means, mean)
        update.memory.write_(squares, square)
