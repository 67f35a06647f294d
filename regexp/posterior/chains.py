"""Markov chains as members of stacks: Gibbs draws of the scales, then a move of the weights."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Final, NamedTuple, TypedDict

import numpy as np
import torch
from torch import Tensor

from regexp.posterior.energy import Energy, compile_passes
from regexp.posterior.joint import Joint, Scales
from regexp.posterior.samplers import SAMPLERS, Point, Sampler
from regexp.runtime.packing import group_by, stack_key, stacks
from regexp.runtime.work import Machine, Stack, Tick, pack
from regexp.settings import Posterior, Prior
from regexp.training.fit import Fit

BY_DRAW: Final = ("draw", "theta", "noise", "prior", "log_posterior")


class Sampled(TypedDict):
    """What a chain gives.

    For each kept draw: its number, the weights, σ², η² by group, and the density. The same with
    `best_` is the draw of highest density, kept or not. `acceptance` and `divergences` are over all
    draws. The last three are what it takes to go on.
    """

    draw: np.ndarray
    theta: np.ndarray
    noise: np.ndarray
    prior: np.ndarray
    log_posterior: np.ndarray
    best_theta: np.ndarray
    best_noise: np.ndarray
    best_prior: np.ndarray
    best_log_posterior: np.ndarray
    acceptance: np.ndarray
    divergences: np.ndarray
    last_theta: np.ndarray
    stiffness: np.ndarray
    log_step: np.ndarray


@dataclass(frozen=True)
class Tuning:
    """What warm-up learned, as float64 bytes to stay hashable."""

    stiffness: bytes
    log_step: bytes


@dataclass(frozen=True)
class Chain:
    """`fit` gives the network, the rows, the seed and the start. With a `tuning`, no warm-up."""

    fit: Fit
    prior: Prior
    posterior: Posterior
    first_draw: int = 0
    tuning: Tuning | None = None

    def continued(self, sampled: Sampled) -> Chain:
        """As many draws again, from where this chain ended.

        The scales may have drifted since warm-up, so the steps are corrected once, between rounds.
        """
        excess = sampled["acceptance"] - SAMPLERS[self.posterior.name].target
        start, stiffness, log_step = (
            values.astype(float).tobytes()
            for values in (
                sampled["last_theta"],
                sampled["stiffness"],
                sampled["log_step"] + excess / 2,
            )
        )
        return replace(
            self,
            fit=replace(self.fit, start=start),
            first_draw=self.first_draw + self.posterior.draws,
            tuning=Tuning(stiffness, log_step),
        )


def joined(rounds: Sequence[Sampled]) -> Sampled:
    """A chain's rounds as one, thinned evenly to as many draws as each of them kept."""
    best = max(rounds, key=lambda each: float(each["best_log_posterior"]))
    whole = rounds[-1].copy()
    for name in BY_DRAW:
        whole[name] = np.concatenate([each[name] for each in rounds])[:: len(rounds)]
    whole["best_theta"], whole["best_log_posterior"] = (
        best["best_theta"],
        best["best_log_posterior"],
    )
    whole["best_noise"], whole["best_prior"] = best["best_noise"], best["best_prior"]
    whole["acceptance"] = np.mean([each["acceptance"] for each in rounds])
    whole["divergences"] = np.sum([each["divergences"] for each in rounds])
    return whole


class Draw(NamedTuple):
    number: int
    theta: np.ndarray
    scales: Scales
    log_posterior: float


