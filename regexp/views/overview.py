"""The short table that sums up some runs, for the terminal and the report alike."""

from dataclasses import dataclass

import pandas as pd

from regexp.results.merged import Merged, varying
from regexp.results.tables import NUMBER
from regexp.studies.conclusions import CONCLUSIONS
from regexp.studies.shared.conclusions import STRENGTH_COLUMNS, bias_column
from regexp.wording import loss_name, multiple, number, plain

BAR_WIDTH = 6
EIGHTHS = " ▏▎▍▌▋▊▉"
HEADINGS = {
    "train_loss": "train",
    "holdout_loss": "holdout",
    "holdout_rmse": "rmse",
    "holdout_error": "error",
    "holdout_nll": "nll",
    "bias2": "bias²",
    "bias2_plus_noise": "bias²+noise",
    "effective_parameters": "effective",
    "hessian_trace": "trace",
}
MIXED_COMMANDS = ("lambda", "cv_loss", "holdout_loss")
SET_BY_METHOD = ("method", "penalty", "schedule", "stopping", "ensemble", *STRENGTH_COLUMNS)
IN_LOSS_UNITS = [
    *("train_loss", "holdout_loss", "holdout_se", "cv_loss", "cv_se", "bias2", "bias2_plus_noise"),
    *("variance", "diff", "diff_low", "diff_high"),
]
MOST_RANKED_ROWS = 24


@dataclass(frozen=True, eq=False)
class Overview:
    """`cells` are text, under short headings. `marked` rows are the ones that the folds chose."""

    headline: str
    cells: pd.DataFrame
    marked: pd.Series


def overview(merged: Merged, bars: bool = True) -> Overview:
    rows, one_unit = _shown_rows(merged), merged.n_data_sets == 1
    rows, unit = _in_multiples(rows) if one_unit else (rows, "")
    ranked = "rank" in rows
    cells = _settings(merged, rows)
    if ranked:
        cells["strength"] = rows.apply(_strength, axis=1)
    cells |= {HEADINGS.get(column, column): rows[column].map(number) for column in _measures(rows)}
    if ranked:
        cells[f"vs {plain(rows['reference'].iloc[0])} [95%]"] = rows.apply(_gap, axis=1)
    cells |= _bias_and_variance(rows, with_bars=bars and one_unit and len(rows) > 1 and not ranked)
    marks = rows.apply(lambda row: _marks(row, ranked), axis=1)
    table = pd.DataFrame(cells | {"": marks})
    headline = _headline(merged) + (f", in {unit}" if unit else "")
    return Overview(headline, table.loc[:, table.ne("").any()], marks.str.contains("min|1se"))


def _headline(merged: Merged) -> str:
    results = merged.results
    first, n_jobs = results.iloc[0], len(merged.by_job(results))
    if results["dataset"].nunique() > 1 or pd.isna(first["dataset"]):
        return f"{n_jobs} jobs on {results['dataset'].nunique()} data sets"
    parts = [f"{' and '.join(results['command'].unique())} on {plain(first['dataset'])}"]
    if n_jobs > 1:
        parts.append(f"{n_jobs} jobs")
    if (results[["n_train", "n_holdout"]].nunique() == 1).all():
        parts.append(f"rows: train {first['n_train']:,.0f}, holdout {first['n_holdout']:,.0f}")
    several = len(merged.record(first)["data"]["targets"]) > 1
    return " · ".join([*parts, loss_name(results) + (", standardized" if several else "")])


def _shown_rows(merged: Merged) -> pd.DataFrame:
    """A command's own table; failing that a single job's whole path, or each job's choice."""
    results = merged.results
    name, *others = {CONCLUSIONS[command].table for command in results["command"]}
    if name == "results" or others or not merged.has(name):
        return results if len(merged.by_job(results)) == 1 else merged.chosen(results)
    rows = merged.table(name)
    if len(merged.jobs) > 1 and len(rows) > MOST_RANKED_ROWS:  # Then each job's winner must do.
        rows = merged.preferred(rows)
    jobs = [results[key] for key in merged.job_keys]
    no_result = results[results["status"].ne("ok").groupby(jobs).transform("all")]
    unranked = no_result.drop_duplicates(merged.job_keys).assign(method=None)
    return pd.concat([rows, unranked], ignore_index=True)


def _in_multiples(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """With large losses in millions or more, and the name of that multiple."""
    size, name = multiple(rows[["holdout_loss", "cv_loss"]].min().min())
    return rows.assign(**{key: rows[key] / size for key in IN_LOSS_UNITS if key in rows}), name


def _settings(merged: Merged, rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that tell the rows apart."""
    keys = varying(rows) or ["penalty", "alpha"]
    first = {"run": rows["run"]} if "run" in rows else {}
    if "rank" in rows:
        columns = {key: rows[key] for key in keys if key not in SET_BY_METHOD}
        columns |= {key: merged.job_values(rows, key) for key in merged.swept}
        columns = first | columns | {"method": rows["method"]}
    else:
        implied = {key for command in rows["command"] for key in CONCLUSIONS[command].implied}
        keys = [key for key in keys if key not in implied]
        columns = first | {key: rows[key] for key in ["id", *keys]}
    return {plain(key): values.map(number) for key, values in columns.items()}


def _measures(rows: pd.DataFrame) -> list[str]:
    command, *others = rows["command"].unique()
    columns = MIXED_COMMANDS if others else CONCLUSIONS[command].columns
    sparse = "rank" not in rows and rows["sparsity"].max() > 0.01
    return [*columns, "sparsity"] if sparse else list(columns)


def bar(share: float) -> str:
    """
    >>> bar(0.25)
    '█▌    '
    """
    full, part = divmod(round(8 * BAR_WIDTH * share), 8) if share > 0 else (0, 0)
    return ("█" * full + EIGHTHS[part]).ljust(BAR_WIDTH)[:BAR_WIDTH]


def _bias_and_variance(rows: pd.DataFrame, with_bars: bool) -> dict[str, pd.Series]:
    """Both have bars on one scale. Those that pass it are cut, and end in ▶."""
    if not rows["variance"].count():
        return {}
    parts = rows[[bias_column(rows), "variance"]]
    # The constant predictor's bias would leave every other bar empty.
    twice_the_best = 2 * parts.dropna().sum(axis=1).min()
    full = min(parts.max().max(), max(parts["variance"].max(), twice_the_best))
    cells = {}
    for column in parts.columns:
        text = parts[column].map(lambda value: number(value, 3))
        if with_bars and full > 0:
            bars = (parts[column] / full).map(bar)
            bars[parts[column] > full] = "█" * (BAR_WIDTH - 1) + "▶"
            text = text.str.rjust(text.str.len().max()) + " " + bars
        cells[HEADINGS.get(column, column)] = text
    return cells


def _strength(row: pd.Series) -> str:
    """The number that was tuned, from the overrides that set a method apart."""
    if row["method"] == "mix":
        return "several"
    if "=" not in (words := number(row["strength"])):
        return words
    key, _, value = words.rpartition(" ")[2].partition("=")
    if key == "steps":
        return f"{value} steps"
    return number(float(value)) if NUMBER.fullmatch(value) else value


def _gap(row: pd.Series) -> str:
    if pd.isna(row["diff"]) or row["method"] == row["reference"]:
        return ""
    return "{} [{}, {}]".format(*(number(row[c], 2) for c in ("diff", "diff_low", "diff_high")))


def _marks(row: pd.Series, ranked: bool) -> str:
    if row["status"] != "ok":
        return row["status"]
    return "" if ranked else " ".join(m for m in ("min", "1se") if row[f"is_{m}"] is True)
