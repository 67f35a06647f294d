"""Markov chains as members of stacks: Gibbs draws of the scales, then a move of the weights."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from regexp.posterior.energy import Energy, compile_passes
from regexp.posterior.joint import Joint, Scales
from regexp.posterior.samplers import SAMPLERS, Point, Sampler
from regexp.runtime.packing import group_by, stack_key, stacks
from regexp.runtime.work import Arrays, Machine, Stack, Tick, pack
from regexp.settings import Posterior, Prior
from regexp.training.fit import Fit


@dataclass(frozen=True)
class Chain:
    """`fit` gives the network, the rows, the seed and the start.

    The result has, for the kept draws: `draw`, `theta`, `noise` (σ²), `prior` (η² by group) and
    `log_posterior`. The same with `best_` is the draw of highest density, kept or not. Over all
    draws: `acceptance` and `divergences`.
    """

    fit: Fit
    prior: Prior
    posterior: Posterior


class Record:
    """One chain's thinned draws and its best one."""

    def __init__(self, posterior: Posterior) -> None:
        self.every = -(-posterior.draws // posterior.keep)
        self.kept: list[dict[str, np.ndarray]] = []
        self.best: dict[str, np.ndarray] = {}

    def add_(self, draw: int, theta: np.ndarray, scales: Scales, density: float) -> None:
        values = {"draw": draw, "theta": theta, **vars(scales), "log_posterior": density}
        entry = {name: np.array(value) for name, value in values.items()}
        if draw % self.every == 0:
            self.kept.append(entry)
        if not self.best or density > self.best["log_posterior"]:
            self.best = entry

    def arrays(self) -> dict[str, np.ndarray]:
        kept = {name: np.stack([entry[name] for entry in self.kept]) for name in self.best}
        return kept | {f"best_{name}": value for name, value in self.best.items()}


def _block_stiffness(energy: Energy, sampler: Sampler, theta: Tensor) -> Tensor:
    """The misfit's curvature, averaged within each block: single units come and go."""
    architecture = energy.networks.architecture
    shape = energy.batch.rows.shape[1], architecture.n_outputs
    stiffness = energy.stiffness(theta, sampler.draw(lambda rng: rng.choice([-1.0, 1.0], shape)))
    for part in architecture.split(stiffness):
        flat = part.view(len(theta), -1)
        flat.copy_(flat.mean(1, keepdim=True).expand_as(flat))
    return stiffness


@torch.no_grad()
def sample(groups: Sequence[Sequence[Chain]], device: str, tick: Tick) -> list[Arrays]:
    chains = [chain for group in groups for chain in group]
    settings, dtype = chains[0].posterior, chains[0].fit.recipe.weight_dtype
    joints, rngs = [Joint(c.fit, c.prior) for c in chains], [c.fit.random("chain") for c in chains]
    theta = torch.stack([chain.fit.initial() for chain in chains]).to(device, dtype)
    energy = Energy([group[0].fit for group in groups], theta)
    sampler = SAMPLERS[settings.name](energy, rngs, settings.moves)
    point, stiffness = Point(theta, energy.misfit()), _block_stiffness(energy, sampler, theta)
    records, totals = [Record(settings) for _ in chains], np.zeros((2, len(chains)))
    for draw in range(-settings.warmup, settings.draws):
        states = zip(joints, *(part.cpu().numpy() for part in point), rngs, strict=True)
        scales = [
            joint.scales(own.astype(float), misfit, rng) for joint, own, misfit, rng in states
        ]
        energy.condition_(joints, scales)
        if draw < 0:
            stiffness.lerp_(_block_stiffness(energy, sampler, point.theta), 0.1)
        # The widths depend on the scales and not on the weights, which keeps the move reversible.
        curvature = energy.gain[:, None].to(dtype) * stiffness + energy.precision
        widths = curvature.clamp(min=1e-4).rsqrt()
        learning = 0.03 + 0.7 * (draw / settings.warmup) ** 2 if draw < 0 else 0
        point = sampler.move(point, widths, learning)
        if draw >= 0:
            totals += sampler.acceptance / settings.draws, sampler.divergent
            for at, (own, misfit) in enumerate(zip(*(p.cpu().numpy() for p in point), strict=True)):
                records[at].add_(
                    draw, own, scales[at], joints[at].log_density(own, misfit, scales[at])
                )
        tick((settings.warmup + draw + 1) / (settings.warmup + settings.draws))
    return [
        record.arrays() | {"acceptance": np.array(rate), "divergences": np.array(int(count))}
        for record, rate, count in zip(records, *totals, strict=True)
    ]


def _compile(chain: Chain) -> None:
    compile_passes(chain.fit, "inner_product")


def _family(chain: Chain) -> Hashable:
    return stack_key(chain.fit), chain.posterior


@pack.register
def _(first: Chain, chains: Sequence[Chain], machine: Machine) -> list[Stack]:
    families = (group_by(alike, lambda c: c.fit.train) for alike in group_by(chains, _family))
    return stacks(families, lambda chain: chain.fit, sample, machine, _compile)
