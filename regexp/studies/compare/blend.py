"""The method `blend`: the search's finalists, weighted by their out-of-fold predictions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from regexp.runtime.work import Study
from regexp.statistics import blending
from regexp.statistics.losses import average, log_probabilities
from regexp.studies.compare import families, methods
from regexp.studies.compare.candidates import Candidate, budget, finalists, fit_seconds
from regexp.studies.shared.problem import Problem, Setting, validation_rows
from regexp.studies.shared.trial import Part, Trial, score_

# The work of the blend's own networks, beside the search's budget.
FINAL_SHARE = 0.5


def search(problem: Problem) -> Study[dict[str, list[Trial]]]:
    """The trials of the candidates and of their blend; none if every candidate diverged."""
    if not (candidates := (yield from finalists(problem))):
        return {}
    weigh = _Weighing(problem, candidates)
    parts = _parts(problem, [candidate.setting for candidate in candidates], weigh())
    blend = Trial(Setting(methods.plain(problem.job), method="blend"), parts)
    # Each fold is predicted with shares that its own rows had no say in, so the loss is fair.
    outputs = []
    for at, (_, scored) in enumerate(problem.folds):
        shares = weigh(without=scored.index)
        own = np.stack([candidate.outputs[at] for candidate in candidates])
        outputs.append(average(own[shares > 0], problem.task, shares[shares > 0]))
    score_(problem, blend, outputs)
    return {"candidate": [candidate.trial for candidate in candidates], "blend": [blend]}


def _parts(problem: Problem, settings: Sequence[Setting], shares: np.ndarray) -> tuple[Part, ...]:
    """The largest first. Costly settings get fewer networks, unless the user typed a number."""
    used = [Part(*each) for each in zip(settings, shares, strict=True) if each[1]]
    n_networks: float = problem.job.ensemble
    if "ensemble" not in problem.job.overrides:
        seconds = sum(part.share * fit_seconds(problem, part.setting) for part in used)
        n_networks = min(n_networks, FINAL_SHARE * budget(problem) / seconds)
    return tuple(
        Part(_ensemble(setting, math.ceil(share * n_networks)), share)
        for setting, share in sorted(used, key=lambda part: -part.share)
    )


def _ensemble(setting: Setting, n_networks: int) -> Setting:
    return replace(setting, job=setting.job.model_copy(update={"ensemble": n_networks}))


class _Weighing:
    """Each row's predictions are averaged over the repeats, as the final ensembles' will be."""

    def __init__(self, problem: Problem, candidates: Sequence[Candidate]) -> None:
        rows, self.classes = validation_rows(problem.folds), problem.task != "regression"
        outputs = np.stack([np.concatenate(candidate.outputs) for candidate in candidates])
        if self.classes:
            values = np.exp(log_probabilities(outputs))[:, np.arange(len(rows)), rows.y, None]
        else:
            values = (outputs - rows.y) / problem.unit
        places = np.argsort(rows.index, kind="stable").reshape(-1, problem.n_repeats)
        self.values, self.rows = values[:, places].mean(2), rows.take(places[:, 0])

    def __call__(self, without: np.ndarray | tuple[()] = ()) -> np.ndarray:
        weights = np.where(np.isin(self.rows.index, without), 0, self.rows.weights)

        def loss(values: np.ndarray) -> np.ndarray:
            losses = -np.log(values.clip(1e-12)) if self.classes else np.square(values)
            return np.einsum("mro,r->m", losses, weights)

        return blending.shares(self.values, loss)


def table(problem: Problem, trials: Sequence[Trial], blend: Trial) -> pd.DataFrame:
    """`trials` are the job's rows, in order."""
    ids = {trial.setting: problem.id(at) for at, trial in enumerate(trials)}
    return pd.DataFrame(
        {
            "id": ids[blend.setting],
            "member": ids[_ensemble(part.setting, 1)],
            "weight": part.share,
            "description": families.described(part.setting),
        }
        for part in blend.parts
    )
