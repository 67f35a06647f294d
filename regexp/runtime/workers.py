"""Running stacks side by side, one thread of arithmetic on each core.

Threads inside one operation stall whenever a core is busy, and Python threads queue for the
interpreter. So on Linux the workers are forked processes, which start at once and share the data.
Where forking is unsafe they are threads.
"""

import gc
import mmap
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import torch

from regexp.runtime.work import Failure, Machine, Stack

FORKS = sys.platform == "linux"
OUT_OF_MEMORY = Failure("the GPU ran out of memory")
Outcome = Sequence[Any] | Failure


@contextmanager
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class WorkerState:
    """Stacks to run, and what their workers share: each one's progress, and a flag to stop."""

    def __init__(self, stacks: Sequence[Stack], device: str) -> None:
        self.stacks, self.device = stacks, device
        shared = np.frombuffer(mmap.mmap(-1, 8 * (len(stacks) + 1)))
        self.done, self.stop = shared[:-1], shared[-1:]

    def run(self, at: int, on_tick: Callable[[], None] = lambda: None) -> Outcome:
        def tick(share: float) -> None:
            if self.stop[0]:
                raise KeyboardInterrupt
            self.done[at] = share
            on_tick()

        # Strong penalties drive weights into the denormals, where arithmetic is very slow.
        torch.set_flush_denormal(True)
        try:
            return self.stacks[at].run(self.device, tick)
        except torch.OutOfMemoryError:
            return OUT_OF_MEMORY
        except Exception as error:
            return Failure(f"{type(error).__name__}: {error}")
        finally:
            torch.set_flush_denormal(False)
            self.done[at] = 1


_inherited: list[WorkerState] = []


def _start_process(state: WorkerState) -> None:
    _inherited.append(state)
    gc.freeze()  # A collection would touch, and so copy, every page of the parent's objects.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_inherited(at: int) -> Outcome:
    return _inherited[-1].run(at)


@contextmanager
def _pool(state: WorkerState, n_workers: int) -> Iterator[Callable[[int], Any]]:
    """Yields a function that submits a stack by its number."""
    pool: Executor = ThreadPoolExecutor(n_workers, initializer=partial(torch.set_num_threads, 1))
    if FORKS:
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(n_workers, fork, _start_process, (state,))
    with pool, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork")  # The workers touch no other thread's locks.
        try:
            yield (
                lambda at: pool.submit(_run_inherited, at) if FORKS else pool.submit(state.run, at)
            )
        except BaseException:
            state.stop[0] = 1
            pool.shutdown(cancel_futures=True)
            raise


def run_stacks(
    stacks: Sequence[Stack], machine: Machine, report: Callable[[float], None]
) -> Generator[tuple[Stack, Outcome], None, None]:
    """Each stack with its outcome, as it ends. `report` hears the cost of the work done so far."""
    state = WorkerState(sorted(stacks, key=lambda stack: -stack.cost), machine.device)
    costs = np.array([stack.cost for stack in state.stacks])

    def update() -> None:
        report(float(costs @ state.done))

    def in_pool(numbers: Sequence[int]) -> Iterator[tuple[Stack, Outcome]]:
        orphans = []
        with _pool(state, min(machine.n_workers, len(numbers))) as submit:
            waiting = {submit(at): at for at in numbers}
            while waiting:
                for future in wait(waiting, 0.1, FIRST_COMPLETED).done:
                    at = waiting.pop(future)
                    if isinstance(future.exception(), BrokenProcessPool):
                        orphans.append(at)
                    else:
                        yield state.stacks[at], future.result()
                update()
        # A death takes the whole pool down. Halving what was lost finds the stack to blame.
        if len(numbers) == 1 and orphans:
            yield state.stacks[orphans[0]], Failure("its worker died, perhaps for lack of memory")
        else:
            for half in filter(None, (orphans[::2], orphans[1::2])):
                yield from in_pool(half)

    if min(machine.n_workers, len(stacks)) > 1:
        for prepare in dict.fromkeys(stack.prepare for stack in stacks):
            with suppress(Exception):  # Its stacks will meet the same error, and report it.
                prepare()
        yield from in_pool(range(len(stacks)))
    else:
        yield from ((stack, state.run(at, update)) for at, stack in enumerate(state.stacks))
