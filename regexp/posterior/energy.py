"""−ln p as a function of the weights alone, for a stack of networks on all their rows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from regexp.networks.batch import Batch, Table
from regexp.networks.kernels.elementwise import Memory
from regexp.networks.kernels.vectors import Values
from regexp.posterior.joint import Joint, Scales
from regexp.training.batches import whole
from regexp.training.fit import Fit
from regexp.training.lbfgs import Search

# Where a class's curvature p(1 − p) need only be guessed.
CLASS_CURVATURE = 0.1


def compile_passes(fit: Fit, *more_losses: str) -> None:
    """Compile the kernels that an `Energy` of this fit will use on the CPU."""
    theta = torch.zeros(1, fit.architecture.n_parameters, dtype=fit.recipe.weight_dtype)
    for loss in (fit.train.data.task, *more_losses):
        fit.architecture.stack(theta, 1, theta.dtype).compile_(loss)


class Energy:
    """gain·misfit + ½ Σ precision·w², at the scales last given to `condition_`.

    `leaders` has one fit for each group of `theta`'s rows. The networks' own loss is a mean, which
    times `totals`, each network's sum of row weights, is the misfit.
    """

    def __init__(self, leaders: Sequence[Fit], theta: Tensor) -> None:
        self.networks = leaders[0].architecture.stack(theta, len(leaders), theta.dtype)
        self.batch = whole([(fit.train, fit.scaler) for fit in leaders], theta, leaders[0].width)
        totals = np.repeat([fit.train.weights.sum() for fit in leaders], self.networks.shape[1])
        self.totals = torch.tensor(totals, device=theta.device)
        self.loss_gain, self.precision = theta.new_empty(len(theta), 1), torch.empty_like(theta)

    def condition_(self, joints: Sequence[Joint], scales: Sequence[Scales]) -> None:
        pairs = list(zip(joints, scales, strict=True))
        self.gain = self.totals.new_tensor([joint.gain(own) for joint, own in pairs])
        self.loss_gain.copy_((self.gain * self.totals)[:, None])
        precisions = np.stack([joint.precisions(own) for joint, own in pairs])
        self.precision.copy_(torch.from_numpy(precisions))

    def place_(self, theta: Tensor) -> None:
        self.networks.weights.copy_(theta)

    def misfit(self) -> Tensor:
        """(nets,), in float64, at the weights in place."""
        return self.networks.losses(self.batch) * self.totals

    def value(self, theta: Tensor, misfit: Tensor) -> Tensor:
        return self.gain * misfit + (self.precision * theta.double().square()).sum(1) / 2

    def differentiate_(self) -> Tensor:
        """Prepare `slope` for the weights in place, and return their mean loss."""
        return self.networks.gradient_(self.batch)

    def slope(self, memory: Memory) -> Values:
        """The energy's gradient, as a formula for one weight."""
        read, networks = memory.read, self.networks
        prior = read(self.precision) * read(networks.weights)
        return read(self.loss_gain) * read(networks.grad) + prior

    def stiffness(self, theta: Tensor, signs: Tensor) -> Tensor:
        """(nets, parameters): an unbiased guess at the diagonal of the misfit's curvature.

        `signs` are random: (nets, rows, outputs).
        """
        architecture, n_members = self.networks.architecture, self.networks.shape[1]
        x, _, row_weights, loss = self.batch.gathered()
        curvature = 2 if loss == "regression" else CLASS_CURVATURE
        one, squares = architecture.stack(theta[:1], 1, theta.dtype), []
        rows = torch.arange(x.shape[1], device=x.device)[None]
        for net, (own, total) in enumerate(zip(theta, self.totals.tolist(), strict=True)):
            roots = (curvature * total * row_weights[net // n_members]).sqrt()
            table = Table(x[net // n_members], signs[net], roots, "inner_product")
            one.weights.copy_(own)
            one.gradient_(Batch(table, rows, self.batch.noise_offsets[:1]))
            squares.append(one.grad.square())
        return torch.cat(squares)

    def minimum(self, theta: Tensor, n_steps: int) -> Tensor:
        """The nearest mode, by L-BFGS, whose tolerances suit a mean over rows."""
        search = Search(theta)
        for _ in range(n_steps):
            self.place_(search.trial)
            value = self.value(self.networks.weights, self.differentiate_() * self.totals)
            search.tell_(value / self.loss_gain[:, 0], self.slope(Memory()) / self.loss_gain)
            if search.done.all():
                break
        self.place_(search.theta)
        return self.networks.weights.clone()
