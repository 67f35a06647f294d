"""The points at which a regularizer can act on a training step."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from regexp.networks.architecture import Networks
from regexp.networks.batch import Batch
from regexp.training.fit import Fit, Recipe
from regexp.training.optimizers import Descent, Update
from regexp.training.schedules import Clock


@dataclass(frozen=True)
class Context:
    """The stack that a regularizer acts on. `fits` are its networks, group after group."""

    fits: Sequence[Fit]
    networks: Networks
    optimizer: Descent
    clock: Clock

    @property
    def recipe(self) -> Recipe:
        return self.fits[0].recipe

    def strength(self, name: str) -> Tensor:
        """(nets, 1)"""
        values = [getattr(fit.strengths, name) for fit in self.fits]
        return self.networks.weights.new_tensor(values)[:, None]

    def by_group(self, strength: Tensor) -> Tensor:
        """(groups, 1, 1), for a strength on which the members of a group agree."""
        return strength[:: self.networks.shape[1], None]


class Regularizer:
    """Override what is needed. A step calls the hooks in this order, noises before penalties.

    The two that take an `Update` are formulas for one weight. On the CPU they run only once, to be
    compiled into the optimizer's pass, so whatever changes must be read from a tensor.
    """

    # What it remembers of each network: tensors of (nets, ...).
    state: tuple[Tensor, ...] = ()
    # True if its other hooks run no Python but calls of kernels, so that steps can be replayed.
    compiled = False

    def before_gradient_(self, batch: Batch) -> Batch:
        """Perturb the batch or the network. The batch given must not be changed in place."""
        return batch

    def after_gradient_(self) -> None:
        """Add to the gradient, or undo a perturbation."""

    def before_update_(self, update: Update) -> None:
        """Change the gradient or the weight that the optimizer is about to see."""

    def after_update_(self, update: Update) -> None:
        """Move the weight that the optimizer has just moved."""

    def after_step_(self) -> None:
        """Move the weights, where that takes more than one of them."""

    def value(self) -> Tensor | float:
        """(nets,): what this adds to the objective, before the schedule's factor."""
        return 0.0

    def result(self, theta: Tensor) -> Tensor:
        """The weights to end with, in place of `theta`."""
        return theta
