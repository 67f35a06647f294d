"""Running stacks side by side, one thread of arithmetic on each core.

Threads inside one operation stall whenever a core is busy, and Python threads queue for the
interpreter. So on Linux the workers are forked processes, which start at once and share the data.
They are threads where forking is unsafe, and where the work is too nearly all compiled to need it.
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
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
import torch

from regexp.runtime.work import Failure, Machine, Stack

FORKS = sys.platform == "linux"
OUT_OF_MEMORY = Failure("the GPU ran out of memory")
# Where there is an accelerator, torch refuses autograd in a child of a process that has used it.
NO_AUTOGRAD = Failure("autograd cannot run in a forked worker")
# What forking costs for each worker. Threads are faster while they queue for less than that.
FORK_SECONDS = 0.04
Outcome = Sequence[Any] | Failure


@contextmanager
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _shared_zeros(count: int) -> np.ndarray:
    """In memory that forked processes share. A mapping cannot be empty."""
    return np.frombuffer(mmap.mmap(-1, 8 * max(count, 1)), count=count)


class WorkerState:
    """Stacks to run, and what their workers share: each one's progress, and a flag to stop."""

    def __init__(self, stacks: Sequence[Stack], device: str) -> None:
        self.stacks, self.device = stacks, device
        self.done, self.stop = _shared_zeros(len(stacks)), _shared_zeros(1)

    def run(self, at: int, on_tick: Callable[[], None] = lambda: None) -> Outcome:
        def tick(share: float) -> None:
            if self.stop[0]:
                raise KeyboardInterrupt
            self.done[at] = share
            on_tick()

        # Strong penalties drive weights into the denormals, where arithmetic is very slow.
        torch.set_flush_denormal(True)
        try:
            with nullcontext() if self.device == "cpu" else torch.cuda.device(self.device):
                return self.stacks[at].run(self.device, tick)
        except torch.OutOfMemoryError:
            return OUT_OF_MEMORY
        except Exception as error:
            if "fork-based multiprocessing" in str(error):
                return NO_AUTOGRAD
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
def _pool(state: WorkerState, n_workers: int, forks: bool) -> Iterator[Callable[[int], Any]]:
    """Yields a function that submits a stack by its number."""
    pool: Executor = ThreadPoolExecutor(n_workers, initializer=partial(torch.set_num_threads, 1))
    if forks:
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(n_workers, fork, _start_process, (state,))
    with pool, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork")  # The workers touch no other thread's locks.
        try:
            yield (
                lambda at: pool.submit(_run_inherited, at) if forks else pool.submit(state.run, at)
            )
        except BaseException:
            state.stop[0] = 1
            pool.shutdown(cancel_futures=True)
            raise


def _in_pool(
    state: WorkerState,
    numbers: Sequence[int],
    n_workers: int,
    forks: bool,
    poll: Callable[[], None],
) -> Iterator[tuple[Stack, Outcome]]:
    orphans, refused = [], []
    with _pool(state, min(n_workers, len(numbers)), forks) as submit:
        waiting = {submit(at): at for at in numbers}
        while waiting:
            for future in wait(waiting, 0.1, FIRST_COMPLETED).done:
                at = waiting.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    orphans.append(at)
                elif forks and future.result() == NO_AUTOGRAD:
                    refused.append(at)
                else:
                    yield state.stacks[at], future.result()
            poll()
    if refused:
        yield from _in_pool(state, refused, n_workers, False, poll)
    # A death takes the whole pool down. Halving what was lost finds the stack to blame.
    if len(numbers) == 1 and orphans:
        yield state.stacks[orphans[0]], Failure("its worker died, perhaps for lack of memory")
    else:
        for half in filter(None, (orphans[::2], orphans[1::2])):
            yield from _in_pool(state, half, n_workers, forks, poll)


def _on_one_device(
    stacks: Sequence[Stack], device: str, n_workers: int, report: Callable[[float], None]
) -> Iterator[tuple[Stack, Outcome]]:
    state = WorkerState(sorted(stacks, key=lambda stack: -stack.cost), device)
    costs = np.array([stack.cost for stack in state.stacks])

    def poll() -> None:
        report(float(costs @ state.done))

    if (n_workers := min(n_workers, len(stacks))) <= 1:
        yield from ((stack, state.run(at, poll)) for at, stack in enumerate(state.stacks))
        return
    for prepare in dict.fromkeys(stack.prepare for stack in stacks):
        with suppress(Exception):  # Its stacks will meet the same error, and report it.
            prepare()
    interpreted = sum(stack.cost * (1 - stack.compiled_share) for stack in stacks)
    # Work with no kernels may be the user's own code, whose crash should cost only its stack.
    in_kernels = all(stack.compiled_share for stack in stacks)
    forks = FORKS and (interpreted > FORK_SECONDS * n_workers or not in_kernels)
    yield from _in_pool(state, range(len(stacks)), n_workers, forks, poll)


def run_stacks(
    stacks: Sequence[Stack], machine: Machine, report: Callable[[float], None]
) -> Generator[tuple[Stack, Outcome]]:
    """Each stack with its outcome, as it ends. `report` hears the cost of the work done so far."""
    has_gpu = machine.device != "cpu"
    on_gpu = [stack for stack in stacks if has_gpu and stack.uses_device]
    on_cpu = [stack for stack in stacks if not (has_gpu and stack.uses_device)]
    yield from _on_one_device(on_gpu, machine.device, 1, report)
    before = sum(stack.cost for stack in on_gpu)
    yield from _on_one_device(on_cpu, "cpu", machine.n_workers, lambda done: report(before + done))
