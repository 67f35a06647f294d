"""What the numbers say, in words: the answer first, and then advice."""

from collections.abc import Iterator, Sequence

import pandas as pd

from regexp.results.merged import JobResults, Merged, independent, varying
from regexp.shell import command_text
from regexp.statistics.diagnostics import GOOD_ESS, GOOD_RHAT
from regexp.studies.conclusions import CONCLUSIONS
from regexp.studies.shared.conclusions import STRENGTH_COLUMNS, edge_words
from regexp.views import advice, lessons, standing, worth
from regexp.views.across import Comparison, verdict
from regexp.wording import listed, near, plain, setting, with_command

NAMED_JOBS = 4


def sentences(merged: Merged, compared: Comparison | None) -> list[str]:
    if not merged.jobs:
        found = ["No setting gave a result."]
    elif len(merged.jobs) == 1:
        found = list(_one_job(merged.jobs[0]))
    else:
        found = [*(_across(compared) if compared else _best_job(merged)), *_cautions(merged)]
    if lesson := lessons.of(merged):
        found.insert(0, lesson.text)
    return [*found, *_notes(merged.jobs), *_resampling(merged.sound), *_troubles(merged.results)]


def _one_job(job: JobResults) -> Iterator[str]:
    conclusions = CONCLUSIONS[job.command]
    yield from conclusions.answer(job)
    if job.chosen is None:
        yield from standing.baselines_alone(job.merged, job.sound.iloc[0])
        if _learned_nothing(job):
            yield "No setting beats the constant: nothing was learned."
    else:
        yield from worth.sentences(job.merged, job.chosen)
        yield from advice.sentences(job, job.chosen)
    yield from conclusions.advice(job)


def best_row(merged: Merged) -> pd.Series | None:
    """The chosen row of the only job or, among jobs on the same folds, that of lowest cv_loss."""
    if len(merged.jobs) == 1:
        return merged.jobs[0].chosen
    rows = merged.preferred(merged.chosen(merged.sound))
    if len({job.record["folds"] for job in merged.jobs}) != 1 or rows["cv_loss"].isna().any():
        return None
    return rows.sort_values("cv_loss", kind="stable").iloc[0]


def _across(compared: Comparison) -> Iterator[str]:
    yield from verdict(compared)
    paths = [near(run.path) for run in compared.merged.runs.values() if run.path]
    if paths:
        flags = ["--by", ",".join(compared.by), "--across", ",".join(compared.across)]
        command = command_text(["regexp", "show", *paths, *flags, "--format", "latex"])
        yield with_command("For a paper's table", command)


def _best_job(merged: Merged) -> Iterator[str]:
    rows = merged.preferred(merged.chosen(merged.sound))
    same_folds = len({job.record["folds"] for job in merged.jobs}) == 1
    if (best := best_row(merged)) is not None:
        name = f"{best['id']} of {plain(best['run'])}" if "run" in best else best["id"]
        keys = [key for key in varying(rows) if key != "run"]
        # The strengths that the folds chose are of interest, even where they follow.
        needed = {*independent(rows, keys), *STRENGTH_COLUMNS}
        words = setting(best, [key for key in keys if key in needed])
        text = f"The lowest cv_loss is that of {name}" + (f" ({words})" if words else "")
        yield text + (", which predict uses." if len(merged.runs) == 1 else ".")
        yield from worth.sentences(merged, best)
    elif same_folds:
        yield (
            "None is marked best: not all of these rows were cross-validated, and a pick by "
            "holdout loss would flatter itself."
        )
        if len({merged.holdout(row) for _, row in rows.iterrows()}) == 1:
            yield from standing.baselines_alone(merged, rows.iloc[0])
    else:
        yield "These jobs use different data or folds, so none is marked best."


def _cautions(merged: Merged) -> Iterator[str]:
    if idle := [job for job in merged.jobs if _learned_nothing(job)]:
        yield f"Nothing was learned in {_named(idle)}: no model there beats the constant."
    if cornered := [job for job in merged.jobs if _chose_an_edge(job)]:
        yield f"The choice is at the edge of its grid in {_named(cornered)}."


def _learned_nothing(job: JobResults) -> bool:
    rows = [row for _, row in job.sound.iterrows()] if job.chosen is None else [job.chosen]
    return all(standing.failure_to_learn(job.merged, row) for row in rows)


def _chose_an_edge(job: JobResults) -> bool:
    if job.chosen is None or pd.isna(job.chosen["cv_loss"]):
        return False
    return bool(edge_words(job.chosen, job.path_of(job.chosen)))


def _named(jobs: Sequence[JobResults]) -> str:
    if len(jobs) == len(jobs[0].merged.jobs):
        return "every job"
    which = "the job" if len(jobs) == 1 else "the jobs"
    return f"{which} with {listed((job.label for job in jobs), NAMED_JOBS)}"


def _notes(jobs: Sequence[JobResults]) -> Iterator[str]:
    """Each note once, and whose it is unless it is everyone's."""
    having: dict[str, list[JobResults]] = {}
    for job in jobs:
        for note in job.record.get("notes", ()):
            having.setdefault(plain(note), []).append(job)
    for note, own in having.items():
        names = dict.fromkeys(job.record["data"]["name"] for job in own)
        if len(own) == len(jobs):
            yield note
        elif len(own) == sum(job.record["data"]["name"] in names for job in jobs):
            yield f"On {listed(names, NAMED_JOBS)}: {note}"
        else:
            yield f"In {_named(own)}: {note}"


def _resampling(rows: pd.DataFrame) -> Iterator[str]:
    for scheme, used in rows.dropna(subset="resample_n").groupby("resample"):
        sizes = " or ".join(f"{n:,.0f}" for n in sorted(used["resample_n"].unique())[:3])
        what = {
            "halves": f"models trained on halves, of {sizes} rows",
            "bootstrap": "bootstrap copies, which overstates bias",
        }.get(str(scheme))
        if what:
            yield (
                f"Bias and variance are those of {what}. Their standard errors hold for this one "
                "table, and cannot rank methods."
            )


def _troubles(results: pd.DataFrame) -> Iterator[str]:
    if (unmixed := results[(results["rhat"] > GOOD_RHAT) | (results["ess"] < GOOD_ESS)]).size:
        state = "disagree" if unmixed["rhat"].max() > GOOD_RHAT else "moved slowly"
        yield (
            f"The chains {state} (R-hat should be under {GOOD_RHAT}, and ESS over {GOOD_ESS}), so "
            "the intervals are rough. Raise posterior.rounds or posterior.moves, or use a smaller "
            "or smoother network."
        )
    if n_diverged := (results["status"] == "diverged").sum():
        yield (
            f"{n_diverged} of {len(results)} settings diverged, and none of them was chosen. A "
            "lower optimizer.lr may help."
        )
    for _, row in results[results["status"] == "failed"].head(5).iterrows():
        yield f"Job {row['job']} failed: {plain(row['error'])}"
