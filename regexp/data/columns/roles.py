"""Deciding what each input column is, from its own cells and name alone."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from regexp.data.columns.dates import looks_like_time, parse_clock, parse_dates
from regexp.data.columns.identifiers import is_named_id, is_row_number
from regexp.data.columns.labels import Labels, merge_notes, parse_labels
from regexp.data.columns.numbers import Parsed, parse_numbers
from regexp.data.columns.schema import Column, Notation
from regexp.data.readers.cells import Declared, is_gap, is_text, matches, spread, text
from regexp.data.readers.names import count, listing
from regexp.errors import UserError

MAX_LEVELS = 64


@dataclass(frozen=True)
class Verdict:
    """A row of columns.csv, with the column's encoding if it is an input."""

    role: str
    reason: str
    n_missing: int
    column: Column | None = None
    notes: tuple[str, ...] = ()


def ignored(reason: str, n_missing: int) -> Verdict:
    return Verdict("ignored", reason, n_missing)


def judge(name: str, cells: pa.ChunkedArray, notation: Notation, dayfirst: bool | None) -> Verdict:
    """The role of a column that the user said nothing about."""
    parsed = sure_numbers(name, cells, notation)
    if not is_numeric(parsed):
        timed = as_time(name, cells, notation, dayfirst)
        verdict = timed[0] if timed else _as_text(name, cells, notation)
        is_mixed = verdict.role == "ignored" and np.isfinite(parsed.values).mean() > 0.5
        return replace(verdict, reason="numbers mixed with words") if is_mixed else verdict
    values = parsed.values[np.isfinite(parsed.values)]
    n_missing = len(cells) - len(values)
    if 10 * n_missing < len(cells) and is_row_number(name, values):
        return ignored("row number", n_missing)
    if len(values) and is_named_id(name, values):
        n_ids = len(np.unique(values))
        if n_ids > min(MAX_LEVELS, len(values) / 2):
            return ignored("identifier", n_missing)
        return as_category(name, parse_labels(cells, notation), "named like an identifier")
    return as_number(name, parsed)


def is_labels_by_type(cells: pa.ChunkedArray, declared: Declared | None) -> bool:
    """A category, or strings of digits, which a frame holds as text only on purpose."""
    return declared == "category" or (declared == "string" and matches(text(cells), r"-?\d*").all())


def sure_numbers(name: str, cells: pa.ChunkedArray, notation: Notation) -> Parsed:
    """The column as numbers, unless it is numeric and its decimal mark is anybody's guess."""
    parsed = parse_numbers(cells, notation)
    if parsed.unsure and is_numeric(parsed):
        raise UserError(
            f'"{parsed.unsure}" in the column "{name}" may have a decimal mark or a thousands '
            "separator, and no other cell tells. Set dataset.decimal=point or "
            "dataset.decimal=comma."
        )
    return parsed


def is_numeric(parsed: Parsed) -> bool:
    """Whether the words among the numbers are strays, and not levels such as "3+"."""
    if not (n_strays := len(parsed.strays)):
        return True
    values = parsed.values[np.isfinite(parsed.values)]
    if len(values) >= 3 and n_strays <= max(1, len(values) / 100):
        return True
    is_measured = len(values) > 10 and len(np.unique(values)) > 10
    return is_measured and (n_strays <= len(values) / 9 or len(parsed.strays.unique()) <= 3)


def stray_notes(name: str, strays: pa.ChunkedArray) -> tuple[str, ...]:
    if not len(strays):
        return ()
    words = listing(strays.unique().to_pylist(), 3)
    return (f'In "{name}", {count(len(strays), "cell")} that would not read became gaps: {words}.',)


def as_number(name: str, parsed: Parsed, reason: str = "") -> Verdict:
    values = parsed.values[np.isfinite(parsed.values)]
    n_missing = len(parsed.values) - len(values)
    if not len(values):
        return ignored("empty", n_missing)
    if not n_missing and values.min() == values.max():
        return ignored("constant", 0)
    strays = tuple(parsed.strays.unique()[:20].to_pylist()) if len(parsed.strays) else ()
    column = Column(name, flags_gaps=n_missing > 0, sizes=_sizes(values), strays=strays)
    return Verdict("numeric", reason, n_missing, column, stray_notes(name, parsed.strays))


