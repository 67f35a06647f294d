"""Replaying a step as a CUDA graph, since a small stack is bound by kernel launches."""

from collections.abc import Callable

import torch

from regexp.networks.batch import Batch

WARM_UP_CALLS = 3


class Captured:
    """Runs a step on a copy of its batch that stays in place: eagerly at first, then replayed.

    The step must keep its state in tensors that it changes in place, and never synchronize. It is
    not kept here, since a reference cycle would hold on to a finished stack's memory.
    """

    def __init__(self) -> None:
        self.n_calls, self.graph = 0, torch.cuda.CUDAGraph()
        self.batch: Batch | None = None

    def run(self, step: Callable[[Batch], None], batch: Batch) -> None:
        if self.batch is None:
            self.batch = Batch(batch.table, batch.rows.clone(), batch.noise_offsets.clone())
        self.batch.rows.copy_(batch.rows)
        self.batch.noise_offsets.copy_(batch.noise_offsets)
        self.n_calls += 1
        if self.n_calls <= WARM_UP_CALLS:
            _on_a_side_stream(step, self.batch)
            return
        if self.n_calls == WARM_UP_CALLS + 1:
            # Records the step without taking it. torch's default stream for that is on one device.
            with torch.cuda.graph(self.graph, stream=torch.cuda.Stream()):
                step(self.batch)
        self.graph.replay()


def _on_a_side_stream(step: Callable[[Batch], None], batch: Batch) -> None:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step(batch)
    torch.cuda.current_stream().wait_stream(side)
