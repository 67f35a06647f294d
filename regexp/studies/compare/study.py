"""`regexp compare`: tune every regularizer on the same folds and random numbers, and rank them."""

import shlex
from collections.abc import Mapping, Sequence

import pandas as pd

from regexp.runtime.work import Study, alongside, together
from regexp.studies.compare import methods, mix
from regexp.studies.shared import grids, scores
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.requirements import require_regularizers
from regexp.studies.shared.trial import Trial, choose_, resample_, train_, tune

MIX_TRIES = 50
SHARED_KEYS = (
    *("dataset", "model", "optimizer", "split", "resample", "holdout", "experiment"),
    *("batch_size", "seed", "dtype", "device", "refit"),
)


def check(problem: Problem) -> None:
    for name in (problem.job.reference, *methods.names(problem)[0]):
        require_regularizers(problem, methods.version(problem.job, name))


def n_fits(problem: Problem) -> int:
    job = problem.job
    versions = [methods.version(job, name) for name in methods.names(problem)[0]]
    tried = sum(grids.size(problem, version) * version.ensemble for version in versions)
    tried += MIX_TRIES * ("mix" in job.methods) + methods.N_LENGTHS
    resampled = len(versions) + 2 * job.ensemble
    return tried * (job.cv.folds * job.cv.repeats + 1) + resampled * problem.n_replicates


def study(problem: Problem) -> Study[Findings]:
    names, skipped = methods.names(problem)
    tuning = together([tune(problem, methods.grid(problem, name), train_) for name in names])
    paths, simple = yield from alongside(tuning, baselines(problem))
    by_method = dict(zip(names, paths, strict=True))
    mixes = []
    if "mix" in problem.job.methods:
        mixes = yield from mix.search(problem, _choices(problem, by_method))
        by_method |= {"mix": mixes} if mixes else {}
        skipped |= {} if mixes else {"mix": "it needs two regularizers that combine."}
    leaders = _choices(problem, by_method).values()
    yield from together(
        [train_(problem, t) for t in mixes] + [resample_(problem, t) for t in leaders]
    )
    ranking = _ranking(problem, _choices(problem, by_method))
    trials = [trial for path in by_method.values() for trial in path]
    findings = yield from conclude(problem, trials, ranking[0] if ranking else None, simple)
    findings.facts["notes"] += [f"Skipped {name}: {why}" for name, why in skipped.items()]
    if ranking:
        rows = findings.tables["results"].iloc[[trials.index(trial) for trial in ranking]]
        findings.tables["leaderboard"] = _leaderboard(problem, ranking, rows.reset_index(drop=True))
    return findings


def _choices(problem: Problem, by_method: Mapping[str, Sequence[Trial]]) -> dict[str, Trial]:
    return {name: best for name, path in by_method.items() if (best := choose_(problem, path))}


def _ranking(problem: Problem, choices: Mapping[str, Trial]) -> list[Trial]:
    """By `cv_loss`; but `mix` had the most tries, so it leads only by a paired standard error."""
    ranking = sorted(choices.values(), key=lambda trial: trial.cv_loss)
    if len(ranking) > 1 and ranking[0].setting.method == "mix":
        first, second = ranking[:2]
        if not problem.folding.clearly_lower(first.fold_losses, second.fold_losses):
            ranking[:2] = second, first
    return ranking


def _leaderboard(problem: Problem, ranking: Sequence[Trial], rows: pd.DataFrame) -> pd.DataFrame:
    by_name = {trial.setting.method: trial.outputs for trial in ranking}
    reference, winner, extra = by_name.get(problem.job.reference), ranking[0], []
    for rank, trial in enumerate(ranking, 1):
        behind = problem.folding.clearly_lower(winner.fold_losses, trial.fold_losses)
        row = {"rank": rank, "reference": problem.job.reference, "tied": not behind}
        row |= {"diff": None, "diff_low": None, "diff_high": None}
        if reference is not None and trial.outputs is not None:
            row |= scores.difference(problem, trial.outputs, reference)
        extra.append(row | {"strength": " ".join(_words(trial.setting))})
        extra[-1]["reproduce"] = _command(trial.setting)
    added = pd.DataFrame(extra)
    return pd.concat([rows.drop(columns=added.columns, errors="ignore"), added], axis=1)


def _words(setting: Setting) -> list[str]:
    """What sets a setting apart from the plain network, as overrides."""
    job = setting.job
    words = [f"penalty={job.penalty.name}"] * (job.penalty.name != "none")
    words += [f"{name}={value:.12g}" for name, value in vars(setting.strengths).items() if value]
    words += [f"stopping={job.stopping.name}"] * (job.stopping.name != "fixed")
    words += [f"steps={job.steps}"] * (setting.method == "early_stopping")
    return words + [f"ensemble={job.ensemble}"] * (job.ensemble > 1)


def _command(setting: Setting) -> str:
    """The `regexp train` command that fits this very model."""
    job = setting.job
    keys = [*SHARED_KEYS, *["steps", "epochs"] * (setting.method != "early_stopping")]
    keys += ["schedule"] * (job.penalty.name != "none") + ["mc_samples"] * bool(job.mc_samples)
    own = [f"penalty.{key}" for key in job.penalty.model_dump(exclude_defaults=True)]
    own += [f"stopping.{key}" for key in job.stopping.model_dump(exclude_unset=True)]

    def carried(word: str) -> bool:
        key = word.lstrip("+").partition("=")[0]
        return word.startswith("--") or key.partition(".")[0] in keys or key.startswith(tuple(own))

    plain = ["penalty=none"] * (job.penalty.name == "none")
    return shlex.join(
        ["regexp", "train", *filter(carried, job.arguments), *plain, *_words(setting)]
    )
