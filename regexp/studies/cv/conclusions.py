"""What `regexp cv` reports."""

import re
import shlex
from collections.abc import Iterator

from regexp.results.merged import JobResults
from regexp.shell import command_text
from regexp.studies.shared.conclusions import (
    Conclusions,
    edge_words,
    edges,
    strength_words,
    trade_off,
)
from regexp.wording import listed, with_command

SEARCH = "regexp compare experiment=best_fit"
DATA_KEY = re.compile(r"(dataset|split|holdout)[.=]")


def answer(job: JobResults) -> Iterator[str]:
    if job.chosen is None:
        return
    rows = job.rows
    best, simple = (rows[rows[mark].eq(True)].iloc[0] for mark in ("is_min", "is_1se"))
    choice = f"The folds choose {strength_words(best, rows)}"
    if len(rows) == 1:
        yield f"The folds score {strength_words(best, rows)}, and nothing else was tried."
    elif best["id"] != simple["id"]:
        used = "first" if job.chosen["id"] == best["id"] else "second"
        yield (
            f"{choice}; the strongest within one standard error is "
            f"{strength_words(simple, rows)}. predict uses the {used}."
        )
    elif "strongest" in edges(best, rows).values():
        yield f"{choice}."
    else:
        yield f"{choice}, and nothing stronger is within one standard error."
    if at_edge := edge_words(job.chosen, rows):
        yield f"The choice is at the edge of the grid: {listed(at_edge)}."
    yield from trade_off(job)


def advice(job: JobResults) -> Iterator[str]:
    if job.chosen is None or (baselines := job.merged.about("baselines", job.chosen)).empty:
        return
    trees = baselines[baselines["baseline"] == "trees"]
    score = "holdout_loss" if job.chosen["n_holdout"] else "cv_loss"
    if not (trees[score] < job.chosen[score]).any():
        return
    is_clear = job.chosen["n_holdout"] and (trees["diff_low"] > 0).any()
    text = f"The trees {'are' if is_clear else 'may be'} ahead. To search for a better network"
    if any(word.startswith("dataset") for word in _data_words(job)):
        yield with_command(text, f"{SEARCH} {command_text(_data_words(job))}")
    else:
        yield f"{text}, run {SEARCH} on the same data."


def _data_words(job: JobResults) -> list[str]:
    """The overrides that name the data and its split, as they were typed."""
    run = job.merged.run_of(job.rows.iloc[0])
    words = shlex.split(run.manifest.get("command_line", ""))
    return [word for word in words if DATA_KEY.match(word)]


CONCLUSIONS = Conclusions(
    ("cv_loss", "cv_se", "holdout_loss", "holdout_rmse", "holdout_error"),
    answer,
    advice,
    figures=("path",),
)
