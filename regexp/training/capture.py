"""Replaying a step as a CUDA graph, since a small stack is bound by kernel launches."""

from collections.abc import Callable

import torch

from regexp.networks.kernels.replay import Feeds, repeat_eagerly

WARM_UP_CALLS = 3


class Captured:
    """Takes a step eagerly at first, and then replays it.

    The step must keep its state in tensors that it changes in place, and never synchronize. It is
    not kept here, since a reference cycle would hold on to a finished stack's memory.
    """

    def __init__(self) -> None:
        self.n_calls, self.graph = 0, torch.cuda.CUDAGraph()

    def run(self, step: Callable[[], object], n_steps: int, feeds: Feeds) -> None:
        repeat_eagerly(lambda: self._take(step), n_steps, feeds)

    def _take(self, step: Callable[[], object]) -> None:
        self.n_calls += 1
        if self.n_calls <= WARM_UP_CALLS:
            _on_a_side_stream(step)
            return
        if self.n_calls == WARM_UP_CALLS + 1:
            # Records the step without taking it. torch's default stream for that is on one device.
            with torch.cuda.graph(self.graph, stream=torch.cuda.Stream()):
                step()
        self.graph.replay()


def _on_a_side_stream(step: Callable[[], object]) -> None:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    torch.cuda.current_stream().wait_stream(side)
