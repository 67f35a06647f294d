"""The short table that sums up some runs, for the terminal and the report alike."""

import pandas as pd

from regexp.results.merged import Merged, varying
from regexp.wording import number

BAR_WIDTH = 6
EIGHTHS = " ▏▎▍▌▋▊▉"
HEADINGS = {
    "train_loss": "train",
    "holdout_loss": "holdout",
    "holdout_error": "error",
    "holdout_nll": "nll",
    "bias2": "bias²",
    "bias2_plus_noise": "bias²+noise",
    "effective_parameters": "effective",
    "hessian_trace": "trace",
}
BY_COMMAND = {
    "train": ["train_loss", "holdout_loss", "holdout_se", "holdout_error"],
    "cv": ["cv_loss", "cv_se", "holdout_loss", "holdout_error"],
    "bayes": [
        *("holdout_loss", "holdout_error", "holdout_nll", "coverage95"),
        *("sigma", "lambda", "log_posterior"),
    ],
    "spectrum": ["train_loss", "holdout_loss", "effective_parameters", "hessian_trace"],
    "compare": ["cv_loss", "holdout_loss"],
}
MIXED_COMMANDS = ["lambda", "cv_loss", "holdout_loss"]
SET_BY_METHOD = (
    *("method", "penalty", "schedule", "stopping", "ensemble", "max_steps", "alpha", "dropout"),
    *("input_dropout", "weight_noise", "input_noise", "label_smoothing"),
)


def bar(share: float) -> str:
    """
    >>> bar(0.25)
    '█▌    '
    """
    full, part = divmod(round(8 * BAR_WIDTH * share), 8) if share > 0 else (0, 0)
    return ("█" * full + EIGHTHS[part]).ljust(BAR_WIDTH)[:BAR_WIDTH]


def bias_column(rows: pd.DataFrame) -> str:
    """bias² itself where the truth is known for every row that has a decomposition."""
    return "bias2" if rows["bias2"].count() == rows["variance"].count() else "bias2_plus_noise"


def shown_rows(merged: Merged) -> pd.DataFrame:
    """A single job's whole path, or else each job's choice."""
    results = merged.results
    if (results["command"] == "compare").all() and merged.has("leaderboard"):
        return pd.concat(
            [merged.table("leaderboard"), results[results["status"] == "failed"]], ignore_index=True
        )
    return results if len(merged.by_job(results)) == 1 else merged.chosen(results)


def _columns(rows: pd.DataFrame) -> list[str]:
    """What tells the rows apart, then what their command measures."""
    commands, settings = list(rows["command"].unique()), varying(rows) or ["penalty", "alpha"]
    settings = list(dict.fromkeys(["run"] * ("run" in rows) + settings))
    measures = BY_COMMAND[commands[0]] if len(commands) == 1 else MIXED_COMMANDS
    if "rank" in rows:
        return [*(c for c in settings if c not in SET_BY_METHOD), "method", *measures]
    if "bayes" in commands:  # It implies its alpha, and has no penalty, schedule or optimizer.
        settings = [c for c in settings if c != "alpha" and rows[c].nunique() > 1]
    return ["id", *settings, *measures, *["sparsity"] * bool(rows["sparsity"].max() > 0.01)]


def overview(merged: Merged) -> pd.DataFrame:
    """Cells as text, under short headings."""
    rows = shown_rows(merged)
    ranked = "rank" in rows
    cells = {HEADINGS.get(c, c): rows[c].map(number) for c in _columns(rows) if rows[c].count()}
    if ranked:
        cells = _with_ranking(cells, rows)
    for column in (bias_column(rows), "variance") if rows["variance"].count() else ():
        text = rows[column].map(lambda value: number(value, 3))
        barred = len(rows) > 1 and not ranked
        cells[HEADINGS.get(column, column)] = _with_bars(text, rows[column]) if barred else text
    return pd.DataFrame(cells | {"": rows.apply(lambda row: _marks(row, ranked), axis=1)})


def _with_bars(text: pd.Series, values: pd.Series) -> pd.Series:
    return text.str.rjust(text.str.len().max()) + " " + (values / values.max()).map(bar)


def _with_ranking(cells: dict[str, pd.Series], rows: pd.DataFrame) -> dict[str, pd.Series]:
    def gap(row: pd.Series) -> str:
        if pd.isna(row["diff"]) or row["method"] == row["reference"]:
            return ""
        return "{} [{}, {}]".format(*(number(row[c], 2) for c in ("diff", "diff_low", "diff_high")))

    single = rows["strength"].map(number).str.replace(r"^.* steps=(.*)", r"≤\1 steps", regex=True)
    single = single.str.replace(r"^.*=", "", regex=True)
    items = list(cells.items())
    at = list(cells).index("method") + 1
    items.insert(at, ("strength", single.where(rows["method"] != "mix", "several")))
    return dict(items) | {f"vs {rows['reference'].iloc[0]} [95%]": rows.apply(gap, axis=1)}


def _marks(row: pd.Series, ranked: bool) -> str:
    if row["status"] != "ok" or ranked:
        return "" if row["status"] == "ok" else row["status"]
    return " ".join(mark for mark in ("min", "1se") if row[f"is_{mark}"] is True)