def _sizes(values: np.ndarray) -> tuple[float, float] | None:
    sizes = np.abs(values[values != 0])
    return (float(sizes.min()), float(sizes.max())) if len(sizes) else None


def as_time(
    name: str, cells: pa.ChunkedArray, notation: Notation, dayfirst: bool | None
) -> tuple[Verdict, np.ndarray] | None:
    """The verdict and the values, if nearly every cell is a date or a time of day."""
    if not is_text(cells) or not looks_like_time(cells):
        return None
    words = text(cells)
    is_filled = ~is_gap(words, notation.missing)
    dates, enough = parse_dates(cells, dayfirst), 0.9 * is_filled.sum() - 1
    if dates.is_mixed:
        raise UserError(
            f'The column "{name}" has dates with the day first and dates with the month first. '
            f"Write them one way, such as 2024-01-31, or set dataset.drop={name}."
        )
    values, column = dates.values, Column(name, "date", dayfirst=dates.dayfirst)
    if np.isfinite(values).sum() < max(enough, 1):
        values, column = parse_clock(cells), Column(name, "clock")
    elif dates.unsure:
        raise UserError(
            f'"{dates.unsure}" in the column "{name}" may have the day or the month first, and no '
            "other cell tells. Set dataset.dayfirst=true or dataset.dayfirst=false."
        )
    if np.isfinite(values).sum() < max(enough, 1):
        return None
    parsed = Parsed(np.where(is_filled, values, np.nan), words.filter(is_filled & np.isnan(values)))
    return _timed(as_number(name, parsed), column), parsed.values


def _timed(verdict: Verdict, column: Column) -> Verdict:
    if verdict.column is None:
        return verdict
    order = {True: "day first", False: "month first", None: ""}[column.dayfirst]
    reason = "time of day" if column.kind == "clock" else order
    column = replace(verdict.column, kind=column.kind, dayfirst=column.dayfirst)
    return replace(verdict, role="date", reason=reason, column=column)


def _as_text(name: str, cells: pa.ChunkedArray, notation: Notation) -> Verdict:
    if len(cells.unique()) > max(1000, 0.9 * len(cells)):  # spare a million labels the sorting
        return ignored("identifier or free text", int(is_gap(text(cells)).sum()))
    labels = parse_labels(cells, notation)
    counts, n_levels = labels.counts, len(labels.names)
    n_filled = int(counts.sum())
    is_sparse = 2 * n_levels > n_filled and 4 * counts[counts >= 5].sum() < n_filled
    if (is_sparse and n_levels > 20) or n_levels == n_filled >= 5:
        return ignored("identifier or free text", len(cells) - n_filled)
    if n_levels > MAX_LEVELS and _is_prose(cells):
        return ignored("free text", len(cells) - n_filled)
    return as_category(name, labels)


def _is_prose(cells: pa.ChunkedArray) -> bool:
    sample = [len(cell.split()) for cell in text(spread(cells, 1000)).to_pylist() if cell]
    return sum(sample) > 6 * len(sample)


def as_category(name: str, labels: Labels, why: str = "") -> Verdict:
    """One indicator for each of the commonest levels, and one for all the rest."""
    n_missing, n_levels = int((labels.codes < 0).sum()), len(labels.names)
    if n_levels == 0 or (n_levels == 1 and not n_missing):
        return ignored("constant" if n_levels else "empty", n_missing)
    pools = n_levels > MAX_LEVELS
    kept = np.sort(np.argsort(-labels.counts, kind="stable")[: MAX_LEVELS - pools])
    column = Column(name, "categorical", levels=tuple(labels.names[i] for i in kept), pools=pools)
    pooled = f"the rarest {n_levels - len(kept):,} pooled" if pools else ""
    reason = ", ".join(filter(None, [why, count(n_levels, "level"), pooled]))
    return Verdict("categorical", reason, n_missing, column, tuple(merge_notes(name, labels)))
