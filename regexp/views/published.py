"""A comparison as the table that people publish: data sets by methods."""

import math

import numpy as np
import pandas as pd

from regexp.views.across import FAILED, Comparison
from regexp.views.formats import Estimate, Page
from regexp.wording import multiple, number

FIGURES, MOST_FIGURES = 3, 5


def published(compared: Comparison, entrants: list[str]) -> Page:
    body = [_block_row(compared, block, entrants) for block in compared.losses.index]
    footer = _footer(compared, entrants)
    headings = [" ".join(compared.across), *entrants]
    note = (
        f"{compared.score}: mean over seeds, with its standard error. In bold are the best, and "
        "those within one paired standard error of it. The p-values are from the "
        f"signed-rank test against {compared.reference}, with Holm's correction."
    )
    return Page(headings, body, [False, *(True for _ in entrants)], footer, note)


def _block_row(compared: Comparison, block: str, entrants: list[str]) -> list[str | Estimate]:
    means = {each: compared.means.get((block, each)) for each in entrants}
    sound = [mean for mean in means.values() if mean is not None and mean is not FAILED]
    least = min((abs(mean.value) for mean in sound if mean.value), default=1.0)
    size, name = multiple(least)
    decimals = _decimals(least / size, [mean.se / size for mean in sound if mean.se > 0])
    cells: list[str | Estimate] = [f"{block} (in {name})" if name else block]
    for entrant, mean in means.items():
        if mean is None or mean is FAILED:
            cells.append("" if mean is None else "failed")
        else:
            se = "" if pd.isna(mean.se) else f"{mean.se / size:.{decimals}f}"
            value = f"{mean.value / size:.{decimals}f}"
            cells.append(Estimate(value, se, bold=compared.leads(block, entrant)))
    return cells


def _decimals(least: float, errors: list[float]) -> int:
    """A few figures of the least mean, and more if the typical standard error would read as 0."""
    first = -math.floor(math.log10(least))
    wanted = -math.floor(math.log10(np.median(errors))) if errors else first
    return max(0, min(max(wanted, first + FIGURES - 1), first + MOST_FIGURES - 1))


def _footer(compared: Comparison, entrants: list[str]) -> list[list[str]]:
    def fixed(value: float, decimals: int) -> str:
        return "" if pd.isna(value) else f"{value:.{decimals}f}"

    def column(row: pd.Series) -> list[str]:
        if row.name == compared.reference:
            return [fixed(row["mean_rank"], 2), "", "1", "", ""]
        low, high = fixed(row["relative_low"], 2), fixed(row["relative_high"], 2)
        return [
            fixed(row["mean_rank"], 2),
            f"{row['wins']} / {row['losses']}",
            fixed(row["relative_loss"], 3),
            f"{low} to {high}" if low else "",
            number(row["p_value"], 2),
        ]

    labels = ["mean rank", "wins / losses", "relative loss", "95% interval", "p-value"]
    columns = [column(row) for _, row in compared.table.loc[entrants].iterrows()]
    return [list(cells) for cells in zip(labels, *columns, strict=True)]
