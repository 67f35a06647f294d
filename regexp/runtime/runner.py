"""Driving a study: each round is packed into stacks, run, and answered."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import torch

from regexp.runtime.packing import group_by
from regexp.runtime.work import Failure, Machine, Stack, Store, Study, pack
from regexp.runtime.workers import OUT_OF_MEMORY, one_thread, run_stacks


@dataclass
class Runner:
    """`report(done, planned)` hears of progress, in the stacks' cost over all rounds so far."""

    machine: Machine
    store: Store | None = None
    report: Callable[[float, float], None] = lambda done, planned: None
    planned: float = 0

    def finish[T](self, study: Study[T]) -> T:
        results: Any = None
        with one_thread():
            while True:
                try:
                    members = study.send(results)
                except StopIteration as end:
                    return end.value
                results = self.run(members)

    def run(self, members: Sequence[Any]) -> list[Any]:
        """One result for each member. Equal members are computed once."""
        results = self._compute(list(dict.fromkeys(members)), self.machine)
        return [results[member] for member in members]

    def _compute(self, members: Sequence[Any], machine: Machine) -> dict[Any, Any]:
        results: dict[Any, Any] = {}
        waiting = []
        for stack in (s for kind in group_by(members, type) for s in pack(kind[0], kind, machine)):
            if self.store and (stored := self.store.load(_key(stack))):
                results.update(zip(stack.members, stored, strict=True))
            else:
                waiting.append(stack)
        before = self.planned
        self.planned += sum(stack.cost for stack in waiting)
        ends = run_stacks(waiting, machine, lambda done: self.report(before + done, self.planned))
        with closing(ends):
            for stack, outcome in ends:
                results |= self._settle(stack, outcome, machine)
        return results

    def _settle(self, stack: Stack, outcome: Any, machine: Machine) -> dict[Any, Any]:
        if outcome == OUT_OF_MEMORY and len(stack.members) > 1:
            torch.cuda.empty_cache()
            return self._compute(stack.members, replace(machine, memory=machine.memory / 4))
        if isinstance(outcome, Failure):
            return dict.fromkeys(stack.members, outcome)
        if self.store:
            self.store.save(_key(stack), outcome)
        return dict(zip(stack.members, outcome, strict=True))


def _key(stack: Stack) -> str:
    return hashlib.sha256(repr(list(stack.members)).encode()).hexdigest()[:32]
