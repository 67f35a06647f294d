"""Networks that end with an average of their weights over the steps, in place of the last ones."""

from abc import ABC, abstractmethod

from torch import Tensor

from regexp.networks.kernels.elementwise import Memory, fused
from regexp.networks.kernels.vectors import Values
from regexp.training.regularizer import Context, Regularizer


class Average(Regularizer, ABC):
    compiled = True

    def __init__(self, context: Context) -> None:
        self.weights, self.clock = context.networks.weights, context.clock
        self.average = self.weights.clone()
        self.state = (self.average,)
        self.follow_ = fused(self._follow_, self.weights)

    @abstractmethod
    def newest_share(self, memory: Memory) -> Values:
        """The part that this step's weights have in the average."""

    def _follow_(self, memory: Memory) -> None:
        old, new = memory.read(self.average), memory.read(self.weights)
        memory.write_(self.average, old + self.newest_share(memory) * (new - old))

    def after_step_(self) -> None:
        self.follow_()

    def result(self, theta: Tensor) -> Tensor:
        # An average would lose the exact zeros.
        return self.average.masked_fill(theta == 0, 0)


class RunningAverage(Average):
    """For stopping rules to watch. Its window is a tenth of the steps so far, up to a limit."""

    def __init__(self, context: Context) -> None:
        self.least_share = 1 - context.recipe.stopping.average
        super().__init__(context)

    def newest_share(self, memory: Memory) -> Values:
        return (10 / (memory.read(self.clock.count) + 9)).clamp(min=self.least_share)


class WeightAverage(Average):
    """The plain mean of the weights over the last `share` of the steps."""

    def __init__(self, context: Context, share: Tensor) -> None:
        n_steps = context.recipe.steps
        self.n_left_out = n_steps - (share * n_steps).round().clamp(min=1)
        super().__init__(context)

    def newest_share(self, memory: Memory) -> Values:
        return 1 / (memory.read(self.clock.count) - memory.read(self.n_left_out)).clamp(min=1)
