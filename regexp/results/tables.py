"""Tidy tables as CSV: the order of their columns, and keeping text from being run as a formula."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

TABLES = (
    *("results", "columns", "folds", "history", "predictions", "baselines", "inputs"),
    *("leaderboard", "draws", "polish", "spectrum", "curves", "points", "learning_curve"),
    *("importance", "calibration", "confusion", "blend"),
)
SETTING = (
    *("dataset", "task", "model", "penalty", "schedule", "stopping", "optimizer", "alpha"),
    *("lambda", "dropout", "input_dropout", "weight_noise", "input_noise", "label_smoothing"),
    *("mixup", "max_norm", "weight_average", "ensemble", "max_steps", "seed"),
)
IDENTITY = ("id", "job", "command", "method", "status")
MEASURES = (
    *("n_train", "n_holdout", "loss", "train_loss", "holdout_loss", "holdout_se", "holdout_rmse"),
    *("holdout_mae", "holdout_error", "holdout_auc", "holdout_brier", "holdout_average_precision"),
    *("cv_loss", "cv_se", "is_min", "is_1se", "is_chosen", "resample", "resample_n"),
    *("expected_loss", "bias2_plus_noise", "variance", "expected_loss_se", "bias2_se"),
    *("variance_se", "bias2", "noise", "variance_data", "variance_seed", "error_bias"),
    *("error_net_variance", "error_bias_se", "error_net_variance_se"),
    *("n_weights", "sparsity", "weight_norm", "steps", "restored_step"),
    *("hessian_trace", "effective_parameters", "holdout_nll", "coverage95", "sigma"),
    *("sigma_standardized", "eta", "log_posterior", "log_evidence", "scale_change", "rhat", "ess"),
    *("acceptance", "divergences", "error"),
)
RANKING = ("rank", "strength", "reference", "diff", "diff_low", "diff_high", "tied", "reproduce")
COUNTS = (
    *("ensemble", "max_steps", "n_train", "n_holdout", "resample_n", "n_weights", "steps"),
    *("restored_step", "divergences"),
)
NAMES = ("id", "column", "input", "dataset", "class", "member")
# Columns that are text in one table, and numbers in another.
LABELS = {"confusion": ("observed", "predicted")}
# Rows from which a faster writer pays.
LONG_TABLE = 5000
# A leading apostrophe is marked too, so that removing one is always right.
FORMULA = re.compile(r"['\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def escaped(text: str) -> str:
    """Text that a spreadsheet shows and does not run.

    >>> escaped("=1+1"), escaped("-1.5"), escaped("a=b")
    ("'=1+1", '-1.5', 'a=b')
    """
    return "'" + text if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def _on_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """Apply `change` to the header and to every cell that is text."""
    table = table.copy(deep=False)
    for at, (_, column) in enumerate(table.items()):
        if column.dtype.kind in "OU":
            changes = {
                v: new
                for v in column.dropna().unique()
                if isinstance(v, str) and (new := change(v)) != v
            }
            if changes:
                table.isetitem(at, column.replace(changes).array)
    return table.rename(columns=lambda name: change(str(name)))


def to_csv(table: pd.DataFrame) -> str:
    safe = _on_text(table, escaped)
    if len(safe) > LONG_TABLE and len(safe.columns) > 1:
        with suppress(pa.ArrowException):  # A cell needs quotes, or a column mixes types.
            return _unquoted_csv(safe)
    # With \r\n between rows, a cell that holds either character is quoted.
    text = safe.to_csv(index=False, lineterminator="\n")
    return text if "\r" not in text else safe.to_csv(index=False, lineterminator="\r\n")


def _unquoted_csv(table: pd.DataFrame) -> str:
    """The cells that pandas would write, several times as fast."""
    columns = [_arrow_column(column) for _, column in table.items()]
    rows = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, quoting_style="none")
    csv.write_csv(pa.table(columns, names=[""] * len(columns)), rows, options)
    header = table.head(0).to_csv(index=False, lineterminator="\r\n").removesuffix("\r\n")
    return f"{header}\n{rows.getvalue().to_pybytes().decode()}"


def _arrow_column(column: pd.Series) -> pa.Array:
    cells = pa.array(column)
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(cells.type):
        # Arrow writes 1.0 as 1, and a column of such would be read back as whole numbers.
        text = cells.cast(pa.string())
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        return pc.if_else(is_whole, pc.binary_join_element_wise(text, ".0", ""), text)
    if pa.types.is_integer(cells.type) or column.dtype == "str":
        return cells
    raise pa.ArrowNotImplementedError(f"pandas spells {cells.type} in its own way")


def read_csv(path: Path | IO[bytes], verbatim: bool = False, name: str = "") -> pd.DataFrame:
    """Only an empty cell is a gap: a class may be called NA. `verbatim` leaves every cell text."""
    kinds = str if verbatim else dict.fromkeys((*NAMES, *LABELS.get(name, ())), str)
    table = pd.read_csv(
        path,
        dtype=kinds,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    return _on_text(table, lambda text: text.removeprefix("'"))


def joined(name: str, parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The jobs' tables as one. Results have every core column, and typed keys after the setting."""
    table = pd.concat(parts, ignore_index=True)
    first, last = [column for column in ("id", "job") if column in table], []
    if name in ("results", "leaderboard"):
        first, last = [*IDENTITY, *SETTING], [*MEASURES, *RANKING * (name == "leaderboard")]
    elif name in ("columns", "points"):
        first, last = [], ["job"]
    table = table.reindex(columns=[*first, *(c for c in table if c not in first + last), *last])
    return table.astype({c: "Int64" for c in COUNTS if c in table and table[c].dtype.kind == "f"})
