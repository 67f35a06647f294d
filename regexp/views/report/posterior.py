"""Figures of `bayes`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.studies.conclusions import suited_to
from regexp.views.report.canvas import (
    BLUE,
    ORANGE,
    SKY,
    Plot,
    log_if_wide,
    panels,
)
from regexp.wording import plain

DRAWN_ROWS = 120


def _traces(draws: pd.DataFrame) -> Figure:
    names = {"log_posterior": "log posterior", "sigma": "noise σ", "lambda": "implied λ"}
    shown = [column for column in names if column in draws and draws[column].nunique() > 1]
    figure, row = panels(len(shown), width=max(0.8, 1.6 / len(shown)))
    for axes, column in zip(row, shown, strict=True):
        for chain, own in draws.groupby("chain"):
            axes.plot(own["draw"], own[column], linewidth=0.7, label=f"chain {chain}")
        axes.set(xlabel="draw", ylabel=names[column])
    row[0].legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 0.97), columnspacing=1)
    return figure


def _polish(polish: pd.DataFrame, draw: pd.Series) -> Figure:
    figure, (axes,) = panels(1, width=1.6)
    best = polish[polish["is_best"]]
    axes.plot(
        polish["sigma"] ** 2, polish["log_posterior"], "o-", color=BLUE, label="mode at this σ²"
    )
    axes.plot(
        best["sigma"] ** 2, best["log_posterior"], "o", ms=10, mfc="none", color=BLUE, label="map"
    )
    axes.plot(draw["sigma"] ** 2, draw["log_posterior"], "s", color=ORANGE, label="best draw")
    log_if_wide(axes, "x", polish["sigma"] ** 2)
    axes.set(xlabel="noise variance σ²", ylabel="log posterior")
    axes.legend()
    return figure


def _intervals(predictions: pd.DataFrame, target: str, suffix: str) -> Figure:
    figure, (axes,) = panels(1, width=1.6)
    rows = predictions.head(DRAWN_ROWS).sort_values(f"prediction{suffix}")
    places = np.arange(len(rows))
    low, high, mean, seen = (
        rows[name + suffix] for name in ("lower", "upper", "prediction", "observed")
    )
    axes.fill_between(places, low, high, color=SKY, alpha=0.4, linewidth=0, label="95% interval")
    axes.plot(places, mean, color=BLUE, label="prediction")
    axes.plot(places, seen, "o", color="black", ms=2.5, label="observed")
    axes.set(xlabel="holdout rows, in order of prediction", ylabel=plain(target))
    axes.legend()
    return figure


def _of_job(merged: Merged, rows: pd.DataFrame) -> Iterator[Plot]:
    mean = rows.iloc[0]
    if not (draws := merged.about("draws", mean)).empty:
        reading = "Chains that have mixed wander over the same band, with no trend."
        yield Plot("traces", "Traces", reading, partial(_traces, draws))
    if len(polish := merged.about("polish", mean, "job")) > 1:
        best_draw = rows[rows["method"] == "best_draw"].iloc[0]
        reading = (
            "From the best draw, the weights climb to the nearest mode at each σ², and the "
            "highest is the map row."
        )
        yield Plot("polish", "The polish", reading, partial(_polish, polish, best_draw))
    targets = merged.record(mean)["data"]["targets"]
    suffix = f"_{targets[0]}" if len(targets) > 1 else ""
    if f"lower{suffix}" in (predictions := merged.about("predictions", mean)) and len(predictions):
        reading = "About one observation in twenty should fall outside the band."
        yield Plot(
            "intervals",
            "Predictive intervals",
            reading,
            partial(_intervals, predictions, targets[0], suffix),
        )


def plots(merged: Merged) -> Iterator[Plot]:
    rows = merged.sound
    for job in merged.by_job(suited_to("posterior", rows))[:1]:
        yield from _of_job(merged, job)
