"""First-order optimizers on a stack's flat weights."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from regexp.networks.architecture import Networks
from regexp.settings import Optimizer
from regexp.training.schedules import Clock

BETA2 = 0.99
EPSILON = 1e-8


class Descent(ABC):
    """Moves `networks.weights` by `networks.grad`. No network affects another."""

    needs_value = False
    # Flat tensors with one entry for each weight.
    moments: tuple[Tensor, ...] = ()

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        self.settings, self.networks, self.clock = settings, networks, clock

    @abstractmethod
    def step_(self, value: Tensor | None) -> None:
        """`value` is the objective, (nets,), for an optimizer that needs it."""

    def reach(self) -> Tensor:
        """How far a steady unit gradient moves each weight in one step.

        A proximal threshold of α times this keeps the penalized optimum a fixed point.
        """
        raise NotImplementedError(f"{self.settings.name} takes no proximal steps")

    def theta(self) -> Tensor:
        return self.networks.unpack(self.networks.weights)

    def finished(self) -> np.ndarray:
        """(nets,): which networks can make no more progress."""
        return np.zeros(self.networks.shape, dtype=bool).ravel()

    def inherit_(self, old: "Descent", kept: np.ndarray) -> None:
        """Take over the state of the `kept` networks of a larger stack."""
        for mine, theirs in zip(self.moments, old.moments, strict=True):
            self.networks.pack(old.networks.unpack(theirs)[kept], out=mine)


class Sgd(Descent):
    """v ← m·v + g; w ← w − ε·v."""

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        super().__init__(settings, networks, clock)
        self.moments = (torch.zeros_like(networks.weights),)

    def step_(self, value: Tensor | None) -> None:
        (velocity,) = self.moments
        torch.add(self.networks.grad, velocity, alpha=self.settings.momentum, out=velocity)
        self.networks.weights.addcmul_(velocity, self.clock.rate, value=-1)

    def reach(self) -> Tensor:
        return self.clock.rate / (1 - self.settings.momentum)


class Adam(Descent):
    """w ← w − ε·m̂/(√v̂ + 1e-8), with β₁ the momentum and β₂ = 0.99."""

    def __init__(self, settings: Optimizer, networks: Networks, clock: Clock) -> None:
        super().__init__(settings, networks, clock)
        self.moments = (torch.zeros_like(networks.weights), torch.zeros_like(networks.weights))
        self.scratch = torch.empty_like(networks.weights)
        self.lists = [[tensor] for tensor in (networks.weights, networks.grad, *self.moments)]

    def step_(self, value: Tensor | None) -> None:
        count, rate = self.clock.count, self.clock.rate
        if rate.is_cuda:
            count, rate = count.float(), rate.float()
        weights, grad, mean, square = self.lists
        # The kernel behind torch.optim.Adam(fused=True), whose wrapper costs more than our step.
        torch._fused_adam_(
            weights,
            grad,
            mean,
            square,
            [],
            [count],
            lr=rate,
            beta1=self.settings.momentum,
            beta2=BETA2,
            weight_decay=0.0,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )

    def reach(self) -> Tensor:
        root = (1 - BETA2**self.clock.count).sqrt_()
        torch.sqrt(self.moments[1], out=self.scratch).add_(root, alpha=EPSILON)
        return torch.div(self.clock.rate * root, self.scratch, out=self.scratch)