class Record:
    """One chain's thinned draws and its best one, and how its moves fared."""

    def __init__(self, chain: Chain) -> None:
        self.first, self.n_draws = chain.first_draw, chain.posterior.draws
        self.every = -(-self.n_draws // chain.posterior.keep)
        self.kept: list[Draw] = []
        self.acceptance, self.divergences = 0.0, 0

    def add_(self, draw: Draw, acceptance: float, divergent: bool) -> None:
        if not self.kept or draw.log_posterior > self.best.log_posterior:
            self.best: Draw = draw
        if (draw.number - self.first) % self.every == 0:
            self.kept.append(draw)
        self.last = draw
        self.acceptance += acceptance / self.n_draws
        self.divergences += int(divergent)

    def result(self, stiffness: np.ndarray, log_step: np.ndarray) -> Sampled:
        return Sampled(
            draw=np.array([draw.number for draw in self.kept]),
            theta=np.array([draw.theta for draw in self.kept]),
            noise=np.array([draw.scales.noise for draw in self.kept]),
            prior=np.array([draw.scales.prior for draw in self.kept]),
            log_posterior=np.array([draw.log_posterior for draw in self.kept]),
            best_theta=self.best.theta,
            best_noise=np.array(self.best.scales.noise),
            best_prior=self.best.scales.prior,
            best_log_posterior=np.array(self.best.log_posterior),
            acceptance=np.array(self.acceptance),
            divergences=np.array(self.divergences),
            last_theta=self.last.theta,
            stiffness=stiffness,
            log_step=log_step,
        )


def _block_stiffness(energy: Energy, sampler: Sampler, theta: Tensor) -> Tensor:
    """The misfit's curvature, averaged within each block: single units come and go."""
    architecture = energy.networks.architecture
    shape = energy.batch.rows.shape[1], architecture.n_outputs
    stiffness = energy.stiffness(theta, sampler.draw(lambda rng: rng.choice([-1.0, 1.0], shape)))
    for part in architecture.split(stiffness):
        flat = part.view(len(theta), -1)
        flat.copy_(flat.mean(1, keepdim=True).expand_as(flat))
    return stiffness


def _from_bytes(parts: Iterable[bytes]) -> np.ndarray:
    return np.stack([np.frombuffer(part) for part in parts])


@torch.no_grad()
def sample(groups: Sequence[Sequence[Chain]], device: str, tick: Tick) -> list[Sampled]:
    chains = [chain for group in groups for chain in group]
    settings, dtype = chains[0].posterior, chains[0].fit.recipe.weight_dtype
    joints = [Joint(chain.fit, chain.prior) for chain in chains]
    rngs = [chain.fit.random(f"chain from draw {chain.first_draw}") for chain in chains]
    theta = torch.stack([chain.fit.initial() for chain in chains]).to(device, dtype)
    energy = Energy([group[0].fit for group in groups], theta)
    sampler = SAMPLERS[settings.name](energy, rngs, settings.moves)
    if tunings := [chain.tuning for chain in chains if chain.tuning]:
        sampler.log_step = _from_bytes(tuning.log_step for tuning in tunings)
        n_warmup, stiffness = 0, theta.new_tensor(_from_bytes(t.stiffness for t in tunings))
    else:
        n_warmup, stiffness = settings.warmup, _block_stiffness(energy, sampler, theta)
    point, records = Point(theta, energy.misfit()), [Record(chain) for chain in chains]
    for draw in range(-n_warmup, settings.draws):
        states = zip(joints, *(part.cpu().numpy() for part in point), rngs, strict=True)
        scales = [
            joint.scales(own.astype(float), misfit, rng) for joint, own, misfit, rng in states
        ]
        energy.condition_(joints, scales)
        if draw < 0:
            stiffness.lerp_(_block_stiffness(energy, sampler, point.theta), 0.1)
        # The widths depend on the scales and not on the weights, which keeps the move reversible.
        curvature = energy.gain[:, None].to(dtype) * stiffness + energy.precision
        learning = 0.03 + 0.7 * (draw / n_warmup) ** 2 if draw < 0 else 0
        point = sampler.move(point, curvature.clamp(min=1e-4).rsqrt(), learning)
        if draw >= 0:
            for at, (own, misfit) in enumerate(zip(*(p.cpu().numpy() for p in point), strict=True)):
                density = joints[at].log_density(own, misfit, scales[at])
                made = Draw(chains[at].first_draw + draw, own.copy(), scales[at], density)
                records[at].add_(made, sampler.acceptance[at], bool(sampler.divergent[at]))
        tick((n_warmup + draw + 1) / (n_warmup + settings.draws))
    ends = zip(records, stiffness.cpu().numpy(), sampler.log_step, strict=True)
    return [record.result(*tuning) for record, *tuning in ends]


def _compile(chain: Chain) -> None:
    compile_passes(chain.fit, "inner_product")


def _family(chain: Chain) -> Hashable:
    return stack_key(chain.fit), chain.posterior, chain.tuning is None


@pack.register
def _(first: Chain, chains: Sequence[Chain], machine: Machine) -> list[Stack]:
    families = (group_by(alike, lambda c: c.fit.train) for alike in group_by(chains, _family))
    return stacks(families, lambda chain: chain.fit, sample, machine, _compile)
