"""What `regexp cv` reports."""

from collections.abc import Iterator

from regexp.results.merged import JobResults
from regexp.studies.shared.conclusions import (
    Conclusions,
    edge_words,
    edges,
    strength_words,
    trade_off,
)
from regexp.wording import listed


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


CONCLUSIONS = Conclusions(
    ("cv_loss", "cv_se", "holdout_loss", "holdout_rmse", "holdout_error"),
    answer,
    figures=("path",),
)
