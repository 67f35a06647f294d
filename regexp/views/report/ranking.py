"""Figures that rank methods: on one data set, and across several."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.studies.shared.conclusions import bias_column, bias_name
from regexp.views.across import Comparison
from regexp.views.report.canvas import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    ORANGE,
    SKY,
    Plot,
    label_rows_,
    labelled_panels,
    legend_beside_,
    log_if_wide,
    panels,
)
from regexp.wording import LOSS_NAMES, plain

DRAWN_JOBS = 4


def _intervals_(axes: Axes, ends: pd.DataFrame, columns: Sequence[str], neutral: float) -> None:
    """`columns` name a value, and the low and high ends of its interval."""
    middle, low, high = (ends[column].astype(float) for column in columns)
    places = np.arange(len(ends))
    axes.hlines(places, low, high, color=ORANGE, linewidth=1)
    axes.plot(middle, places, "s", color=ORANGE)
    axes.axvline(neutral, color=GREY, linewidth=0.8)
    label_rows_(axes, ["" for _ in places])


def _leaderboard(board: pd.DataFrame) -> Figure:
    paired = bool(board["diff"].count())
    figure, (left, *right) = labelled_panels(2 if paired else 1, list(board["method"]))
    places = np.arange(len(board))
    left.errorbar(board["cv_loss"], places, xerr=board["cv_se"], fmt="o", color=BLUE, lw=0.8)
    left.set(title="On the folds, ± one standard error", xlabel=LOSS_NAMES[board["loss"].iloc[0]])
    for axes in right:
        _intervals_(axes, board, ("diff", "diff_low", "diff_high"), neutral=0)
        axes.set_title("On the holdout, with a 95% interval")
        axes.set_xlabel(f"difference from {plain(board['reference'].iloc[0])}")
    return figure


def _bias_against_variance(board: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, width=1.5, right=1.3)
    bias = bias_column(board)
    for at, (_, row) in enumerate(board.iterrows()):
        point = row[[bias, "variance", "variance_se", "bias2_se"]].astype(float)
        # Seven colours and eight markers make 56 pairs before one repeats.
        colour, marker = COLOURS[at % 7], MARKERS[at % 8]
        axes.errorbar(*point, color=colour, marker=marker, ms=7, lw=0.6, label=row["method"])
    axes.set(xlabel=bias_name(bias), ylabel="variance")
    legend_beside_(axes)
    return figure


def _ranks(compared: Comparison) -> Figure:
    table, each = compared.table, compared.block_ranks.reindex(columns=compared.table.index)
    figure, (left, right) = labelled_panels(2, list(table.index))
    places = np.arange(len(table))
    # Each data set keeps its own offset, so that equal ranks do not hide each other.
    offsets = np.linspace(-0.2, 0.2, len(each))[:, None]
    left.plot(each.to_numpy().ravel(), (places + offsets).ravel(), ".", color=SKY)
    left.plot(table["mean_rank"], places, "o", color=BLUE, ms=7)
    left.locator_params(axis="x", integer=True)
    left.set(title=f"Across {len(each)} {compared.blocks_name}", xlabel="rank, and its mean")
    ends = ["relative_loss", "relative_low", "relative_high"]
    _intervals_(right, table, ends, neutral=1)
    log_if_wide(right, "x", table[ends].to_numpy(), ratio=3)
    right.set_title("Geometric mean, with a 95% interval")
    right.set_xlabel(f"{compared.score} relative to {compared.reference}")
    return figure


def rank_plot(compared: Comparison) -> Plot:
    reading = (
        "Further left is better. Seeds are averaged before ranking, and the intervals are not "
        "corrected for the number of methods."
    )
    return Plot("ranks", f"Ranks across {compared.blocks_name}", reading, partial(_ranks, compared))


def plots(merged: Merged) -> Iterator[Plot]:
    ranked = [job for job in merged.jobs if len(job.table("leaderboard")) > 1]
    for at, job in enumerate(ranked[:DRAWN_JOBS]):
        board = job.table("leaderboard")
        suffix, of = (f"_{at}", f": {plain(job.label)}") if len(ranked) > 1 else ("", "")
        reading = (
            "Methods are ranked on the folds alone, and a holdout interval wholly left of zero "
            "beats the reference."
        )
        draw = partial(_leaderboard, board)
        yield Plot(f"leaderboard{suffix}", f"Leaderboard{of}", reading, draw)
        if board["variance"].count():
            reading = (
                "Toward the lower left is better: the two coordinates add up to the expected "
                "loss, less any known noise."
            )
            draw = partial(_bias_against_variance, board)
            yield Plot(f"methods{suffix}", f"Bias against variance{of}", reading, draw)
