"""−ln p as a function of the weights alone, for a stack of networks on all their rows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from regexp.networks.losses import LOSSES
from regexp.posterior.joint import Joint, Scales
from regexp.training.batches import whole
from regexp.training.fit import Fit
from regexp.training.lbfgs import Search


class Energy:
    """gain·misfit + ½ Σ precision·w², at the scales last given to `condition_`.

    `leaders` has one fit for each group of `theta`'s rows.
    """

    def __init__(self, leaders: Sequence[Fit], theta: Tensor) -> None:
        self.loss = LOSSES[leaders[0].train.data.task]
        self.networks = leaders[0].architecture.stack(theta, len(leaders), theta.dtype)
        self.batch = whole([(fit.train, fit.scaler) for fit in leaders], theta, leaders[0].width)
        totals = theta.new_tensor([fit.train.weights.sum() for fit in leaders])
        self.row_weights = self.batch.pull * totals.view(-1, 1, 1, 1) / self.loss.factor

    def condition_(self, joints: Sequence[Joint], scales: Sequence[Scales]) -> None:
        pairs, like = list(zip(joints, scales, strict=True)), self.networks.weights
        self.gain = like.new_tensor([joint.gain(own) for joint, own in pairs])
        self.precision = like.new_tensor(np.stack([joint.precisions(own) for joint, own in pairs]))
        self.flat_precision = self.networks.pack(self.precision)
        gains = self.gain.view(*self.networks.shape, 1, 1)
        self.pull = gains * self.row_weights * self.loss.factor

    def place_(self, theta: Tensor) -> None:
        self.networks.pack(theta, out=self.networks.weights)

    def misfit(self) -> Tensor:
        """(nets,), in float64, at the weights in place."""
        return self._misfit(self.networks.forward(self.batch.x))

    def _misfit(self, outputs: Tensor) -> Tensor:
        terms = self.loss.terms(outputs, self.batch.y).mul_(self.row_weights)
        return terms.sum((2, 3), dtype=torch.float64).flatten()

    def value(self, theta: Tensor, misfit: Tensor) -> Tensor:
        return self.gain * misfit + (self.precision * theta.double().square()).sum(1) / 2

    def gradient(self, outputs: Tensor | None = None) -> Tensor:
        """Flat, at the weights in place. `outputs` are those of a training pass just made."""
        networks, x = self.networks, self.batch.x
        outputs = networks.forward(x, training=True) if outputs is None else outputs
        networks.backward_(x, self.loss.delta_(outputs, self.batch.y, self.pull))
        return networks.grad.addcmul_(self.flat_precision, networks.weights)

    def stiffness(self, signs: Tensor) -> Tensor:
        """(nets, parameters): an unbiased guess at the diagonal of the misfit's curvature.

        `signs` are random and shaped like the outputs. A class's p(1 − p) is taken as 0.1.
        """
        self.networks.forward(self.batch.x, training=True)
        curvature = 2 if self.loss is LOSSES["regression"] else 0.1
        self.networks.backward_(self.batch.x, signs * (curvature * self.row_weights).sqrt())
        return self.networks.unpack(self.networks.grad).square_()

    def minimum(self, theta: Tensor, n_steps: int) -> Tensor:
        """The nearest mode, by L-BFGS."""
        search = Search(theta)
        # The search's tolerances suit a mean over rows.
        size = self.gain * self.row_weights.sum((1, 2, 3)).repeat_interleave(self.networks.shape[1])
        for _ in range(n_steps):
            self.place_(trial := search.trial())
            outputs = self.networks.forward(self.batch.x, training=True)
            value = self.value(trial, self._misfit(outputs)).to(theta.dtype)
            search.tell_(value / size, self.networks.unpack(self.gradient(outputs)) / size[:, None])
            if search.done.all():
                break
        self.place_(search.theta)
        return search.theta
