"""`regexp compare`: tune every regularizer on the same folds and random numbers, and rank them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from regexp.runtime.work import Study, alongside, together
from regexp.shell import command_text
from regexp.studies.compare import blend, methods, mix
from regexp.studies.shared import grids, scores
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.length import settle_steps_
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.requirements import require_regularizers
from regexp.studies.shared.trial import Trial, resample_, train_
from regexp.studies.shared.tuning import choose_, train_choice_, tune

# About how many settings each search tries.
MIX_TRIES, BLEND_TRIES = 50, 45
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
    tries = {"mix": MIX_TRIES, "blend": BLEND_TRIES, "early_stopping": methods.N_LENGTHS}
    tried += sum(tries.get(name, 0) for name in job.methods)
    resampled = len(versions) + 2 * job.ensemble
    return tried * (job.cv.folds * problem.n_repeats + 1) + resampled * problem.n_replicates


def study(problem: Problem) -> Study[Findings]:
    names, skipped = methods.names(problem)
    by_method, simple = yield from alongside(_tuned(problem, names), baselines(problem))
    if "mix" in problem.job.methods and "mix" not in by_method:
        skipped["mix"] = "it needs two regularizers that combine."
    ranking = _ranking(problem, _choices(problem, by_method))
    trials = [trial for path in by_method.values() for trial in path]
    findings = yield from conclude(problem, trials, ranking[0] if ranking else None, simple)
    findings.facts["notes"] += [f"Skipped {name}: {why}" for name, why in skipped.items()]
    if "blend" in by_method:
        findings.tables["blend"] = blend.table(problem, trials, *by_method["blend"])
    if ranking:
        rows = findings.tables["results"].iloc[[trials.index(trial) for trial in ranking]]
        findings.tables["leaderboard"] = _leaderboard(problem, ranking, rows.reset_index(drop=True))
    return findings


def _tuned(problem: Problem, names: Sequence[str]) -> Study[dict[str, list[Trial]]]:
    # The blend's search tries longer runs by itself, and only where they may pay.
    if "blend" not in problem.job.methods:
        yield from settle_steps_(problem)
    paths = yield from together([tune(problem, methods.grid(problem, name)) for name in names])
    by_method = dict(zip(names, paths, strict=True))
    if "mix" in problem.job.methods:
        mixes = yield from mix.search(problem, _choices(problem, by_method))
        by_method |= {"mix": mixes} if mixes else {}
    if "blend" in problem.job.methods:
        by_method |= yield from blend.search(problem)
    if not problem.chosen_only:
        yield from together([train_(problem, t) for path in by_method.values() for t in path])
    ranked = _ranked(by_method).values()
    leaders = yield from together([train_choice_(problem, path) for path in ranked])
    yield from together([resample_(problem, trial) for trial in leaders if trial])
    return by_method


def _choices(problem: Problem, by_method: Mapping[str, Sequence[Trial]]) -> dict[str, Trial]:
    ranked = _ranked(by_method).items()
    return {name: best for name, path in ranked if (best := choose_(problem, path))}


def _ranked(by_method: Mapping[str, Sequence[Trial]]) -> dict[str, Sequence[Trial]]:
    """The best of a blend's candidates was picked from many, and its loss would flatter it."""
    return {name: path for name, path in by_method.items() if name != "candidate"}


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
    own = [f"penalty.{key}" for key in job.penalty.model_dump(exclude_defaults=True)]
    own += [f"stopping.{key}" for key in job.stopping.model_dump(exclude_unset=True)]

    def carried(word: str) -> bool:
        key = word.lstrip("+").partition("=")[0]
        return word.startswith("--") or key.partition(".")[0] in keys or key.startswith(tuple(own))

    return command_text(["regexp", "train", *filter(carried, job.arguments), *words])
