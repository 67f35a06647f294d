"""The search for the best combination of regularizers, on the folds alone."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from regexp.runtime.work import Study, together
from regexp.settings import SHARES, Job
from regexp.studies.compare import methods
from regexp.studies.shared.defaults import rounded
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.trial import Trial, cross_validate_

N_ROUNDS = 3
FACTOR = 2.5
# Each method in a mix, with its strength: 0 for an ensemble, which has none.
Parts = Mapping[str, float]


def _setting(problem: Problem, parts: Parts) -> Setting:
    job = problem.job
    update: dict[str, Any] = {}
    for method in parts:
        version = methods.version(job, method)
        update |= {key: getattr(version, key) for key in methods.keys_of(job, method)}
    mixed = methods.plain(job).model_copy(update=update)
    values = {axis: v for method, v in parts.items() if (axis := methods.axis_of(job, method))}
    return Setting(mixed, method="mix", steps=problem.steps(mixed)).moved(**values)


def _stronger(parts: Parts, method: str, factor: float) -> Parts:
    if method == "early_stopping":
        return {**parts, method: max(1, round(parts[method] / factor))}
    value = rounded(parts[method] / factor if method == "max_norm" else parts[method] * factor)
    return {**parts, method: min(value, 0.9) if method in SHARES else value}


def _eased(parts: Parts) -> Parts:
    return {method: _stronger(parts, method, 1 / FACTOR)[method] for method in parts}


def _within(parts: Parts, longest: int) -> Parts:
    """Early stopping can only shorten a run."""
    return {
        m: min(value, longest) if m == "early_stopping" else value for m, value in parts.items()
    }


def _neighbours(job: Job, parts: Parts, alone: Parts) -> Iterator[Parts]:
    """Turn one part up or down, or add one. Regularizers add up, so a newcomer starts gently."""
    for method in parts:
        yield from (_stronger(parts, method, factor) for factor in (FACTOR, 1 / FACTOR))
    for method in (method for method in alone if method not in parts):
        for others in (parts, _eased(parts)):
            if methods.axis_of(job, method) == "alpha":  # A mix has one penalty, so this is a swap.
                others = {m: v for m, v in others.items() if methods.axis_of(job, m) != "alpha"}
            yield _stronger({**others, method: alone[method]}, method, 1 / FACTOR)


def search(problem: Problem, tuned: Mapping[str, Trial]) -> Study[list[Trial]]:
    """Climb from the best single method. An ensemble costs the most, and so is added last."""
    job = problem.job
    alone = {
        method: trial.setting.value(axis)
        for method, trial in tuned.items()
        if (axis := methods.axis_of(job, method))
    }
    scored: list[tuple[Parts, Trial]] = [({m: value}, tuned[m]) for m, value in alone.items()]
    n_alone = len(scored)

    def attempt(proposals: Iterator[Parts] | list[Parts]) -> Study[None]:
        for proposal in proposals:
            parts = _within(proposal, problem.steps(job))
            if len(parts) > 1 and all(parts != seen for seen, _ in scored):
                scored.append((parts, Trial(_setting(problem, parts))))
        fresh = [trial for _, trial in scored if not len(trial.fold_losses)]
        yield from together([cross_validate_(problem, trial) for trial in fresh])

    def ranked() -> list[Parts]:
        sound = [(parts, trial) for parts, trial in scored if np.isfinite(trial.usable_loss)]
        return [parts for parts, _ in sorted(sound, key=lambda pair: pair[1].cv_loss)]

    for _ in range(N_ROUNDS if scored else 0):
        yield from attempt(_neighbours(job, ranked()[0], alone))
    if "ensemble" in tuned and scored:
        # Averaging removes variance, so an ensemble may want less of everything else.
        leaders = ranked()[:2]
        yield from attempt([{**parts, "ensemble": 0} for parts in (*leaders, _eased(leaders[0]))])
    return [trial for _, trial in scored[n_alone:]]
