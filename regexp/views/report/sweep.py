"""Rows of results laid along the axis of whatever was swept."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from regexp.results.merged import independent, varying
from regexp.settings import SHARES
from regexp.views.report.canvas import COLOURS, GREY, MARKERS, log_if_wide, shortened
from regexp.wording import key_of, loss_name, number, setting

MOST_SERIES, MOST_TICKS = len(COLOURS), 16
# A logarithmic axis would crowd the shares above this, such as high rates of dropout.
LARGE_SHARE = 0.15


@dataclass(frozen=True)
class Sweep:
    """Rows with their position `x` on the axis of `key`, in a series for each other setting."""

    key: str
    series: dict[str, pd.DataFrame]
    categories: list[str]
    n_left_out: int

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat(self.series.values())

    def label_(self, axes: Axes, ylabel: str | None = None) -> None:
        axes.set(xlabel=key_of(self.key), ylabel=ylabel or loss_name(self.rows))
        if self.categories:
            places = range(0, len(self.categories), 1 + len(self.categories) // MOST_TICKS)
            names = [shortened(self.categories[at], 16) for at in places]
            axes.set_xticks(places, names, rotation=20 if len("".join(names)) > 45 else 0)
            axes.set_xlim(-0.5, len(self.categories) - 0.5)
        elif self.key not in SHARES or self.rows["x"].median() < LARGE_SHARE:
            log_if_wide(axes, "x", self.rows["x"])

    def line_(
        self, axes: Axes, rows: pd.DataFrame, column: str, se: str | None, **style: Any
    ) -> None:
        """Points with their standard errors, joined unless they stand at names."""
        values = rows[column].astype(float)
        if self.categories:
            style["ls"] = "none"
        axes.plot(rows["x"], values, **style)
        if se:
            errors = rows[se].astype(float)
            axes.vlines(rows["x"], values - errors, values + errors, style["color"], lw=0.7)

    def each_series_(self, axes: Axes, column: str, se: str | None) -> None:
        """A line for each series, with a ring at the folds' minimum."""
        # Side by side at each name, so that none hides another.
        shifts = np.linspace(-0.3, 0.3, len(self.series) + 2)[1:-1]
        for at, (label, rows) in enumerate(self.series.items()):
            rows = rows.assign(x=rows["x"] + shifts[at]) if self.categories else rows
            style = {"color": COLOURS[at], "marker": MARKERS[at]}
            self.line_(axes, rows, column, se, label=shortened(label, 36), **style)
            best = rows[rows["is_min"].eq(True)]
            axes.plot(best["x"], best[column], "o", ms=10, mfc="none", color=COLOURS[at])
        log_if_wide(axes, "y", self.rows[column])


def mark_choices_(axes: Axes, rows: pd.DataFrame) -> None:
    choices = (("is_min", "the folds' minimum", "--"), ("is_1se", "one standard error", ":"))
    for mark, name, dashes in choices:
        picked = rows.loc[rows[mark].eq(True), "x"]
        if len(picked) == 1:
            axes.axvline(picked.iloc[0], color=GREY, linestyle=dashes, linewidth=1, label=name)


def _as_numbers(column: pd.Series) -> pd.Series:
    """A width such as [50] counts as its number."""
    return pd.to_numeric(column.astype(str).str.strip("[]"), errors="coerce")


def sweep_of(rows: pd.DataFrame) -> Sweep | None:
    """The axis is the varying number with the most values; failing that, a name or a seed."""
    if rows.empty or not (keys := varying(rows)):
        return None
    settings = [key for key in keys if not key.endswith("seed")]
    numeric = [key for key in settings if _as_numbers(rows[key]).notna().all()]
    key = max(numeric or settings or keys, key=lambda key: rows[key].nunique())
    codes, names = pd.factorize(rows[key].map(number))
    rows = rows.assign(x=_as_numbers(rows[key]) if numeric else codes)
    others = independent(rows, [other for other in keys if other != key])
    labels = rows.apply(lambda row: setting(row, others), axis=1)
    parts = [
        (str(label), part.sort_values("x", kind="stable"))
        for label, part in rows.groupby(labels, sort=False)
    ]
    series = dict(parts[:MOST_SERIES])
    return Sweep(key, series, [] if numeric else list(names), len(parts) - len(series))
