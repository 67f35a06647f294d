"""The ranked methods, each with the command that trains it."""

from collections.abc import Sequence

import pandas as pd

from regexp.settings import STRENGTHS
from regexp.shell import call_text
from regexp.studies.shared import scores
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.trial import Trial

SHARED_KEYS = (
    *("dataset", "model", "optimizer", "split", "resample", "holdout", "experiment"),
    *("batch_size", "seed", "dtype", "device", "refit"),
)


def leaderboard(problem: Problem, ranking: Sequence[Trial], rows: pd.DataFrame) -> pd.DataFrame:
    by_name = {trial.setting.method: trial.outputs for trial in ranking}
    reference, winner, extra = by_name.get(problem.job.reference), ranking[0], []
    for rank, trial in enumerate(ranking, 1):
        behind = problem.folding.clearly_lower(winner.fold_losses, trial.fold_losses)
        row = {"rank": rank, "reference": problem.job.reference, "tied": not behind}
        row |= {"diff": None, "diff_low": None, "diff_high": None}
        if reference is not None and trial.outputs is not None:
            row |= scores.difference(problem, trial.outputs, reference)
        if trial.parts:
            row |= {"strength": f"{len(trial.parts)} settings", "reproduce": None}
        else:
            row["strength"] = " ".join(_words(problem, trial.setting))
            row["reproduce"] = _command(problem, trial.setting)
        extra.append(row)
    added = pd.DataFrame(extra)
    return pd.concat([rows.drop(columns=added.columns, errors="ignore"), added], axis=1)


def _words(problem: Problem, setting: Setting) -> list[str]:
    """What sets a setting apart from the plain network, as overrides."""
    job, words = setting.job, []
    if job.penalty.name != "none":
        words.append(f"penalty={job.penalty.name}")
    words += [f"{name}={value:.12g}" for name, value in vars(setting.strengths).items() if value]
    if job.stopping.name != "fixed":
        words.append(f"stopping={job.stopping.name}")
    if setting.steps != problem.steps(job) or setting.method == "early_stopping":
        words.append(f"steps={setting.steps}")
    if job.ensemble > 1:
        words.append(f"ensemble={job.ensemble}")
    return words


def _command(problem: Problem, setting: Setting) -> str:
    """The `regexp train` command that fits this very model."""
    job, keys, words = setting.job, list(SHARED_KEYS), _words(problem, setting)
    if job.penalty.name == "none":
        words.insert(0, "penalty=none")
    else:
        keys.append("schedule")
    if job.mc_samples:
        keys.append("mc_samples")
    length = f"steps={setting.steps}"
    if length not in words and (
        problem.lengthening > 1 or problem.job.steps != "auto" or job.epochs
    ):
        words.append(length)
    if job.experiment:
        words += _undone(problem, setting)
    own = [f"penalty.{key}" for key in job.penalty.model_dump(exclude_defaults=True)]
    own += [f"stopping.{key}" for key in job.stopping.model_dump(exclude_unset=True)]

    def carried(word: str) -> bool:
        key = word.lstrip("+").partition("=")[0]
        return word.startswith("--") or key.partition(".")[0] in keys or key.startswith(tuple(own))

    return call_text("train", [*filter(carried, job.arguments), *words], problem.source.frames)


def _undone(problem: Problem, setting: Setting) -> list[str]:
    """Overrides that switch off what an experiment may set for other methods."""
    job = problem.job
    words = [
        f"{name}=0"
        for name in STRENGTHS
        if job.uses(name) and getattr(job, name) != "auto" and not setting.value(name)
    ]
    return [*words, "ensemble=1"] if setting.job.ensemble == 1 else words
