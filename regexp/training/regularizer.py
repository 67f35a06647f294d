"""The points at which a regularizer can act on a training step."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from regexp.networks.architecture import Networks
from regexp.training.batches import Batch
from regexp.training.fit import Fit, Recipe
from regexp.training.optimizers import Descent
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
        """(groups, members)"""
        values = [getattr(fit.strengths, name) for fit in self.fits]
        return self.networks.weights.new_tensor(values).view(self.networks.shape)


class Regularizer:
    """Override what is needed. The hooks are called in this order, noises before penalties."""

    def before_gradient_(self, batch: Batch) -> Batch:
        """Perturb the batch or the network. The batch given must not be changed in place."""
        return batch

    def after_gradient_(self) -> None:
        """Add to the gradient, or undo a perturbation."""

    def after_step_(self) -> None:
        """Move the weights that the optimizer has just moved."""

    def value(self) -> Tensor | float:
        """(nets,): what this adds to the objective, before the schedule's factor."""
        return 0.0
