"""A column's cells as numbers, labels or times. The slow work is done once, for all rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa

from regexp.data.columns.dates import Dates, parse_dates
from regexp.data.columns.durations import parse_clock, parse_durations
from regexp.data.columns.labels import Labels, parse_labels, recode, respelled
from regexp.data.columns.numbers import Numbers, parse_numbers
from regexp.data.columns.schema import Column, Notation
from regexp.data.columns.units import CURRENCY, FLAG, ratio, usual_unit
from regexp.data.readers.cells import Declared, is_gap, is_text, text
from regexp.data.readers.names import count, listing


@dataclass(frozen=True)
class Values:
    """A number for each cell. One that is NaN was either a gap or a stray word."""

    numbers: np.ndarray
    is_stray: np.ndarray
    cells: pa.ChunkedArray

    def finite(self, rows: np.ndarray) -> np.ndarray:
        return self.numbers[rows & np.isfinite(self.numbers)]

    def strays(self, rows: np.ndarray | bool = True) -> list[str]:
        """The different stray words among `rows`."""
        is_stray = self.is_stray & rows
        return text(self.cells.filter(is_stray)).unique().to_pylist() if is_stray.any() else []

    def stray_notes(self, name: str) -> list[str]:
        if not (words := self.strays()):
            return []
        n_cells = count(int(self.is_stray.sum()), "cell")
        return [f'In "{name}", {n_cells} that would not read became gaps: {listing(words, 3)}.']


@dataclass(frozen=True, eq=False)
class Parser:
    """Wherever `rows` go with a parser, they are a mask over its cells."""

    name: str
    cells: pa.ChunkedArray
    notation: Notation
    dayfirst: bool | None = None
    declared: Declared | None = None

    @property
    def all_rows(self) -> np.ndarray:
        return np.ones(len(self.cells), dtype=bool)

    @cached_property
    def is_filled(self) -> np.ndarray:
        return ~is_gap(text(self.cells), self.notation.missing)

    @cached_property
    def numbers(self) -> Numbers:
        return parse_numbers(self.cells, self.notation)

    @cached_property
    def labels(self) -> Labels:
        return parse_labels(self.cells, self.notation)

    @cached_property
    def dates(self) -> Callable[[int | None], Dates]:
        """The dates, given the last year that two digits can mean."""
        return cache(partial(parse_dates, self.cells, self.dayfirst))

    @cached_property
    def hours(self) -> np.ndarray:
        return parse_clock(self.cells)

    @cached_property
    def seconds(self) -> np.ndarray:
        return parse_durations(self.cells) if is_text(self.cells) else self.numbers.values

    @cached_property
    def own_unit(self) -> str:
        return usual_unit(self.numbers.units(self.all_rows))

    def _factor(self, column: Column, affix: str) -> float | None:
        """What takes a number with this affix to the column's unit; None if nothing does."""
        if affix.startswith("<") and not column.reads_marks:
            return None
        unit = affix.removeprefix("<")
        if column.unit is None:
            unit = re.sub(CURRENCY, "", unit).strip()
            return 1 if unit in ("", re.sub(CURRENCY, "", self.own_unit).strip()) else None
        if unit and column.unit:
            return ratio(unit, column.unit)
        return 1 if not unit or (column.reads_marks and FLAG.fullmatch(unit)) else None

    def values(self, column: Column) -> Values:
        """The cells as `column` takes them. A level is its index, and a new label comes last."""
        if column.kind == "categorical":
            labels = respelled(self.labels, column.levels) if column.is_truth else self.labels
            codes = recode(labels, column.levels, self.notation)
            return Values(np.where(codes < 0, np.nan, codes), ~self.all_rows, self.cells)
        if column.kind == "numeric":
            numbers = self.numbers.scaled(partial(self._factor, column))
            if column.is_truth and np.isnan(numbers).any():
                codes = recode(respelled(self.labels, ("0", "1")), ("0", "1"), self.notation)
                numbers = np.where(np.isin(codes, (0, 1)), codes, numbers)
            return Values(numbers, self.numbers.is_filled & np.isnan(numbers), self.cells)
        if column.kind == "date":
            times = self.dates(column.last_year).values
        else:
            times = self.hours if column.kind == "clock" else self.seconds
        return Values(
            np.where(self.is_filled, times, np.nan), self.is_filled & np.isnan(times), self.cells
        )
