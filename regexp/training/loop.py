"""The one training loop."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from regexp.data.rows import Rows
from regexp.networks.architecture import Networks
from regexp.networks.batch import Batch
from regexp.networks.evaluation import outputs
from regexp.networks.generator import seeded
from regexp.statistics.losses import average
from regexp.training.batches import Feed, whole
from regexp.training.fit import Fit, Fitted
from regexp.training.schedules import alpha_factors, rates
from regexp.training.stepper import Stepper
from regexp.training.stopping import Watch, check_interval
from regexp.training.thinning import thinned

HISTORY = ("step", "train_loss", "holdout_loss", "stopping_loss", "penalty", "alpha", "lr")
N_LOGGED = 25
WATCHED_ROWS = 2000
# The constant predictor's loss is about 1 an output, on the network's own scale.
BLOWN_UP = 1e4

Groups = Sequence[Sequence[Fit]]
Part = Literal["train", "predict", "stop"]
PARTS: tuple[Part, ...] = ("train", "predict", "stop")


def train(groups: Groups, device: str, tick: Callable[[float], None]) -> list[Fitted]:
    """Train equally large groups as one stack. `tick` hears what share of the work is done."""
    fit = groups[0][0]
    # Only a module that cannot be stacked draws from torch's generator.
    seed = None if fit.architecture.stackable else int(fit.random("module").integers(2**62))
    with torch.no_grad(), nullcontext() if seed is None else seeded(seed, device):
        training = Training(groups, device)
        while training.live.any():
            training.advance_()
            tick(training.step / training.recipe.steps)
        return training.results()


def compile_for(fit: Fit) -> None:
    """Compile the kernels that training a stack of fits like this one on the CPU will use."""
    theta = torch.zeros(1, fit.architecture.n_parameters, dtype=fit.recipe.weight_dtype)
    Stepper([fit], 1, theta).networks.compile_(fit.train.data.task)


class Training:
    """A stack on its way. It narrows as networks stop; `nets` numbers those still in it."""

    def __init__(self, groups: Groups, device: str) -> None:
        self.groups, self.fits = groups, [fit for group in groups for fit in group]
        self.recipe, self.keep = self.fits[0].recipe, self.fits[0].keep
        starts = {(fit.seed, fit.start): fit for fit in self.fits}
        initial = {key: fit.initial() for key, fit in starts.items()}
        self.theta = torch.stack([initial[fit.seed, fit.start] for fit in self.fits])
        self.theta = self.theta.to(device, self.recipe.weight_dtype)
        self.stepper = Stepper(self.fits, len(groups), self.theta)
        self.feed = Feed([group[0] for group in groups], self.theta)
        self.nets = np.arange(len(self.fits)).reshape(len(groups), -1)
        self.live = np.ones(len(self.fits), dtype=bool)
        self.step, self.steps = 0, np.zeros(len(self.fits), dtype=int)
        stops = self.recipe.stopping.name != "fixed"
        self.watch = Watch(self.recipe.stopping, self.theta) if stops else None
        self.history: list[list[list[float]]] = [[] for _ in self.fits]
        self.watched: dict[Part, Batch] = {}
        self.evaluation_networks: Networks | None = None
        if self.keep:
            self._log_(self.theta)

    def advance_(self) -> None:
        """Train up to the next check, log or look for finished networks."""
        total = self.recipe.steps
        checks = check_interval(self.recipe) if self.watch else total
        logs = max(1, total // N_LOGGED) if self.keep else total
        pauses = 20 if self.stepper.optimizer.searches else 250
        start = self.step
        self.step = min(total, *(start + n - start % n for n in (checks, logs, pauses)))
        self.stepper.run_(self.feed, start, self.step)
        theta = self.stepper.theta()
        ends = self.stepper.optimizer.finished() | (self.step == total)
        ends |= ~theta.sum(1).isfinite().cpu().numpy()
        if self.watch and (self.step % checks == 0 or ends.any()):
            ends |= self._check_(self.watch, theta, due=ends | (self.step % checks == 0))
        if self.keep:
            self._log_(theta, due=ends | (self.step % logs == 0))
        self._retire_(ends, theta)

    def _loss(self, which: Part, theta: Tensor) -> np.ndarray:
        """(nets in the stack,): the loss on some of the fits' `train`, `predict` or `stop` rows."""
        leaders = [self.fits[at] for at in self.nets[:, 0]]
        present = np.repeat([bool(getattr(fit, which)) for fit in leaders], self.nets.shape[1])
        if not present.any():
            return np.full(len(theta), np.nan)
        if which not in self.watched:
            sets = [(getattr(fit, which).thinned(WATCHED_ROWS), fit.scaler) for fit in leaders]
            self.watched[which] = whole(sets, theta)
        networks = self.evaluation_networks
        if networks is None or networks.shape != self.nets.shape:
            networks = leaders[0].architecture.stack(theta, len(leaders), self.recipe.product_dtype)
            self.evaluation_networks = networks
        networks.weights.copy_(theta)
        return np.where(present, networks.losses(self.watched[which]).cpu().numpy(), np.nan)

    def _penalty(self, step: int) -> np.ndarray:
        factor = alpha_factors(self.recipe, np.array(step))
        return factor * self.stepper.penalty().double().cpu().numpy()

    def _check_(self, watch: Watch, theta: Tensor, due: np.ndarray) -> np.ndarray:
        if self.fits[0].stop:
            loss = self._loss("stop", theta)
        else:
            loss = self._loss("train", theta) + self._penalty(self.recipe.steps - 1)
        nets, stops = self.nets.ravel(), np.zeros_like(due)
        due = due & self.live[nets]
        stops[due] = watch.check_(nets[due], loss[due], theta[due], self.step)
        return stops

    def _log_(self, theta: Tensor, due: np.ndarray | bool = True) -> None:
        nets, last = self.nets.ravel(), np.array(max(self.step - 1, 0))
        if not (due := due & self.live[nets]).any():
            return
        losses = [self._loss(which, theta) for which in PARTS]
        alphas = [self.fits[net].strengths.alpha * alpha_factors(self.recipe, last) for net in nets]
        step, rate = np.full(len(nets), self.step), np.full(len(nets), rates(self.recipe, last))
        rows = np.column_stack([step, *losses, self._penalty(int(last)), alphas, rate])
        for net, row in zip(nets[due], rows[due], strict=True):
            self.history[net].append(row)

    def _retire_(self, ends: np.ndarray, theta: Tensor) -> None:
        nets = self.nets.ravel()
        if not (ends := ends & self.live[nets]).any():
            return
        self.theta[nets[ends]] = self.watch.theta[nets[ends]] if self.watch else theta[ends]
        self.steps[nets[ends]], self.live[nets[ends]] = self.step, False
        # A stack is a rectangle: each group keeps as many members as the liveliest one needs.
        live = self.live[self.nets]
        groups, width = np.flatnonzero(live.any(1)), live.sum(1).max()
        if 0 < len(groups) * width < live.size:
            members = np.argsort(~live[groups], axis=1, kind="stable")[:, :width]
            kept = groups[:, None] * live.shape[1] + members
            self.stepper, self.nets = self.stepper.narrowed(kept), nets[kept]
            self.feed.keep_(groups)
            self.watched = {part: batch.of_groups(groups) for part, batch in self.watched.items()}

    def results(self) -> list[Fitted]:
        self.nets, self.watched = np.arange(len(self.fits)).reshape(len(self.groups), -1), {}
        blown = ~(self._loss("train", self.theta) < BLOWN_UP * self.fits[0].train.data.n_outputs)
        blown |= ~self.theta.isfinite().all(1).cpu().numpy()
        if self.watch:
            blown |= np.isinf(self.watch.best)
        predictions = [
            values
            for group, theta in zip(self.groups, self.theta.chunk(len(self.groups)), strict=True)
            for values in _predict(group, theta, group[0].predict)
        ]
        results, restored = [], self.watch.best_step if self.watch else self.steps
        for net, values in enumerate(predictions):
            fitted = Fitted(
                outputs=values,
                diverged=np.array(blown[net]),
                steps=np.array(self.steps[net]),
                restored_step=np.array(restored[net]),
            )
            if self.keep:
                fitted["theta"] = self.theta[net].cpu().numpy().copy()
                fitted["history"] = np.array(self.history[net])
            results.append(fitted)
        return results


def _predict(group: Sequence[Fit], theta: Tensor, rows: Rows) -> list[np.ndarray]:
    """(rows, outputs) for each member, in the target's units."""
    fit, task = group[0], rows.data.task

    def run(members: Tensor) -> np.ndarray:
        xs = (piece.x for piece in rows.pieces(fit.scaler.n_inputs))
        return outputs(fit.architecture, members, fit.scaler, xs, task)

    if not fit.recipe.mc_samples:
        return list(run(theta))
    return [average(run(thinned(*each)), task) for each in zip(group, theta, strict=True)]
