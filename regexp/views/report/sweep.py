"""Rows of results laid along the axis of whatever was swept."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from regexp.results.merged import varying
from regexp.views.report.canvas import COLOURS, log_if_wide
from regexp.wording import loss_name, number, setting

MOST_SERIES = len(COLOURS)


@dataclass(frozen=True)
class Sweep:
    """Rows with their position `x` on the axis of `key`, in a series for each other setting."""

    key: str
    series: dict[str, pd.DataFrame]
    categories: list[str]

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat(self.series.values())

    def label_(self, axes: Axes, ylabel: str | None = None) -> None:
        axes.set(xlabel=self.key, ylabel=ylabel or loss_name(self.rows))
        if self.categories:
            crowded = sum(map(len, self.categories)) > 45
            axes.set_xticks(
                range(len(self.categories)),
                [name[:16] for name in self.categories],
                rotation=20 * crowded,
            )
        else:
            log_if_wide(axes, "x", self.rows["x"])


def _as_numbers(column: pd.Series) -> pd.Series:
    """A width such as [50] counts as its number."""
    return pd.to_numeric(column.astype(str).str.strip("[]"), errors="coerce")


def sweep_of(rows: pd.DataFrame) -> Sweep | None:
    """The axis is the varying number with the most values; failing that, a varying name."""
    if not (keys := varying(rows)):
        return None
    numeric = [
        key for key in keys if _as_numbers(rows[key]).notna().all() and not key.endswith("seed")
    ]
    key = max(numeric or keys, key=lambda key: rows[key].nunique())
    codes, names = pd.factorize(rows[key].map(number))
    rows = rows.assign(x=_as_numbers(rows[key]) if numeric else codes).sort_values(
        "x", kind="stable"
    )
    # A key that follows from those before it, as alpha=0 does from penalty=none, adds nothing.
    others: list[str] = []
    for other in (k for k in keys if k != key):
        if not others or rows.groupby(others, dropna=False)[other].nunique().max() > 1:
            others.append(other)
    labels = rows.apply(lambda row: setting(row, others), axis=1)
    series = {str(label): part for label, part in rows.groupby(labels, sort=False)}
    return Sweep(key, dict(list(series.items())[:MOST_SERIES]), [] if numeric else list(names))
