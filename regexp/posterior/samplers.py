"""Moves of the weights that leave their conditional posterior unchanged.

A sampler gets each weight's rough posterior width, and learns one factor on it during warm-up.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from regexp.networks.kernels.elementwise import Memory, fused
from regexp.networks.kernels.replay import Repeat, Replay, repeat_eagerly
from regexp.posterior.energy import Energy

Rng = np.random.Generator
DIVERGENT_ERROR = 1000
BLOCK_SIZE = 8


class Point(NamedTuple):
    """theta: (nets, parameters); misfit: (nets,)."""

    theta: Tensor
    misfit: Tensor


class Sampler(ABC):
    """After `move`, `acceptance` and `divergent` describe it, for each chain."""

    target: float
    # (chains, blocks of weights): the logarithms of the factors on the widths.
    log_step: np.ndarray

    def __init__(self, energy: Energy, rngs: Sequence[Rng], n_moves: int) -> None:
        self.energy, self.rngs, self.n_moves = energy, rngs, n_moves
        self.acceptance, self.divergent = np.zeros(len(rngs)), np.zeros(len(rngs), dtype=bool)

    @abstractmethod
    def move(self, point: Point, widths: Tensor, learning: float) -> Point:
        """`learning` is the rate at which step sizes adapt: 0 after warm-up."""

    def draw(self, draw: Callable[[Rng], np.ndarray | float]) -> Tensor:
        """Each chain's numbers come from its own stream."""
        values = torch.from_numpy(np.array([draw(rng) for rng in self.rngs], dtype=float))
        return values.to(self.energy.networks.weights)

    def decide(self, old: Point, new: Point, extra: Tensor | float = 0) -> tuple[Point, np.ndarray]:
        """The Metropolis test. Returns the next point, and by how much the energy rose."""
        rise = (self.energy.value(*new) - self.energy.value(*old) + extra).nan_to_num(np.inf)
        taken = rise < self.draw(Rng.standard_exponential)
        theta = torch.where(taken[:, None], new.theta, old.theta)
        return Point(theta, torch.where(taken, new.misfit, old.misfit)), rise.cpu().numpy()


def _leap_(energy: Energy, step: Tensor, momentum: Tensor, memory: Memory) -> None:
    weights = energy.networks.weights
    kicked = memory.read(momentum) - memory.read(step) * energy.slope(memory)
    memory.write_(momentum, kicked)
    memory.write_(weights, memory.read(weights) + memory.read(step) * kicked)


class Hamiltonian(Sampler):
    """A trajectory of `n_moves` leapfrog steps, of jittered size so that none is periodic."""

    target = 0.75

    def __init__(self, energy: Energy, rngs: Sequence[Rng], n_moves: int) -> None:
        super().__init__(energy, rngs, n_moves)
        self.log_step = np.full((len(rngs), 1), -3.0)
        weights = energy.networks.weights
        self.step, self.momentum = torch.empty_like(weights), torch.empty_like(weights)
        self.leap_ = fused(partial(_leap_, energy, self.step, self.momentum), weights)
        self.repeat: Repeat = Replay().run if energy.networks.compiled else repeat_eagerly

    def _leap_and_differentiate_(self) -> None:
        self.leap_()
        self.energy.differentiate_()

    def move(self, point: Point, widths: Tensor, learning: float) -> Point:
        energy = self.energy
        size = self.draw(lambda rng: rng.uniform(0.6, 1, 1)) * widths.new_tensor(
            np.exp(self.log_step)
        )
        start = self.draw(lambda rng: rng.standard_normal(widths.shape[1]))
        self.step.copy_(size * widths)
        energy.place_(point.theta)
        energy.differentiate_()
        # Half a kick back, so that the first leap's whole kick makes the half that is due.
        self.momentum.copy_(start + self.step * energy.slope(Memory()) / 2)
        self.repeat(self._leap_and_differentiate_, self.n_moves, ())
        end = self.momentum - self.step * energy.slope(Memory()) / 2
        kinetic = (end.double().square() - start.double().square()).sum(1) / 2
        proposal = Point(energy.networks.weights, energy.misfit())
        point, rise = self.decide(point, proposal, kinetic)
        self.acceptance, self.divergent = np.exp(-rise.clip(0)), rise > DIVERGENT_ERROR
        self.log_step[:, 0] += learning * (self.acceptance - self.target)
        return point


class RandomWalk(Sampler):
    """`n_moves` Gaussian proposals, each on the next block of weights, with its own step size."""

    target = 0.3

    def __init__(self, energy: Energy, rngs: Sequence[Rng], n_moves: int) -> None:
        super().__init__(energy, rngs, n_moves)
        n_blocks = -(-energy.networks.architecture.n_parameters // BLOCK_SIZE)
        self.log_step, self.block = np.full((len(rngs), n_blocks), -0.5), 0

    def move(self, point: Point, widths: Tensor, learning: float) -> Point:
        chances = []
        noises = self.draw(lambda rng: rng.standard_normal((self.n_moves, BLOCK_SIZE)))
        for noise in noises.unbind(1):
            self.block = (self.block + 1) % self.log_step.shape[1]
            span = slice(self.block * BLOCK_SIZE, (self.block + 1) * BLOCK_SIZE)
            theta = point.theta.clone()
            step = (
                widths[:, span] * widths.new_tensor(np.exp(self.log_step[:, self.block]))[:, None]
            )
            theta[:, span].addcmul_(step, noise[:, : step.shape[1]])
            self.energy.place_(theta)
            point, rise = self.decide(point, Point(theta, self.energy.misfit()))
            chances.append(np.exp(-rise.clip(0)))
            self.log_step[:, self.block] += learning * (chances[-1] - self.target)
        self.acceptance = np.mean(chances, axis=0)
        return point


SAMPLERS: dict[str, type[Sampler]] = {"hmc": Hamiltonian, "metropolis": RandomWalk}
