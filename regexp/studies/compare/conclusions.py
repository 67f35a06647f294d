"""What `regexp compare` reports."""

from collections.abc import Iterator

import pandas as pd

from regexp.results.merged import JobResults
from regexp.studies.shared.conclusions import Conclusions, edge_words
from regexp.wording import listed, plain, with_command

NAMED_MEMBERS = 3


def answer(job: JobResults) -> Iterator[str]:
    if job.chosen is None:
        return
    board = job.table("leaderboard")
    winner, *tied = board.loc[board["tied"].eq(True), "method"]
    if tied:
        yield f"{plain(winner)} ranks first, but the folds cannot tell it from {listed(tied)}."
    elif len(board) > 1:
        rivals = "each other method" if len(board) > 2 else plain(board["method"].iloc[1])
        yield (
            f"{plain(winner)} wins: on the folds, it beats {rivals} by more than one paired "
            "standard error."
        )
    for _, mix in board[board["method"] == "mix"].iterrows():
        yield f"The best mix is {plain(mix['strength'])}."
        if mix["cv_loss"] < job.chosen["cv_loss"]:
            yield "It had the most tries, and leads by too little to win."
    if len(members := job.table("blend")):
        yield _blend(members, n_candidates=job.rows["method"].eq("candidate").sum())
    yield from _edges(job, board)


def _blend(members: pd.DataFrame, n_candidates: int) -> str:
    largest = members.nlargest(NAMED_MEMBERS, "weight")
    parts = [f"{each.weight:.0%} to {plain(each.description)}" for each in largest.itertuples()]
    if len(members) > len(largest):
        parts.append(f"the rest to {len(members) - len(largest)} more, which blend.csv lists")
    return (
        f"The blend averages {len(members)} of {n_candidates} finalists, weighted by their "
        f"out-of-fold predictions. It gives {'; '.join(parts)}."
    )


def _edges(job: JobResults, board: pd.DataFrame) -> Iterator[str]:
    found = []
    for _, row in board.iterrows():
        if words := edge_words(row, job.path_of(row)):
            method, text = plain(row["method"]), listed(words)
            found.append(text if text.startswith(method) else f"for {method}, {text}")
    if found:
        yield f"At the edge of a grid: {'; '.join(found)}."


def advice(job: JobResults) -> Iterator[str]:
    if job.chosen is None:
        return
    if pd.notna(command := job.table("leaderboard")["reproduce"].iloc[0]):
        yield with_command("To train the winner", command)
    else:  # No one command trains a blend.
        yield "regexp predict uses the winner, which is saved with the run."


CONCLUSIONS = Conclusions(
    ("cv_loss", "holdout_loss", "holdout_rmse"), answer, advice, table="leaderboard"
)
