"""Deciding what an input column is, from its name and its cells in the training rows alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.identifiers import is_coded, is_named_id, is_row_number
from regexp.data.columns.labels import are_truths
from regexp.data.columns.measures import as_measure, as_numbers, fitted
from regexp.data.columns.parsing import Parser
from regexp.data.columns.schema import Column
from regexp.data.readers.cells import spread, text
from regexp.data.readers.names import count
from regexp.data.readers.reading import Reading

FEW_LEVELS = 64  # up to this many, every level gets an input, however rare
FEWEST_ROWS = 3  # past that, the rows that a level needs
MOST_LEVELS = 1000
MOST_VALUES = 50_000_000  # in one column's indicators, which is 400 MB


@dataclass(frozen=True)
class Verdict:
    """A column's encoding, or None if it is ignored, with the reason for columns.csv."""

    column: Column | None
    reason: str = ""
    note: str | None = None


def judge(parser: Parser, rows: np.ndarray, reading: Reading) -> Verdict:
    """The role of a column that the user said nothing about."""
    if parser.declared == "index":
        return Verdict(None, "index")
    if parser.declared == "category":
        return as_category(parser, rows, reading)
    column = as_measure(parser, rows)
    if column and parser.declared == "unnamed":
        return Verdict(None, "row names")
    if column and column.kind == "numeric" and not reading.as_is:
        numbers = parser.values(column).numbers
        if is_row_number(parser.name, numbers, rows):
            return Verdict(None, "row number")
        if is_named_id(parser.name, numbers, rows):
            ids = numbers[rows & np.isfinite(numbers)]
            if len(pd.unique(ids)) > max(min(FEW_LEVELS, len(ids) / 2), len(ids) / 10):
                return Verdict(None, "identifier")
            return as_category(parser, rows, reading, "named like an identifier")
    if column and not is_coded(parser, rows):
        return as_input(column, parser, rows, reading)
    why_not = None if reading.as_is else _why_no_category(parser, rows)
    if why_not and column and parser.declared is None and parser.labels.counts(rows).max() > 1:
        return as_input(column, parser, rows, reading)  # padded, but too varied to be codes
    return Verdict(None, why_not) if why_not else as_category(parser, rows, reading)


def as_input(
    column: Column, parser: Parser, rows: np.ndarray, reading: Reading, why: str = ""
) -> Verdict:
    """Numbers or times, unless there is nothing to learn from them."""
    column = fitted(column, parser.values(column), rows)
    if not reading.as_is and not column.varies:
        return Verdict(None, "constant" if column.span else "empty")
    order = {True: "day first", False: "month first", None: ""}[column.dayfirst]
    reason = {"clock": "time of day", "duration": "duration in seconds"}.get(column.kind, order)
    return Verdict(column, why or reason)


def _why_no_category(parser: Parser, rows: np.ndarray) -> str | None:
    cells = parser.cells.filter(rows)
    # Counting different cells first spares a million labels the sorting.
    if len(cells.unique()) > max(1000, 0.9 * len(cells)) or _rarely_repeat(parser, rows):
        n_numbers = len(parser.values(as_numbers(parser, rows)).finite(rows))
        return (
            "numbers mixed with words"
            if len(cells) / 2 < n_numbers < parser.is_filled[rows].sum()
            else "identifier or free text"
        )
    is_many = np.count_nonzero(parser.labels.counts(rows)) > FEW_LEVELS
    return "free text" if is_many and _is_prose(cells) else None


def _rarely_repeat(parser: Parser, rows: np.ndarray) -> bool:
    counts = parser.labels.counts(rows)
    n_levels, n_filled = np.count_nonzero(counts), counts.sum()
    is_sparse = 2 * n_levels > n_filled and 4 * counts[counts >= 5].sum() < n_filled
    return bool((is_sparse and n_levels > 20) or n_levels == n_filled >= 5)


def _is_prose(cells: pa.ChunkedArray) -> bool:
    sample = [len(cell.split()) for cell in text(spread(cells, 1000)).to_pylist() if cell]
    return sum(sample) > 6 * len(sample)


def as_category(parser: Parser, rows: np.ndarray, reading: Reading, why: str = "") -> Verdict:
    """One indicator for each level that has enough rows, and one for all the rest."""
    counts = parser.labels.counts(rows)
    n_levels = int(np.count_nonzero(counts))
    if n_levels == 0 or (counts.max() == rows.sum() and not reading.as_is):
        return Verdict(None, "constant" if n_levels else "empty")
    most = reading.max_levels
    if most == "auto":
        most = int(np.clip(MOST_VALUES // rows.sum(), FEW_LEVELS, MOST_LEVELS))
    n_kept = n_levels if n_levels <= FEW_LEVELS else int((counts >= FEWEST_ROWS).sum())
    if n_kept < n_levels or n_levels > most:
        n_kept = min(n_kept, most - 1)
    kept = np.sort(np.argsort(-counts, kind="stable")[:n_kept])
    levels = tuple(parser.labels.names[i] for i in kept)
    column = Column(
        parser.name,
        "categorical",
        levels=levels,
        pools=n_kept < n_levels,
        is_truth=are_truths(levels),
        keeps_nulls=parser.cells.filter(rows).null_count > 0,
    )
    reason = ", ".join(filter(None, [why, count(n_levels, "level")]))
    if not column.pools:
        return Verdict(column, reason)
    n_pooled, share = n_levels - n_kept, (counts.sum() - counts[kept].sum()) / rows.sum()
    note = (
        f'In "{parser.name}", the {n_pooled:,} rarest of {n_levels:,} levels share one input '
        f"({share:.0%} of the training rows)."
    )
    if n_kept == most - 1:
        note += f" Set dataset.max_levels above {most:,} to keep more."
    return Verdict(column, f"{reason}, the rarest {n_pooled:,} pooled", note)
