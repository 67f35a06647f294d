"""One training step of one stack."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from torch import Tensor

from regexp.networks.losses import LOSSES
from regexp.training.batches import Batch
from regexp.training.capture import Captured
from regexp.training.fit import Fit
from regexp.training.lbfgs import Lbfgs
from regexp.training.noise import NOISES
from regexp.training.optimizers import Adam, Descent, Sgd
from regexp.training.penalties import PENALTIES
from regexp.training.regularizer import Context, Regularizer
from regexp.training.schedules import Clock

OPTIMIZERS: dict[str, type[Descent]] = {"adam": Adam, "sgd": Sgd, "lbfgs": Lbfgs}


def regularizers(context: Context) -> list[Regularizer]:
    strengths = {name: context.strength(name) for name in NOISES}
    noises = [NOISES[name](context, values) for name, values in strengths.items() if values.any()]
    return noises + PENALTIES[context.recipe.penalty.name](context)


class Stepper:
    """Networks, their optimizer and their regularizers. `fits` come group after group."""

    def __init__(self, fits: Sequence[Fit], n_groups: int, theta: Tensor) -> None:
        recipe = fits[0].recipe
        self.fits, self.loss = fits, LOSSES[fits[0].train.data.task]
        self.networks = fits[0].architecture.stack(theta, n_groups, recipe.product_dtype)
        self.clock = Clock(recipe, theta)
        self.optimizer = OPTIMIZERS[recipe.optimizer.name](
            recipe.optimizer, self.networks, self.clock
        )
        self.regularizers = regularizers(Context(fits, self.networks, self.optimizer, self.clock))
        # A running average of the weights, for stopping rules to watch.
        self.memory = 0 if self.optimizer.needs_value else recipe.stopping.average
        self.average = self.networks.weights.clone() if self.memory else None
        eager = self.optimizer.needs_value or recipe.model.target or recipe.penalty.target
        self.captured = Captured(self._step_) if theta.is_cuda and not eager else None

    def run_(self, batches: Iterable[Batch], start: int, end: int) -> None:
        step: Callable[..., None] = self.captured or self._step_
        for batch, now in zip(batches, self.clock.readings(start, end), strict=True):
            step(now, *batch)

    def _step_(self, now: Tensor, *tensors: Tensor) -> None:
        self.clock.now.copy_(now)
        batch, value = Batch(*tensors), None
        for regularizer in self.regularizers:
            batch = regularizer.before_gradient_(batch)
        outputs = self.networks.forward(batch.x, training=True)
        if self.optimizer.needs_value:
            value = self.loss.value(outputs, batch.y, batch.pull).flatten() / self.loss.factor
            value += self.penalty()
        self.networks.backward_(batch.x, self.loss.delta_(outputs, batch.y, batch.pull))
        for regularizer in self.regularizers:
            regularizer.after_gradient_()
        self.optimizer.step_(value)
        for regularizer in self.regularizers:
            regularizer.after_step_()
        if self.average is not None:
            # The window is a tenth of the steps so far, until it reaches its full length.
            newest = (10 / (self.clock.count + 9)).clamp_(min=1 - self.memory)
            self.average.lerp_(self.networks.weights, newest)

    def penalty(self) -> Tensor:
        """(nets,): α·Ω, before the schedule's factor."""
        total = self.networks.weights.new_zeros(len(self.fits))
        for regularizer in self.regularizers:
            total += regularizer.value()
        return total

    def theta(self) -> Tensor:
        """(nets, parameters): what each network would end with if it stopped now."""
        theta = self.optimizer.theta()
        if self.average is None:
            return theta
        # An average would lose the exact zeros.
        return self.networks.unpack(self.average).masked_fill_(theta == 0, 0)

    def narrowed(self, kept: np.ndarray) -> "Stepper":
        """The same state for some of the networks. kept: (groups, members) positions."""
        nets = kept.ravel()
        theta = self.networks.unpack(self.networks.weights)[nets]
        narrow = Stepper([self.fits[at] for at in nets], len(kept), theta)
        narrow.optimizer.inherit_(self.optimizer, nets)
        if self.average is not None:
            narrow.networks.pack(self.networks.unpack(self.average)[nets], out=narrow.average)
        return narrow
