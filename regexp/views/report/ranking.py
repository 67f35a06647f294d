"""Figures of `compare`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.studies.shared.conclusions import bias_column
from regexp.views.report.canvas import BLUE, COLOURS, GREY, MARKERS, Plot, panels
from regexp.wording import LOSS_NAMES


def _leaderboard(board: pd.DataFrame) -> Figure:
    paired = bool(board["diff"].count())
    figure, row = panels(1 + paired, left=0.4)
    places, loss = np.arange(len(board)), LOSS_NAMES[board["loss"].iloc[0]]
    row[0].errorbar(
        board["cv_loss"], places, xerr=board["cv_se"], fmt="o", color=BLUE, elinewidth=0.8
    )
    row[0].set_yticks(places, board["method"])
    row[0].set(xlabel=f"cross-validated {loss}, ± one standard error", ylabel="method, by rank")
    if paired:
        reach = (board["diff_high"] - board["diff"]).fillna(0)
        row[1].errorbar(
            board["diff"], places, xerr=reach, fmt="s", color=COLOURS[1], elinewidth=0.8
        )
        row[1].axvline(0, color=GREY, linewidth=0.8)
        row[1].set_yticks(places, [f"{rank:.0f}" for rank in board["rank"]])
        row[1].set(
            xlabel=f"holdout difference from {board['reference'].iloc[0]}, with 95% interval",
            ylabel="rank",
        )
    for axes in row:
        axes.set_ylim(len(board) - 0.5, -0.5)
    return figure


def _bias_against_variance(board: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, width=1.5, right=1.3)
    bias = bias_column(board)
    for at, (_, row) in enumerate(board.iterrows()):
        point = row[[bias, "variance", "variance_se", "bias2_se"]].astype(float)
        colour, marker = COLOURS[at % 7], MARKERS[at % 8]
        axes.errorbar(*point, color=colour, marker=marker, ms=7, lw=0.6, label=row["method"])
    axes.set(xlabel="bias²" if bias == "bias2" else "bias² + noise", ylabel="variance")
    axes.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))
    return figure


def plots(merged: Merged, rows: pd.DataFrame) -> Iterator[Plot]:
    if not merged.has("leaderboard"):
        return
    boards = merged.by_job(merged.table("leaderboard"))
    for at, board in enumerate(boards[:4]):
        suffix, of = (f"_{at}", f" (job {board['job'].iloc[0]})") if len(boards) > 1 else ("", "")
        reading = (
            "Methods are ranked on the folds alone, and a holdout interval wholly left of zero "
            "beats the reference."
        )
        yield Plot(
            f"leaderboard{suffix}", f"Leaderboard{of}", reading, partial(_leaderboard, board)
        )
        if board["variance"].count():
            reading = (
                "Toward the lower left is better: the two coordinates add up to the expected "
                "loss, less any known noise."
            )
            yield Plot(
                f"methods{suffix}",
                f"Bias against variance{of}",
                reading,
                partial(_bias_against_variance, board),
            )
