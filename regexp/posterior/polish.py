"""From the best draw to the nearest mode, for each σ² of a grid, with every η held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
import torch

from regexp.posterior.energy import Energy, compile_passes
from regexp.posterior.joint import Joint, Scales
from regexp.runtime.packing import group_by, stack_key, stacks
from regexp.runtime.work import Machine, Stack, Tick, pack
from regexp.settings import Prior
from regexp.training.fit import Fit

# Factors on the draw's σ². With 1 among them, the best mode is at least as dense as the draw.
GRID = tuple(2 ** (power / 4) for power in (-12, -8, -6, -4, -3, -2, -1, 0, 1, 4))


@dataclass(frozen=True)
class Polish:
    """`fit` starts at the draw."""

    fit: Fit
    prior: Prior
    noise: float
    eta2: tuple[float, ...]


class Mode(TypedDict):
    """`start` is the log posterior of the draw that the search began at."""

    theta: np.ndarray
    misfit: np.ndarray
    log_posterior: np.ndarray
    start: np.ndarray


@torch.no_grad()
def _polish(groups: Sequence[Sequence[Polish]], device: str, tick: Tick) -> list[Mode]:
    members = [member for group in groups for member in group]
    joints = [Joint(member.fit, member.prior) for member in members]
    scales = [Scales(member.noise, np.array(member.eta2)) for member in members]
    start = torch.stack([member.fit.initial() for member in members]).to(device)
    energy = Energy([group[0].fit for group in groups], start)
    energy.condition_(joints, scales)
    draws = list(_points(energy, joints, scales))
    energy.minimum(start, members[0].fit.recipe.steps)
    modes = []
    for draw, end in zip(draws, _points(energy, joints, scales), strict=True):
        # The search accepts steps that are level within rounding, which may not be uphill.
        mode = end if end["log_posterior"] > draw["log_posterior"] else draw
        mode["start"] = draw["log_posterior"]
        modes.append(mode)
    return modes


def _points(energy: Energy, joints: list[Joint], scales: list[Scales]) -> Iterator[Mode]:
    """The weights in place, as if each were a mode."""
    thetas, misfits = energy.networks.weights.cpu().numpy().copy(), energy.misfit().tolist()
    for joint, own, theta, misfit in zip(joints, scales, thetas, misfits, strict=True):
        density = np.array(joint.log_density(theta, misfit, own))
        yield Mode(theta=theta, misfit=np.array(misfit), log_posterior=density, start=density)


@pack.register
def _(first: Polish, members: Sequence[Polish], machine: Machine) -> list[Stack]:
    alike = group_by(members, lambda member: stack_key(member.fit))
    families = map(partial(group_by, key=lambda member: member.fit.train), alike)
    return stacks(
        families, lambda member: member.fit, _polish, machine, lambda m: compile_passes(m.fit)
    )
