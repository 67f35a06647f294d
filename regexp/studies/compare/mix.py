"""The search for the best combination of regularizers, on the folds alone."""

from collections.abc import Iterator, Mapping

import numpy as np

from regexp.runtime.work import Study, together
from regexp.settings import Job
from regexp.studies.compare import methods
from regexp.studies.shared.defaults import rounded
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.trial import Trial, cross_validate_
from regexp.training.fit import Strengths

N_ROUNDS = 3
FACTOR = 2.5
# Each method in a mix, with its strength: 0 for one that has none.
Parts = Mapping[str, float]


def _strength_of(job: Job, method: str) -> str | None:
    if method in methods.NOISES:
        return method
    return "alpha" if "penalty" in methods.keys_of(job, method) else None


def _setting(job: Job, parts: Parts) -> Setting:
    update = dict(methods.PLAIN)
    for method in parts:
        version = methods.version(job, method)
        update |= {key: getattr(version, key) for key in methods.keys_of(job, method)}
    strengths = {name: v for method, v in parts.items() if (name := _strength_of(job, method))}
    return Setting(job.model_copy(update=update), Strengths(**strengths), "mix")


def _scaled(parts: Parts, method: str, factor: float) -> Parts:
    value = rounded(parts[method] * factor)
    is_share = method in ("dropout", "input_dropout", "label_smoothing")
    return {**parts, method: min(value, 0.9) if is_share else value}


def _neighbours(job: Job, parts: Parts, alone: Parts) -> Iterator[Parts]:
    """Turn one part up or down, or add one. Regularizers add up, so a newcomer starts gently."""
    for method in parts:
        yield from (_scaled(parts, method, factor) for factor in (FACTOR, 1 / FACTOR))
    eased = {method: rounded(value / FACTOR) for method, value in parts.items()}
    for method in (method for method in alone if method not in parts):
        for others in (parts, eased):
            if _strength_of(job, method) == "alpha":  # A mix has one penalty, so this is a swap.
                others = {m: v for m, v in others.items() if _strength_of(job, m) != "alpha"}
            yield _scaled({**others, method: alone[method]}, method, 1 / FACTOR)


def search(problem: Problem, tuned: Mapping[str, Trial]) -> Study[list[Trial]]:
    """Climb from the best single method. An ensemble costs the most, and so is added last."""
    job = problem.job
    alone = {
        method: getattr(trial.setting.strengths, _strength_of(job, method) or "alpha")
        for method, trial in tuned.items()
        if method not in ("none", "ensemble")
    }
    scored: list[tuple[Parts, Trial]] = [({m: value}, tuned[m]) for m, value in alone.items()]
    n_alone = len(scored)

    def attempt(proposals: Iterator[Parts] | list[Parts]) -> Study[None]:
        for parts in proposals:
            if len(parts) > 1 and all(parts != seen for seen, _ in scored):
                scored.append((parts, Trial(_setting(job, parts))))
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
        eased = {method: rounded(value / FACTOR) for method, value in leaders[0].items()}
        yield from attempt([{**parts, "ensemble": 0} for parts in (*leaders, eased)])
    return [trial for _, trial in scored[n_alone:]]
