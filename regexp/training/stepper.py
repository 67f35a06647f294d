"""One training step of one stack."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from torch import Tensor

from regexp.networks.batch import Batch
from regexp.networks.kernels.elementwise import Memory, fused
from regexp.networks.kernels.replay import Repeat, Replay, repeat_eagerly
from regexp.training.batches import Feed
from regexp.training.capture import Captured
from regexp.training.fit import Fit
from regexp.training.lbfgs import Lbfgs
from regexp.training.optimizers import Adam, Descent, Sgd, Update
from regexp.training.regularizer import Context
from regexp.training.schedules import Clock
from regexp.training.strengths import regularizers

OPTIMIZERS: dict[str, type[Descent]] = {"adam": Adam, "sgd": Sgd, "lbfgs": Lbfgs}


class Stepper:
    """Networks, their optimizer and their regularizers. `fits` come group after group."""

    def __init__(self, fits: Sequence[Fit], n_groups: int, theta: Tensor) -> None:
        self.fits, recipe = fits, fits[0].recipe
        self.networks = fits[0].architecture.stack(theta, n_groups, recipe.product_dtype)
        self.clock = Clock(recipe, theta)
        self.optimizer = OPTIMIZERS[recipe.optimizer.name](
            recipe.optimizer, self.networks, self.clock
        )
        self.regularizers = regularizers(Context(fits, self.networks, self.optimizer, self.clock))
        self.update_ = fused(self._update_, theta)
        self.repeat = self._fastest_way()

    def _fastest_way(self) -> Repeat:
        recipe = self.fits[0].recipe
        if self.optimizer.searches:
            return repeat_eagerly
        if self.networks.compiled and all(each.compiled for each in self.regularizers):
            return Replay().run
        if self.networks.weights.is_cuda and not (recipe.model.target or recipe.penalty.target):
            return Captured().run
        return repeat_eagerly

    def run_(self, feed: Feed, start: int, end: int) -> None:
        batch = feed.batch
        for steps in feed.steps(end - start):
            changes = [
                (self.clock.now, self.clock.readings(start, start + steps.count)),
                (batch.rows, steps.rows),
                (batch.noise_offsets, steps.noise_offsets),
            ]
            feeds = [(target, source) for target, source in changes if source is not None]
            self.repeat(partial(self._step_, batch), steps.count, feeds)
            start += steps.count

    def _step_(self, batch: Batch) -> None:
        for regularizer in self.regularizers:
            batch = regularizer.before_gradient_(batch)
        losses = self.networks.gradient_(batch)
        for regularizer in self.regularizers:
            regularizer.after_gradient_()
        self.update_()
        if self.optimizer.searches:
            self.optimizer.search_(losses + self.penalty())
        for regularizer in self.regularizers:
            regularizer.after_step_()

    def _update_(self, memory: Memory) -> None:
        """All that treats each weight alone, as one pass over the stack."""
        networks = self.networks
        update = Update(memory, memory.read(networks.weights), memory.read(networks.grad))
        for regularizer in self.regularizers:
            regularizer.before_update_(update)
        self.optimizer.update_(update)
        for regularizer in self.regularizers:
            regularizer.after_update_(update)
        memory.write_(networks.weights, update.weight)

    def penalty(self) -> Tensor:
        """(nets,): α·Ω, before the schedule's factor."""
        total = self.networks.weights.new_zeros(len(self.fits))
        for regularizer in self.regularizers:
            total += regularizer.value()
        return total

    def theta(self) -> Tensor:
        """(nets, parameters): what each network would end with if it stopped now."""
        theta = self.optimizer.theta()
        for regularizer in self.regularizers:
            theta = regularizer.result(theta)
        return theta

    def narrowed(self, kept: np.ndarray) -> Stepper:
        """The same state for some of the networks. kept: (groups, members) positions."""
        nets = kept.ravel().tolist()
        narrow = Stepper([self.fits[at] for at in nets], len(kept), self.networks.weights[nets])
        for mine, theirs in zip(self._state(), narrow._state(), strict=True):
            theirs.copy_(mine[nets])
        return narrow

    def _state(self) -> list[Tensor]:
        return [*self.optimizer.state, *(part for each in self.regularizers for part in each.state)]
